import * as z from "zod";
import type { Gateway } from "../../../app.ts";
import { outlookSchema } from "../../../campaigns/replies.ts";
import { CAMPAIGN_STATUSES, CONTACT_STATUSES, campaignSettingsSchema } from "../../../definitions/campaign.ts";
import { omit } from "../../../lib/json.ts";
import { mapYielding } from "../../../lib/yield.ts";
import { type CampaignRow, countContacts } from "../../../store/campaigns.ts";
import { listRows } from "../../../store/rows.ts";
import { deleteRoute } from "../../delete-route.ts";
import { pageQuerySchema, readPage } from "../../paging.ts";
import { defineRoute, type Route } from "../../route.ts";
import { objectBodySchema } from "../agents/resource.ts";
import { contactRoutes } from "./contacts.ts";

const CAMPAIGNS = "/api/v1/campaigns";
const ONE = `${CAMPAIGNS}/:id`;

const stateShape = {
  id: z.string(),
  status: z.enum(CAMPAIGN_STATUSES),
  /** Set when it has paused itself. */
  paused_reason: z.string().nullable(),
  contacts: z.record(z.enum(CONTACT_STATUSES), z.int()),
  created_at: z.iso.datetime(),
};
const shownSchema = campaignSettingsSchema.extend(stateShape);

async function show({ store }: Gateway, { settings, ...state }: CampaignRow): Promise<z.infer<typeof shownSchema>> {
  return { ...state, ...JSON.parse(settings), contacts: await countContacts(store.database, state.id) };
}

const create = defineRoute({
  method: "POST",
  url: CAMPAIGNS,
  summary: "Create a campaign. It calls nobody until it is started",
  access: "admin",
  status: 201,
  body: objectBodySchema,
  documentedBody: () => campaignSettingsSchema,
  data: shownSchema,
  handle: async ({ gateway, body, findings }) =>
    show(gateway, await (await gateway.campaigns.open()).create(body, findings)),
});

const list = defineRoute({
  method: "GET",
  url: CAMPAIGNS,
  summary: "List the campaigns, newest first",
  access: "read",
  query: pageQuerySchema,
  data: z.array(shownSchema),
  async handle(input) {
    const rows = await readPage(input, (page) => listRows(input.gateway.store.database, "campaigns", page));
    return mapYielding(rows, (row) => show(input.gateway, row));
  },
});

const read = defineRoute({
  method: "GET",
  url: ONE,
  summary: "Read a campaign, with its contacts counted by status",
  access: "read",
  data: shownSchema,
  handle: async ({ gateway, params: { id = "" } }) => show(gateway, await (await gateway.campaigns.open()).get(id)),
});

const update = defineRoute({
  method: "PATCH",
  url: ONE,
  summary: "Replace the given settings of a campaign",
  access: "admin",
  body: objectBodySchema,
  documentedBody: () => campaignSettingsSchema.partial(),
  data: shownSchema,
  async handle({ gateway, params: { id = "" }, body, findings }) {
    const campaigns = await gateway.campaigns.open();
    return show(gateway, await campaigns.update(id, omit(body, Object.keys(stateShape)), findings));
  },
});

const remove = deleteRoute({
  url: ONE,
  summary: "Delete a campaign that is not running, and its contacts. The records of its calls stay",
  remove: async ({ gateway, params: { id = "" } }) => (await gateway.campaigns.open()).delete(id),
});

const switching = (verb: string, status: "running" | "paused", summary: string): Route =>
  defineRoute({
    method: "POST",
    url: `${ONE}/${verb}`,
    summary,
    access: "admin",
    data: shownSchema,
    handle: async ({ gateway, params: { id = "" } }) =>
      show(gateway, await (await gateway.campaigns.open()).setStatus(id, status)),
  });

const outlook = defineRoute({
  method: "GET",
  url: `${ONE}/outlook`,
  summary: "Say why a campaign is not dialling, and when it will",
  access: "read",
  data: outlookSchema,
  handle: async ({ gateway, params: { id = "" } }) => (await gateway.campaigns.open()).outlook(id),
});

export const campaignRoutes = [
  create,
  list,
  read,
  update,
  remove,
  switching("start", "running", "Start calling"),
  switching("pause", "paused", "Begin no more calls. Those under way go on"),
  switching("resume", "running", "Go on calling"),
  outlook,
  ...contactRoutes,
];
