#!/usr/bin/env node
import { main } from "./cli/main.ts";

const outputs = [process.stdout, process.stderr];
// A reader that has had enough, such as `head`, must not cut a running tool short.
for (const output of outputs) output.on("error", () => {});

const code = await main(process.argv.slice(2));
// An agent module may hold timers and connections open, so the process is ended once its output has left.
await Promise.all(outputs.map((output) => new Promise((flushed) => output.write("", flushed))));
process.exit(code);
