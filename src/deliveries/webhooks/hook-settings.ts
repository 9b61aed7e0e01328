import * as z from "zod";
import { pairsSchema } from "../../definitions/tool.ts";
import { grantingAccess } from "../../lib/finding.ts";
import { isJsonObject } from "../../lib/json.ts";
import { HOOK_FIELD_ALIASES } from "../../platforms/webhooks.ts";

export const HOOK_EVENTS = ["call.started", "tool.invoked", "call.ended", "transcript.ready", "call.analyzed"] as const;
export type HookEvent = (typeof HOOK_EVENTS)[number];

const settingsShape = {
  target_url: z.string().trim().min(1).max(8000),
  events: z
    .array(z.enum(HOOK_EVENTS))
    .min(1, "Name at least one event.")
    .overwrite((events) => [...new Set(events)]),
  /** Only this agent's conversations. */
  assistant_id: z.string().min(1).max(200).nullable(),
  include_transcript: z.boolean(),
  headers: pairsSchema.nullable(),
  /** A label, for an integration to find its own hooks by. */
  source: z.string().max(200).nullable(),
  enabled: z.boolean(),
};
export type HookSettings = z.infer<z.ZodObject<typeof settingsShape>>;

export const DEFAULT_HOOK_SETTINGS: Omit<HookSettings, "target_url"> = {
  events: [...HOOK_EVENTS],
  assistant_id: null,
  include_transcript: false,
  headers: null,
  source: null,
  enabled: true,
};

export const shownHookSchema = z.object({ id: z.string(), ...settingsShape, created_at: z.iso.datetime() });
export type ShownHook = z.infer<typeof shownHookSchema>;

// So that a hook can be written back as it was read.
const READ_ONLY = ["id", "created_at", "last_attempt", "failures_in_a_row"];

function withNativeNames(body: unknown): unknown {
  if (!isJsonObject(body)) return body;
  const fields = Object.entries(body).filter(([name]) => !READ_ONLY.includes(name));
  return Object.fromEntries(fields.map(([name, value]) => [HOOK_FIELD_ALIASES.get(name) ?? name, value]));
}

const changeSchema = z.strictObject(settingsShape).partial();
export const hookChangeSchema = z.preprocess(withNativeNames, grantingAccess(changeSchema));
export const newHookSchema = z.preprocess(
  withNativeNames,
  grantingAccess(changeSchema.extend({ target_url: settingsShape.target_url })),
);
