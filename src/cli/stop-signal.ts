import { constants } from "node:os";

// One Ctrl-C can arrive twice: from the terminal, and passed on by npm.
const SAME_SIGNAL_WITHIN_MS = 1000;

export interface Stop {
  signal: AbortSignal;
  /** Resolves to the signal's name. */
  stopped: Promise<string>;
}

/** The first SIGINT or SIGTERM asks for an orderly stop. A later one ends the process at once. */
export function listenForStop(): Stop {
  const controller = new AbortController();
  let firstAt: number | undefined;
  for (const name of ["SIGINT", "SIGTERM"] as const) {
    process.on(name, () => {
      firstAt ??= Date.now();
      if (Date.now() - firstAt > SAME_SIGNAL_WITHIN_MS) process.exit(128 + constants.signals[name]);
      controller.abort(name);
    });
  }
  const { signal } = controller;
  return { signal, stopped: new Promise((resolve) => signal.addEventListener("abort", () => resolve(signal.reason))) };
}
