import { readdirSync } from "node:fs";
import { getPriority, setPriority } from "node:os";
import { setFlagsFromString } from "node:v8";

const HELPER_NICENESS = 10;
const MAX_NICENESS = 19;

/** V8's defaults suit a program that has the machine to itself, keeps what it makes and has no deadlines. */
export function tuneRuntime(): void {
  // The heap would grow fourfold between collections, nearly all of it finished turns.
  setFlagsFromString("--heap-growing-percent=50");
  // Optimising undici's HTTP parser takes 40 MB, of which the allocator keeps some, and saves nothing measurable.
  setFlagsFromString("--liftoff-only");
  // Few young objects survive, so the main thread would only wait for its helpers.
  setFlagsFromString("--no-parallel-scavenge");
  // Only Linux gives each thread a priority of its own.
  if (process.platform === "linux") putMainThreadFirst();
}

/** For a process that carries audio, which each full collection delays. It trades memory for fewer of them. */
export function collectLessOften(): void {
  setFlagsFromString("--heap-growing-percent=150");
}

/** On a busy core, V8's four helper threads would take four fifths of it during a collection. */
function putMainThreadFirst(): void {
  try {
    const niceness = Math.min(MAX_NICENESS, getPriority() + HELPER_NICENESS);
    for (const thread of readdirSync("/proc/self/task").map(Number))
      if (thread !== process.pid) setPriority(thread, niceness);
  } catch {
    // A sandbox may hide the threads, or forbid this.
  }
}
