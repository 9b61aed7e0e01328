import type { Entry } from "../../definitions/record.ts";
import type { Figures } from "../schema/outcomes.ts";
import type { SessionRow } from "../sessions/session-records.ts";
import type { Facts } from "./session-facts.ts";

/** The group of the figures that are worked out here. */
export const CALL_GROUP = "call";

/** The figures that are 1 for some calls, which can be found by them. */
export const CALL_FLAGS = [
  "needs_look",
  "failed",
  "flagged",
  "successful",
  "unsuccessful",
  "unanswered",
  "cost_unknown",
] as const;

export type TimedEntry = Pick<Entry, "role" | "kind" | "timings" | "error">;

/** Nobody was there to talk to, so the call says nothing of the agent. */
const UNANSWERED_ENDINGS = ["busy", "no_answer", "voicemail", "not_joined"];
/** The endings that are the fault of the gateway or of a service. */
const FAILED_ENDINGS = [
  "call_failed",
  "call_unknown",
  "voice_failed",
  "transcriber_failed",
  "script_failed",
  "gateway_restarted",
  "gateway_stopped",
];

/** The figure `latency:BOUND` counts the turns that took at least the bound before, and less than this one. The last takes all the rest. */
export const LATENCY_BOUNDS_MS = [
  10, 25, 50, 100, 150, 200, 300, 400, 500, 600, 700, 800, 900, 1000, 1200, 1400, 1600, 1800, 2000, 2500, 3000, 4000,
  5000, 7500, 10_000, 15_000, 30_000, 60_000,
] as const;

/**
 * `started`, `turns` and their latency count from the first save, and the rest once the call has ended.
 * A turn's latency is the caller's wait for the answer's first words.
 */
export function callFigures(session: SessionRow, entries: readonly TimedEntry[], labels: Facts["labels"]): Figures {
  const figures: Figures = { started: 1 };
  const count = (name: string, amount: number = 1): void => {
    figures[name] = (figures[name] ?? 0) + amount;
  };
  let isAwaited = false;
  for (const { role, kind, timings } of entries) {
    isAwaited ||= role === "user" && kind !== "injected";
    if (!timings) continue;
    if (isAwaited && timings.first_text_ms !== undefined) {
      const ms = Math.round((timings.endpoint_ms ?? 0) + timings.first_text_ms + (timings.synthesis_ms ?? 0));
      count("turns");
      count("latency_ms", ms);
      count(`latency:${LATENCY_BOUNDS_MS.find((bound) => ms < bound) ?? LATENCY_BOUNDS_MS.at(-1)}`);
    }
    isAwaited = false;
  }
  if (session.ended_at === null) return figures;
  const ending = session.end_reason ?? "";
  const hasFailed = FAILED_ENDINGS.includes(ending) || entries.some(({ error }) => error !== undefined);
  const missesCriterion = labels.verdict?.some((label) => label.endsWith(":fail"));
  if (hasFailed || missesCriterion || labels.check) count("needs_look");
  count("calls");
  count("duration_ms", Date.parse(session.ended_at) - Date.parse(session.created_at));
  if (hasFailed) count("failed");
  if (hasFailed || missesCriterion) count("unsuccessful");
  else count(UNANSWERED_ENDINGS.includes(ending) ? "unanswered" : "successful");
  return figures;
}

/** Why a call needs a look: `failed`, `check:NAME` and `verdict:NAME`. Undefined if it does not. */
export function concernsOf({ labels, figures }: Facts): string[] | undefined {
  const concerns = [
    ...(figures.failed ? ["failed"] : []),
    ...(labels.check ?? []).map((name) => `check:${name}`),
    ...(labels.verdict ?? []).flatMap((label) => (label.endsWith(":fail") ? `verdict:${label.slice(0, -5)}` : [])),
  ];
  return concerns.length > 0 ? concerns : undefined;
}

/** The latency within which this share of the turns came, taking them as evenly spread between two bounds. Null with no turns. */
export function latencyPercentile(figures: Figures, share: number): number | null {
  let left = (figures.turns ?? 0) * share;
  let lower = 0;
  for (const bound of LATENCY_BOUNDS_MS) {
    const count = figures[`latency:${bound}`] ?? 0;
    // A half is rounded down, so that the figure stays within the slowest step and leads to its calls.
    if (count > 0 && left <= count) return Math.ceil(lower + ((bound - lower) * left) / count - 0.5);
    left -= count;
    lower = bound;
  }
  return null;
}
