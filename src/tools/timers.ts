import { setTimeout as sleep } from "node:timers/promises";
import type { Clock } from "../conversation/ports.ts";

/** A tool's own deadlines and pauses. */
export interface Timers extends Pick<Clock, "after"> {
  /** Rejects when the signal aborts. */
  sleep(ms: number, signal: AbortSignal): Promise<void>;
}

export const systemTimers: Timers = {
  after(ms, run) {
    const timer = setTimeout(run, ms);
    return () => clearTimeout(timer);
  },
  sleep: (ms, signal) => sleep(ms, undefined, { signal }),
};
