import type { Clock } from "../conversation/ports.ts";
import { systemTimers } from "../tools/timers.ts";

export const systemClock: Clock = { now: Date.now, after: systemTimers.after };
