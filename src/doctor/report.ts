import * as z from "zod";

export const resultSchema = z.object({
  kind: z.enum(["agent", "model", "transcriber", "voice", "carrier", "connection", "public_url", "sign_in"]),
  name: z.string(),
  /** Each is an agent's name and the path of its setting. Empty for what only the operator has set up. */
  used_by: z.array(z.string()),
  /** The stored agents among those. */
  assistant_ids: z.array(z.string()),
  status: z.enum(["passed", "warning", "failed", "skipped"]),
  /** On a warning: the service did not work, but nothing depends on it. */
  is_excused: z.boolean().optional(),
  /** Null if it was skipped. */
  latency_ms: z.number().nullable(),
  /** What happened and, unless it passed, the fix. */
  message: z.string(),
});
export type CheckResult = z.infer<typeof resultSchema>;

export const reportSchema = z.object({ ok: z.boolean(), checks: z.array(resultSchema) });
export type DoctorReport = z.infer<typeof reportSchema>;

const lastCheckSchema = z.object({ checked_at: z.iso.datetime(), checks: z.array(resultSchema) });
export type LastCheck = z.infer<typeof lastCheckSchema>;

const serviceSchema = resultSchema.shape.kind.extract(["model", "transcriber", "voice"]);
export type ServiceKind = z.infer<typeof serviceSchema>;

export const providerSchema = z.object({
  name: z.string(),
  label: z.string(),
  offers: z.array(serviceSchema),
  default_for: z.array(serviceSchema).describe("What it serves to an agent that names no provider."),
  source: z.enum(["workspace", "gateway"]).nullable().describe("Who has set it up. Null if nobody has."),
  variables: z.array(z.object({ name: z.string(), label: z.string() })).describe("What sets it up."),
  own_variables: z.array(z.string()).describe("Those that this workspace has set."),
  last_check: lastCheckSchema.nullable().describe("Null if there was none with its present settings."),
});
export type Provider = z.infer<typeof providerSchema>;

const stepSchema = z.object({
  name: z.enum(["model", "speech", "agent", "test", "publish", "address", "number", "phone_call"]),
  status: z.enum(["done", "to_do", "unchecked", "failed"]),
  message: z.string(),
  topics: z.array(z.string()).optional().describe("Each is a value of `only` with which the doctor checks it."),
});
export type SetupStep = z.infer<typeof stepSchema>;

export const setupSchema = z.object({
  steps: z.array(stepSchema),
  assistant_id: z.string().nullable().describe("The agent that has come furthest."),
  number: z.string().nullable().describe("The number that it answers."),
});
export type Setup = z.infer<typeof setupSchema>;
