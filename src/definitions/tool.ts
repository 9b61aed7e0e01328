import * as z from "zod";
import { jsonObjectSchema } from "../lib/json.ts";
import { pathSchema } from "../lib/path.ts";
import { onlyWhenSchema } from "./hours/opening-hours.ts";
import { rejectionPlanSchema } from "./rejection-plan.ts";
import { toolMessageSchema } from "./tool-message.ts";

/** In ascending order. */
export const RISK_LEVELS = ["read", "write", "destructive", "financial", "privileged"] as const;
export type RiskLevel = (typeof RISK_LEVELS)[number];

export const DEFAULT_TIMEOUT_SECONDS = 20;
export const timeoutSecondsSchema = z.number().min(1).max(120);

/** The name that the model sees. Hyphens are allowed because other vendors' tools have them. */
export const toolKeySchema = z
  .string()
  .max(64)
  .regex(/^[a-zA-Z_][a-zA-Z0-9_-]*$/, "Use letters, digits and underscores, starting with a letter or underscore.");

const scalarText = z.union([z.string(), z.number(), z.boolean()]);

/** Headers or query fields, as an object or as a list of `{name, value}`. */
export const pairsSchema = z.union(
  [z.record(z.string(), scalarText), z.array(z.strictObject({ name: z.string(), value: scalarText }))],
  "Use an object of names and values, or a list of {name, value}.",
);
export type Pairs = z.infer<typeof pairsSchema>;

export function entriesOf(pairs: Pairs | undefined): [name: string, value: string][] {
  if (Array.isArray(pairs)) return pairs.map(({ name, value }) => [name, String(value)]);
  return Object.entries(pairs ?? {}).map(([name, value]) => [name, String(value)]);
}

export const serverSchema = z.strictObject({
  url: z.string().min(1).max(8000),
  headers: pairsSchema.optional(),
  /** Sent as a bearer token. */
  credential_id: z.string().optional(),
  /** Sent as X-Vapi-Secret. */
  secret: z.string().min(1).max(8000).optional(),
  timeout_seconds: timeoutSecondsSchema.optional(),
});
export type ServerDefinition = z.infer<typeof serverSchema>;

const rulesSchema = z.strictObject({
  requires_variables: z.array(pathSchema).optional(),
  /** Keys of tools that must have succeeded earlier in the conversation. */
  requires_tools: z.array(z.string()).optional(),
  /** Argument name to the variable that holds its allowed value, or a list of them. */
  allowed_values: z.record(z.string(), pathSchema).optional(),
  max_calls: z.int().min(1).optional(),
  only_when: onlyWhenSchema.optional(),
});

export const toolSchema = z.strictObject({
  name: z.string().trim().min(1).max(200),
  /** Derived from `name` when absent. */
  key: toolKeySchema.optional(),
  description: z.string().trim().min(1).max(2000),
  type: z.string().trim().toLowerCase().min(1),
  /** JSON Schema. A property with `sensitive: true` is masked in records, events and logs. */
  parameters_schema: jsonObjectSchema.optional(),
  /** Checked by the module of the tool's type. */
  config: jsonObjectSchema.default({}),
  messages: z.array(toolMessageSchema).max(200).default([]),
  rejection_plan: rejectionPlanSchema.optional(),
  server: serverSchema.optional(),
  metadata: jsonObjectSchema.optional(),
  is_async: z.boolean().default(false),
  timeout_seconds: timeoutSecondsSchema.optional(),
  requires_confirmation: z.boolean().default(false),
  /** The template spoken to ask for confirmation. */
  read_back: z.string().min(1).max(2000).optional(),
  risk_level: z.enum(RISK_LEVELS).optional(),
  reply: z.enum(["model", "message", "none"]).optional(),
  /** False hides it until a tool toggles it on. A number is a count of uses. */
  active: z.union([z.boolean(), z.int().min(0)]).optional(),
  /** The gateway calls it, as the conversation starts or ends or to take its summary, and the model is not offered it. */
  trigger: z.enum(["start", "end", "summary"]).optional(),
  /** A read that runs as the conversation or a step begins, so that the model has its result before it asks. */
  prefetch: z.union([z.boolean(), z.strictObject({ lifetime_seconds: z.int().min(1).max(86_400) })]).optional(),
  /** Played on a voice call while it runs. */
  hold_audio_url: z.string().min(1).max(8000).optional(),
  rules: rulesSchema.optional(),
  /** Variable name to a path in the tool's JSON reply; `$` is the whole reply. */
  save: z.record(z.string(), pathSchema).optional(),
  /** The model learns only that the call succeeded. */
  hide_result: z.boolean().optional(),
  max_result_characters: z.int().min(100).max(1_000_000).optional(),
});

export type ToolInput = z.input<typeof toolSchema>;
export type ToolDefinition = z.infer<typeof toolSchema> & { key: string };

export function keyFromName(name: string): string {
  if (toolKeySchema.safeParse(name).success) return name;
  const words = name
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ["tool"];
  return words
    .join("_")
    .replace(/^(?=\d)/, "_")
    .slice(0, 64);
}
