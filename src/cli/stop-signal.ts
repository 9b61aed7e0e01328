import { closeSync } from "node:fs";
import { constants } from "node:os";

// One Ctrl-C can arrive twice: from the terminal, and passed on by npm.
const SAME_SIGNAL_WITHIN_MS = 1000;

export interface Stop {
  signal: AbortSignal;
  /** Resolves to the signal's name. */
  stopped: Promise<string>;
  /** Aborts once calls are no longer to be waited for. */
  hurry: AbortSignal;
}

/**
 * SIGINT or SIGTERM asks for an orderly stop, and a later one ends the process at once. With `waitsForCalls`, SIGTERM
 * has one step more: someone at a terminal wants it to stop now, but a supervisor wants callers not to notice.
 * SIGHUP, which a closed terminal sends, counts as SIGTERM.
 */
export function listenForStop({ waitsForCalls = false }: { waitsForCalls?: boolean } = {}): Stop {
  const [stop, hurry] = [new AbortController(), new AbortController()];
  let last = { name: "", at: 0 };
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(name, () => {
      const isRepeat = name === last.name || hurry.signal.aborted;
      if (isRepeat && Date.now() - last.at <= SAME_SIGNAL_WITHIN_MS) return;
      last = { name, at: Date.now() };
      if (hurry.signal.aborted) process.exit(128 + constants.signals[name]);
      if (stop.signal.aborted || name === "SIGINT" || !waitsForCalls) hurry.abort();
      stop.abort(name);
    });
  }
  process.once("SIGHUP", () => process.once("exit", closeStandardStreams));
  const { signal } = stop;
  const stopped = new Promise<string>((resolve) => signal.addEventListener("abort", () => resolve(signal.reason)));
  return { signal, stopped, hurry: hurry.signal };
}

/** As it exits, Node restores the terminal's settings, and aborts if the terminal is gone. */
function closeStandardStreams(): void {
  for (const descriptor of [0, 1, 2]) closeSync(descriptor);
}
