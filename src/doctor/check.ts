import { messageOf } from "../lib/errors.ts";
import { untilAborted } from "../lib/until-aborted.ts";
import type { CheckResult } from "./report.ts";

/** The cheapest plans allow no more requests at once, and a refusal for that would look like a fault. */
const AT_ONCE_PER_VENDOR = 2;

export type Verdict = Pick<CheckResult, "status" | "message" | "is_excused">;

export interface Check extends Pick<CheckResult, "kind" | "name"> {
  usedBy?: string;
  agentId?: string;
  /** Whose limits it counts towards. */
  vendor?: string;
  /** Checks of one kind and name that agree in this, as JSON, are made once. */
  identity?: unknown;
  /** What to look at if it does not answer. */
  suspect?: string;
  /** A rejection is a failure, and its message names the fix. */
  run(signal: AbortSignal): Promise<Verdict>;
}

export const passed = (message: string): Verdict => ({ status: "passed", message });
export const warned = (message: string): Verdict => ({ status: "warning", message });
export const excused = (message: string): Verdict => ({ ...warned(message), is_excused: true });
export const failed = (message: string): Verdict => ({ status: "failed", message });
export const skipped = (message: string): Verdict => ({ status: "skipped", message });

/** The part of a check whose verdict needs no request. */
export function known(verdict: Verdict): Pick<Check, "identity" | "run"> {
  return { identity: verdict, run: async () => verdict };
}

/** Runs them side by side, and gives their results in the order of `checks`. */
export function runChecks(checks: readonly Check[], deadlineMs: number): Promise<CheckResult[]> {
  const distinct = new Map<string, { check: Check; users: Set<string>; agentIds: Set<string> }>();
  for (const check of checks) {
    const key = JSON.stringify([check.kind, check.name, check.identity]);
    const entry = distinct.get(key) ?? { check, users: new Set(), agentIds: new Set() };
    if (check.usedBy) entry.users.add(check.usedBy);
    if (check.agentId) entry.agentIds.add(check.agentId);
    distinct.set(key, entry);
  }
  const queues = new Map<string, Promise<unknown>[]>();
  return Promise.all(
    [...distinct].map(async ([key, { check, users, agentIds }]) => {
      const lane = check.vendor ? `${check.kind} ${check.vendor}` : key;
      const queue = queues.get(lane) ?? [];
      const running = Promise.resolve(queue.at(-AT_ONCE_PER_VENDOR)).then(() => timed(check, deadlineMs));
      queues.set(lane, [...queue, running]);
      return {
        kind: check.kind,
        name: check.name,
        used_by: [...users],
        assistant_ids: [...agentIds],
        ...(await running),
      };
    }),
  );
}

async function timed(check: Check, deadlineMs: number): Promise<Verdict & Pick<CheckResult, "latency_ms">> {
  const controller = new AbortController();
  const { signal } = controller;
  const timer = setTimeout(() => controller.abort(), deadlineMs);
  const startedAt = performance.now();
  const silent = `It did not answer in ${deadlineMs / 1000} s. Check ${check.suspect ?? "the service's status"}, and that this machine can reach it.`;
  const verdict = await untilAborted(check.run(signal), signal).catch((error: unknown) =>
    failed(signal.aborted ? silent : messageOf(error)),
  );
  clearTimeout(timer);
  // Closes whatever the check left open.
  controller.abort();
  return { ...verdict, latency_ms: verdict.status === "skipped" ? null : Math.round(performance.now() - startedAt) };
}
