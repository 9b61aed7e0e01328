// Loaded into the gateway before it starts. On SIGUSR2 it writes what is alive after a full collection.
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers";

// Timers that do not keep the process alive are in no list of Node's.
const made = new Set();
for (const name of ["setTimeout", "setInterval"]) {
  const original = globalThis[name];
  globalThis[name] = (...args) => {
    const timer = original(...args);
    made.add(new WeakRef(timer));
    return timer;
  };
  timers[name] = Object.assign(globalThis[name], original);
}
syncBuiltinESMExports();

process.on("SIGUSR2", () => {
  for (const reference of made) if (reference.deref()?._destroyed !== false) made.delete(reference);
  setImmediate(() => {
    globalThis.gc();
    const { heapUsed, external } = process.memoryUsage();
    process.stdout.write(`${JSON.stringify({ heapMb: (heapUsed + external) / 2 ** 20, timers: made.size })}\n`);
  });
});
