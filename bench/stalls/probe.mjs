// Loaded into the gateway before it starts. On SIGUSR2 it writes the most CPU that one turn of the loop has taken since the last.
import { openSync, readSync } from "node:fs";
import { isMainThread } from "node:worker_threads";

// Its first field is the main thread's time on a CPU, in nanoseconds. process.cpuUsage() would add the other threads'.
const file = openSync(`/proc/${process.pid}/task/${process.pid}/schedstat`);
const buffer = Buffer.alloc(64);
const cpuMs = () => Number.parseInt(buffer.toString("latin1", 0, readSync(file, buffer, 0, 64, 0)), 10) / 1e6;

let last = cpuMs();
let longest = 0;

function sample() {
  const now = cpuMs();
  longest = Math.max(longest, now - last);
  last = now;
}

if (isMainThread) {
  setInterval(sample, 1).unref();
  process.on("SIGUSR2", () => {
    sample();
    process.stdout.write(`${longest}\n`);
    longest = 0;
  });
}
