import * as z from "zod";
import type { Gateway } from "../../app.ts";
import { type EventPayload, eventBody } from "../../deliveries/webhooks/events.ts";
import {
  HOOK_EVENTS,
  hookChangeSchema,
  newHookSchema,
  type ShownHook,
  shownHookSchema,
} from "../../deliveries/webhooks/hook-settings.ts";
import { receiverOf } from "../../deliveries/webhooks/hooks.ts";
import { GatewayError, notFound } from "../../lib/errors.ts";
import { mapYielding } from "../../lib/yield.ts";
import {
  failuresAmong,
  JOB_STATUSES,
  type JobRow,
  jobAttemptSchema,
  latestAttempts,
  listJobs,
} from "../../store/outbox-jobs.ts";
import { findRow } from "../../store/rows.ts";
import { findSession } from "../../store/sessions/session-records.ts";
import { deleteRoute } from "../delete-route.ts";
import { listParameter, textParameter } from "../history-query.ts";
import { pageQuerySchema, readPage } from "../paging.ts";
import { defineRoute, type RouteInput } from "../route.ts";

const HOOKS = "/api/v1/hooks";
const DELIVERY = `${HOOKS}/:id/deliveries/:delivery_id`;

const deliverySchema = z.object({
  id: z.string(),
  event: z.enum(HOOK_EVENTS),
  session_id: z.string().nullable(),
  status: z.enum(JOB_STATUSES),
  /** The latest, oldest first. */
  attempts: z.array(jobAttemptSchema),
  next_attempt_at: z.iso.datetime().nullable(),
  created_at: z.iso.datetime(),
});

const hookSchema = shownHookSchema.extend({
  last_attempt: jobAttemptSchema.nullable(),
  /** Counted among its latest deliveries only. */
  failures_in_a_row: z.int(),
});

async function show({ store }: Gateway, hook: ShownHook): Promise<z.infer<typeof hookSchema>> {
  const attempts = await latestAttempts(store.database, receiverOf(hook.id));
  return { ...hook, last_attempt: attempts[0] ?? null, failures_in_a_row: failuresAmong(attempts).length };
}

const payloadOf = ({ store }: Gateway, { sealed }: JobRow): EventPayload => JSON.parse(store.keyring.open(sealed));

function shownDelivery(gateway: Gateway, job: JobRow): z.infer<typeof deliverySchema> {
  const { id, session_id, status, log, due_at, created_at } = job;
  const { event } = payloadOf(gateway, job);
  return { id, event, session_id, status, attempts: JSON.parse(log), next_attempt_at: due_at, created_at };
}

async function jobOf({ gateway, params }: Pick<RouteInput, "gateway" | "params">): Promise<JobRow> {
  const { id = "", delivery_id = "" } = params;
  const job = await findRow(gateway.store.database, "outbox", { id: delivery_id });
  if (job?.receiver !== receiverOf(gateway.hooks.get(id).shown.id)) throw notFound("delivery", delivery_id);
  return job;
}

const create = defineRoute({
  method: "POST",
  url: HOOKS,
  summary: "Subscribe a URL to events. Its signing secret is returned this once",
  access: "admin",
  audit: { details: () => ({ revealed: "signing secret" }) },
  status: 201,
  body: newHookSchema,
  data: hookSchema.extend({ signing_secret: z.string() }),
  async handle({ gateway, body, findings, page }) {
    const { shown, signingSecret } = await gateway.hooks.create(body, findings);
    const created = { ...(await show(gateway, shown)), signing_secret: signingSecret };
    // Telenow's clients look for these fields beside `data`.
    Object.assign(page, created);
    return created;
  },
});

const list = defineRoute({
  method: "GET",
  url: HOOKS,
  summary: "List the subscriptions",
  access: "read",
  query: z.strictObject({ source: textParameter.optional() }),
  data: z.array(hookSchema),
  async handle({ gateway, query, page }) {
    const wanted = gateway.hooks.all.filter(({ shown }) => !query.source || shown.source === query.source);
    const hooks = await mapYielding(wanted, ({ shown }) => show(gateway, shown));
    // Telenow's clients look for these fields beside `data`.
    Object.assign(page, { hooks, total: hooks.length });
    return hooks;
  },
});

const read = defineRoute({
  method: "GET",
  url: `${HOOKS}/:id`,
  summary: "Read a subscription",
  access: "read",
  data: hookSchema,
  handle: async ({ gateway, params }) => show(gateway, gateway.hooks.get(params.id ?? "").shown),
});

const update = defineRoute({
  method: "PATCH",
  url: `${HOOKS}/:id`,
  summary: "Change a subscription. Deliveries that are waiting follow the change",
  access: "admin",
  body: hookChangeSchema,
  data: hookSchema,
  handle: async ({ gateway, params, body, findings }) =>
    show(gateway, (await gateway.hooks.update(params.id ?? "", body, findings)).shown),
});

const remove = deleteRoute({
  url: `${HOOKS}/:id`,
  summary: "Delete a subscription and its deliveries",
  remove: ({ gateway, params: { id = "" } }) => gateway.hooks.delete(id),
});

const deliveries = defineRoute({
  method: "GET",
  url: `${HOOKS}/:id/deliveries`,
  summary: "List a subscription's deliveries, the newest first",
  access: "read",
  query: pageQuerySchema.extend({
    status: listParameter(z.enum(JOB_STATUSES)).optional(),
    session_id: textParameter.optional(),
  }),
  data: z.array(deliverySchema),
  async handle(input) {
    const { gateway, params, query } = input;
    const receiver = receiverOf(gateway.hooks.get(params.id ?? "").shown.id);
    const jobs = await readPage(input, (page) => listJobs(gateway.store.database, { ...query, receiver }, page));
    return jobs.map((job) => shownDelivery(gateway, job));
  },
});

const delivery = defineRoute({
  method: "GET",
  url: DELIVERY,
  summary: "Read a delivery, with its body",
  access: "read",
  audit: {},
  data: deliverySchema.extend({ body: z.record(z.string(), z.unknown()).optional() }),
  async handle(input) {
    const { gateway, params } = input;
    const job = await jobOf(input);
    const session = await findSession(gateway.store, job.session_id ?? "");
    const hook = gateway.hooks.get(params.id ?? "");
    const body = session && (await eventBody(gateway.store, hook, session, job.id, payloadOf(gateway, job)));
    return { ...shownDelivery(gateway, job), body };
  },
});

const resend = defineRoute({
  method: "POST",
  url: `${DELIVERY}/resend`,
  summary: "Send a delivery again, under the same id",
  access: "admin",
  status: 202,
  data: deliverySchema,
  async handle(input) {
    const { gateway, params } = input;
    const job = await jobOf(input);
    if (!gateway.hooks.get(params.id ?? "").shown.enabled)
      throw new GatewayError("conflict", { problem: "The hook is disabled.", fix: "Set enabled to true first." });
    await gateway.outbox.resend(job);
    return shownDelivery(gateway, await jobOf(input));
  },
});

export const hookRoutes = [create, list, read, update, remove, deliveries, delivery, resend];
