import * as z from "zod";
import { type Dependent, dependentSchema, refuseIfUsed } from "../../../agents/drafts/dependents.ts";
import type { Gateway } from "../../../app.ts";
import { CarrierError } from "../../../channels/phone/carrier.ts";
import type { BoundNumber } from "../../../channels/phone/numbers/bound-number.ts";
import { CARRIERS, numberSettingsSchema } from "../../../definitions/phone-number.ts";
import { isGranted } from "../../../definitions/workspace.ts";
import { reportSchema } from "../../../doctor/report.ts";
import { GatewayError } from "../../../lib/errors.ts";
import { warningAt } from "../../../lib/finding.ts";
import { jsonObjectSchema, omit } from "../../../lib/json.ts";
import { findRow } from "../../../store/rows.ts";
import { deleteRoute } from "../../delete-route.ts";
import { jsonSchemaOf } from "../../json-schema.ts";
import { defineRoute, type RouteInput } from "../../route.ts";
import { objectBodySchema } from "../agents/resource.ts";

const NUMBERS = "/api/v1/numbers";

const shownSchema = numberSettingsSchema.extend({
  id: z.string(),
  answer_url: z.string().nullable(),
  status_url: z.string().optional(),
  passthru_url: z.string().optional(),
  connect_url: z.string().optional(),
  /** The gateway can enter the URLs at the carrier itself. */
  can_point: z.boolean(),
  active_calls: z.int(),
  /** Why its connection could not be opened, or can take no calls. */
  fault: z.string().nullable(),
  /** Only for a SIP number that registers. */
  registration: z
    .object({
      status: z.enum(["registering", "registered", "failed"]),
      expires_at: z.iso.datetime().nullable(),
      error: z.string().nullable(),
    })
    .optional(),
  created_at: z.iso.datetime(),
});
const writtenSchema = numberSettingsSchema.extend({ credentials: jsonObjectSchema });
// So that a number can be written back as it was read.
const READ_ONLY = Object.keys(shownSchema.shape).filter((name) => !(name in writtenSchema.shape));

async function show(number: BoundNumber): Promise<z.infer<typeof shownSchema>> {
  const { id, settings, connection, fault, createdAt } = number;
  return {
    id,
    ...settings,
    answer_url: null,
    ...connection?.urls(),
    can_point: connection?.pointing !== undefined,
    active_calls: await number.activeCalls(),
    fault: fault ?? connection?.fault ?? null,
    registration: connection?.registration,
    created_at: createdAt,
  };
}

// A number's URLs let their holder pose as its carrier, so even reading one takes an admin's key.
const one = { url: `${NUMBERS}/:id`, access: "admin", data: shownSchema } as const;

const named = async ({ gateway, params: { id = "" } }: Pick<RouteInput, "gateway" | "params">): Promise<BoundNumber> =>
  (await gateway.phones.open()).numbers.get(id);

const create = defineRoute({
  ...one,
  method: "POST",
  url: NUMBERS,
  summary: "Bind a phone number to an assistant. No carrier is contacted",
  status: 201,
  body: objectBodySchema,
  documentedBody: () => writtenSchema,
  async handle({ gateway, body, findings }) {
    // A trunk may be at any address, private ones included, and all trunks share the operator's proxy.
    if (String(body.carrier).trim().toLowerCase() === "sip" && !isGranted(gateway.workspace, "sip"))
      throw new GatewayError("forbidden", {
        problem: "This workspace may not have SIP trunks.",
        fix: "Ask the operator to add sip to its grants.providers.",
      });
    return show(await (await gateway.phones.open()).numbers.create(body, findings));
  },
});

const list = defineRoute({
  method: "GET",
  url: NUMBERS,
  summary: "List the phone numbers",
  access: "admin",
  data: z.array(shownSchema),
  handle: async ({ gateway }) => Promise.all((await gateway.phones.open()).numbers.all.map(show).reverse()),
});

const read = defineRoute({
  ...one,
  method: "GET",
  summary: "Read a phone number. Its credentials are never shown",
  handle: async (input) => show(await named(input)),
});

const update = defineRoute({
  ...one,
  method: "PATCH",
  summary: "Replace the given fields of a phone number",
  body: objectBodySchema,
  documentedBody: () => writtenSchema.partial(),
  async handle({ gateway, params: { id = "" }, body, findings }) {
    return show(await (await gateway.phones.open()).numbers.update(id, omit(body, READ_ONLY), findings));
  },
});

async function campaignsOf({ campaigns }: Gateway, { settings }: BoundNumber): Promise<Dependent[]> {
  const running = await (await campaigns.open()).callingFrom(settings);
  return running.map((campaign) => ({ kind: "campaign", ...campaign, version: null }));
}

const usage = defineRoute({
  method: "GET",
  url: `${one.url}/usage`,
  summary: "List the running campaigns that call from a phone number",
  access: "admin",
  data: z.array(dependentSchema),
  handle: async (input) => campaignsOf(input.gateway, await named(input)),
});

const remove = deleteRoute({
  url: one.url,
  summary: "Unbind a phone number that has no call under way, and that no running campaign calls from",
  async remove(input) {
    const { gateway, findings } = input;
    const number = await named(input);
    const { number: digits, assistant_id: id } = number.settings;
    refuseIfUsed(digits, await campaignsOf(gateway, number), "Pause each first.");
    await (await gateway.phones.open()).numbers.delete(number.id);
    const agent = await findRow(gateway.store.database, "assistants", { id });
    if (agent?.published_version_id) findings.push(warningAt("", `"${agent.name}" no longer answers ${digits}.`));
  },
});

const verdictSchema = reportSchema.shape.checks.element.pick({ status: true, message: true });

const test = defineRoute({
  method: "POST",
  url: `${one.url}/test`,
  summary:
    "Check a number's agent, its credentials, the gateway's public address, and where the carrier sends its calls",
  access: "admin",
  data: z.object({
    agent: verdictSchema,
    credentials: verdictSchema,
    public_url: verdictSchema,
    pointing: verdictSchema,
  }),
  async handle(input) {
    const { checkNumber } = await import("../../../doctor/number.ts");
    return checkNumber(input.gateway, await named(input));
  },
});

const point = defineRoute({
  ...one,
  method: "POST",
  url: `${one.url}/point`,
  summary: "Have the carrier send a number's calls to this gateway, in place of wherever they go now",
  async handle(input) {
    const number = await named(input);
    const { pointing } = number.connection ?? {};
    if (!pointing)
      throw new GatewayError("conflict", {
        problem: `${number.carrier.label} cannot be set from here.`,
        fix: "Enter the number's URLs in its console.",
      });
    // The number may be in service elsewhere, and would then ring nowhere.
    if (!input.gateway.settings.publicUrl)
      throw new GatewayError("conflict", {
        problem: "A carrier cannot reach this gateway.",
        fix: "Set CALLWRIGHT_PUBLIC_URL to its public HTTPS address.",
      });
    await pointing.set().catch((cause: unknown) => {
      throw cause instanceof CarrierError
        ? new GatewayError("carrier_failed", { problem: cause.message, fix: "", cause })
        : cause;
    });
    return show(number);
  },
});

const listCarriers = defineRoute({
  method: "GET",
  url: "/api/v1/carriers",
  summary: "List the carriers, with what each can do and the JSON Schema of its credentials",
  access: "read",
  data: z.array(
    z.object({
      carrier: z.enum(CARRIERS),
      label: z.string(),
      transfers_to: z.array(z.string()),
      sms: z.boolean(),
      machine_detection: z.boolean(),
      sip_requests: z.boolean(),
      credentials_schema: z.looseObject({}),
    }),
  ),
  async handle() {
    const { carriers } = await import("../../../channels/phone/carriers/index.ts");
    return CARRIERS.map((carrier) => {
      const { label, can, credentials } = carriers[carrier];
      const abilities = {
        transfers_to: [...can.transfersTo],
        sms: can.sms,
        machine_detection: can.machineDetection,
        sip_requests: can.sipRequests,
      };
      return { carrier, label, ...abilities, credentials_schema: { ...jsonSchemaOf(credentials, "input") } };
    });
  },
});

export const numberRoutes = [create, list, read, usage, update, remove, test, point, listCarriers];
