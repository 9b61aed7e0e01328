import * as z from "zod";
import { asText, type Json, jsonObjectSchema } from "../lib/json.ts";
import { usageSchema } from "./record.ts";

export const MAX_CRITERIA = 50;
export const MAX_CRITERION_NAME = 100;

const promptSchema = z.string().trim().min(1).max(100_000);

const criterionSchema = z.strictObject({
  name: z.string().trim().min(1).max(MAX_CRITERION_NAME),
  /** What must be true of a conversation for it to pass. */
  prompt: promptSchema,
  /** The verdict then also has a `rating`, which is one of these. */
  scale: z.array(z.string().min(1).max(100)).min(2).max(101).optional(),
});
export type Criterion = z.infer<typeof criterionSchema>;

/** What to find out about each finished conversation. A summary is always written. */
export const analysisSettingsSchema = z.strictObject({
  /** The JSON Schema of `data`. */
  schema: jsonObjectSchema.optional(),
  criteria: z.array(criterionSchema).max(MAX_CRITERIA).optional(),
  summary_prompt: promptSchema.optional(),
  data_prompt: promptSchema.optional(),
  /** With it, the analysis has a `sentiment`. */
  sentiment_prompt: promptSchema.optional(),
});
export type AnalysisSettings = z.infer<typeof analysisSettingsSchema>;

export const VERDICT_RESULTS = ["pass", "fail", "unknown"] as const;
export const SENTIMENTS = ["positive", "neutral", "negative"] as const;

const verdictSchema = z.object({
  name: z.string(),
  result: z.enum(VERDICT_RESULTS),
  /** Null where no content is kept. */
  reason: z.string().nullable(),
  rating: z.string().optional(),
});
export type Verdict = z.infer<typeof verdictSchema>;

export const analysisSchema = z.object({
  status: z.enum(["pending", "done", "failed"]),
  summary: z.string().nullable(),
  data: jsonObjectSchema.nullable(),
  verdicts: z.array(verdictSchema),
  sentiment: z.enum(SENTIMENTS).optional(),
  /** Why the latest run failed. */
  error: z.string().optional(),
  /** When the result was made. */
  analyzed_at: z.iso.datetime().optional(),
  /** Of all its runs together. */
  usage: usageSchema
    .pick({ model_requests: true, input_tokens: true, output_tokens: true, cached_input_tokens: true })
    .optional(),
});
export type Analysis = z.infer<typeof analysisSchema>;
export type AnalysisUsage = NonNullable<Analysis["usage"]>;

export function emptyAnalysis(status: Analysis["status"], error?: string): Analysis {
  return { status, summary: null, data: null, verdicts: [], ...(error && { error }) };
}

/** False if any criterion failed. Otherwise true if one passed, since a criterion that did not apply is unknown. */
export function hasSucceeded({ verdicts }: Pick<Analysis, "verdicts">): boolean | undefined {
  if (verdicts.some(({ result }) => result === "fail")) return false;
  return verdicts.some(({ result }) => result === "pass") || undefined;
}

/** What a model with no structured output writes for a result. */
const RESULTS = new Map<string, Verdict["result"]>([
  ...["pass", "passed", "true", "yes", "success"].map((word) => [word, "pass"] as const),
  ...["fail", "failed", "false", "no", "failure"].map((word) => [word, "fail"] as const),
  ["unknown", "unknown"],
]);

export function resultOf(value: Json | undefined): Verdict["result"] | undefined {
  return RESULTS.get(asText(value).trim().toLowerCase());
}

export function sentimentOf(value: Json | undefined): Analysis["sentiment"] {
  return SENTIMENTS.find((known) => known === asText(value).trim().toLowerCase());
}

const CHECKS = {
  model_failed: "The model gave no answer, and the caller got an apology.",
  speech_failed: "The voice or the transcriber failed, so something went unsaid or unheard.",
  write_in_doubt: "A write was sent and no answer came, so it may or may not have happened.",
  unbacked_claim: "The agent said that something was done, but no write succeeded.",
  talked_over: "The agent spoke while the caller was still speaking.",
  dead_air: "The caller waited in silence.",
  caller_repeated: "The caller repeated themselves.",
  hung_up_mid_tool: "The caller left while a tool was running.",
};
export type CheckName = keyof typeof CHECKS;
export const CHECK_NAMES = Object.keys(CHECKS) as CheckName[];

/** Something that went wrong in a conversation. It holds none of its content, so any privacy setting may keep it. */
export const checkSchema = z.object({
  name: z.enum(CHECK_NAMES),
  message: z.string(),
  at: z.iso.datetime(),
  /** The index in `transcript` of the line concerned, or else of the last one before it. */
  line: z.int().nullable(),
  tool_call_id: z.string().optional(),
  duration_ms: z.int().optional(),
});
export type Check = z.infer<typeof checkSchema>;

/** `seq` is that of the entry or call concerned. */
export type StoredCheck = Omit<Check, "message" | "line"> & { seq: number };

/** `lines` are the entries that the transcript shows. */
export function shownCheck({ name, seq, ...check }: StoredCheck, lines: readonly { seq: number }[]): Check {
  const line = lines.findLastIndex((each) => each.seq <= seq);
  return { name, message: CHECKS[name], line: line < 0 ? null : line, ...check };
}
