import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { API_KEY, connect } from "./client.ts";
import { temporaryDirectory } from "./gateway.ts";

// The built product: `npm test` builds it first.
export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
export const TAXI = fileURLToPath(new URL("../../examples/taxi/agent.ts", import.meta.url));

/** Starts the CLI with no settings but `env`. It is killed when the test ends. */
export function spawnCli(args, { env = {}, cwd, cli = CLI } = {}) {
  const child = spawn(process.execPath, [cli, ...args], {
    cwd,
    env: { PATH: process.env.PATH, HOME: process.env.HOME, ...env },
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (chunk) => {
      output[name] += chunk;
    });
  }
  const exited = once(child, "close").then(([code]) => ({ code, ...output }));
  onTestFinished(() => void child.kill("SIGKILL"));
  return { child, output, exited };
}

export function runCli(args, { input = "", ...options } = {}) {
  const { child, exited } = spawnCli(args, options);
  child.stdin.on("error", () => {}).end(input);
  return exited;
}

/** `callwright serve` in its own process, on a free port. Pass CALLWRIGHT_DATA_DIR in `env`. */
export async function serveCli(args = [], { env, ...options } = {}) {
  const started = spawnCli(["serve", "--port", "0", ...args], {
    ...options,
    env: { CALLWRIGHT_API_KEY: API_KEY, ...env },
  });
  const url = await new Promise((resolve, reject) => {
    started.child.stdout.on("data", () => {
      const found = /listening on (\S+)\n/.exec(started.output.stdout);
      if (found) resolve(found[1]);
    });
    started.exited.then(({ stderr }) => reject(new Error(`serve exited: ${stderr}`)));
  });
  return { ...connect(url), ...started };
}

/** A folder outside the checkout, with no package around it, that holds these files. Objects are written as JSON. */
export function folderWith(files) {
  const folder = temporaryDirectory();
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  return folder;
}
