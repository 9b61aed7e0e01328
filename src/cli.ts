#!/usr/bin/env node
import { setTimeout as sleep } from "node:timers/promises";
import { main } from "./cli/main.ts";

/** A log that nothing reads must not keep the process alive. */
const LOG_PATIENCE_MS = 1000;

const outputs = [process.stdout, process.stderr];
// A reader that has had enough, such as `head`, must not cut a running tool short.
for (const output of outputs) output.on("error", () => {});

const code = await main(process.argv.slice(2));
// An agent module may hold timers and connections open, so the process is ended once its output has left.
const flushed = (output: NodeJS.WriteStream): Promise<unknown> => new Promise((done) => output.write("", done));
await Promise.all([flushed(process.stdout), Promise.race([flushed(process.stderr), sleep(LOG_PATIENCE_MS)])]);
process.exit(code);
