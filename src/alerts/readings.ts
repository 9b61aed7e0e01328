import { hash } from "node:crypto";
import { type Budget, describeStanding, dollars, tightest } from "../cost/budget.ts";
import { MILLION } from "../definitions/cost/cost.ts";
import { CALL_JOB } from "../deliveries/webhooks/call-webhook.ts";
import { type Hooks, receiverOf } from "../deliveries/webhooks/hooks.ts";
import { MINUTE_MS } from "../lib/time-units.ts";
import { failuresAmong, latestAttempts, waitingReceivers } from "../store/outbox-jobs.ts";
import { latencyPercentile } from "../store/outcomes/call-figures.ts";
import { type Figures, sumFigures } from "../store/outcomes/figures.ts";
import { searchCalls } from "../store/sessions/call-search.ts";
import type { Store } from "../store/store.ts";
import type { Rule } from "./rule.ts";

const WRITES_READ = 100;
const SESSIONS_NAMED = 10;

export interface ReadingServices {
  store: Store;
  hooks: Hooks;
  costs: { budget: Budget };
}

/** What a rule finds. A subject that has no reading is well. */
export interface Reading {
  /** For a rule that watches several things, each of which has incidents of its own. */
  subject?: string;
  /** `unsure`: too few calls to open an incident, and no sign that one is over. */
  state: "bad" | "well" | "unsure";
  message: string;
  value: number;
  threshold: number;
  session_ids?: string[];
}

type RuleOf<Type> = Extract<Rule, { type: Type }>;

const percent = (share: number): string => `${Number((share * 100).toFixed(1))}%`;

function stateOf(isBad: boolean, calls: number, minCalls: number): Reading["state"] {
  if (isBad) return calls >= minCalls ? "bad" : "unsure";
  return calls > 0 ? "well" : "unsure";
}

function spanOf(minutes: number): string {
  if (minutes % 60 !== 0) return `${minutes} minutes`;
  return minutes === 60 ? "hour" : `${minutes / 60} hours`;
}

export async function readingsOf(services: ReadingServices, rule: Rule, nowMs: number): Promise<Reading[]> {
  if (rule.type === "budget") return budgetReadings(services, nowMs);
  if (rule.type === "webhook_failing") return webhookReadings(services, rule.threshold);
  const { database } = services.store;
  const { threshold, window_minutes } = rule;
  const [from, to] = [new Date(nowMs - window_minutes * MINUTE_MS), new Date(nowMs + 1)];
  const filter = { from: from.toISOString(), to: to.toISOString(), assistant_id: rule.assistant_id };
  const lately = `in the last ${spanOf(window_minutes)}`;
  if (rule.type !== "write_in_doubt")
    return [{ threshold, ...figureReading(rule, await sumFigures(database, filter), lately) }];

  const found = await searchCalls(database, { ...filter, status: ["unknown"] }, { limit: WRITES_READ });
  const writes = found.map(({ item }) => item);
  const tools = [...new Set(writes.map(({ name }) => name))].join(", ");
  const count =
    writes.length === 1 ? "1 write" : `${writes.length === WRITES_READ ? "At least " : ""}${writes.length} writes`;
  const message = `${count} ${lately} may or may not have happened: ${tools}. Check with the backend.`;
  const session_ids = [...new Set(writes.map(({ session_id }) => session_id))].slice(0, SESSIONS_NAMED);
  return writes.length < threshold ? [] : [{ state: "bad", value: writes.length, threshold, message, session_ids }];
}

function figureReading(
  rule: RuleOf<"failure_rate" | "latency" | "pass_rate" | "spend">,
  figures: Figures,
  lately: string,
): Omit<Reading, "threshold"> {
  const { threshold } = rule;
  const { calls = 0, failed = 0, turns = 0, started = 0, cost = 0 } = figures;
  switch (rule.type) {
    case "failure_rate": {
      const value = failed / calls;
      const message = `${failed} of ${calls} calls failed ${lately}: ${percent(value)}, against a limit of ${percent(threshold)}.`;
      return { state: stateOf(value >= threshold, calls, rule.min_calls), value, message };
    }
    case "latency": {
      const value = latencyPercentile(figures, rule.percentile / 100) ?? 0;
      const message = `The p${rule.percentile} latency of ${turns} turns ${lately} was ${value} ms, against a limit of ${threshold} ms.`;
      return { state: stateOf(value > threshold, Math.min(started, turns), rule.min_calls), value, message };
    }
    case "pass_rate": {
      const passed = figures[`verdict:${rule.criterion}:pass`] ?? 0;
      const judged = passed + (figures[`verdict:${rule.criterion}:fail`] ?? 0);
      const value = passed / judged;
      const message = `${passed} of ${judged} calls passed "${rule.criterion}" ${lately}: ${percent(value)}, against a target of ${percent(threshold)}.`;
      return { state: stateOf(value < threshold, judged, rule.min_calls), value, message };
    }
    case "spend": {
      const value = cost / MILLION;
      const message = `Calls cost ${dollars(value)} ${lately}, against a limit of ${dollars(threshold)}.`;
      return { state: value >= threshold ? "bad" : "well", value, message };
    }
  }
}

/** The warning stays open while the budget is exhausted, so that each is told once. */
async function budgetReadings({ costs }: ReadingServices, nowMs: number): Promise<Reading[]> {
  const standing = tightest(await costs.budget.read(nowMs));
  if (!standing || standing.status === "ok") return [];
  const { status, spent: value, amount, warn_at } = standing;
  const message = describeStanding(standing);
  const warning = { subject: "warning", value, threshold: amount * warn_at, message };
  if (status === "warning") return [{ ...warning, state: "bad" }];
  return [
    { ...warning, state: "unsure" },
    { subject: status, state: "bad", value, threshold: amount, message: `${message} New calls are refused.` },
  ];
}

async function webhookReadings({ store, hooks }: ReadingServices, threshold: number): Promise<Reading[]> {
  const watched = new Map(
    hooks.all.flatMap(({ shown: { id, enabled } }) => (enabled ? [[receiverOf(id), `The hook ${id}`]] : [])),
  );
  for (const receiver of await waitingReceivers(store.database))
    if (receiver.startsWith(`${CALL_JOB} `)) watched.set(receiver, "An assistant's call_webhook");
  const readings: Reading[] = [];
  for (const [receiver, name] of watched) {
    const failures = failuresAmong(await latestAttempts(store.database, receiver));
    if (failures.length === 0) continue;
    const message = `${name} has failed ${failures.length} times in a row. ${failures[0]?.error}`;
    const state = failures.length >= threshold ? "bad" : "unsure";
    readings.push({ subject: hash("sha256", receiver), state, value: failures.length, threshold, message });
  }
  return readings;
}
