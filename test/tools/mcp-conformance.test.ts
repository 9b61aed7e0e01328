import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { temporaryDirectory } from "../support/gateway.ts";

const at = (path) => fileURLToPath(new URL(path, import.meta.url));
// The suite's servers bind every interface, so they get a network of their own that holds only loopback.
const ISOLATED = ["--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"];

test.each(["initialize", "tools_call", "sse-retry"])("the MCP client scenario %s passes", async (scenario) => {
  const command = `${at("../../node_modules/.bin/tsx")} ${at("./mcp-conformance-client.ts")}`;
  const suite = [at("../../node_modules/.bin/conformance"), "client", "--command", command, "--scenario", scenario];

  const { stdout, stderr } = await promisify(execFile)("bwrap", [...ISOLATED, ...suite, "--timeout", "55000"], {
    cwd: temporaryDirectory(),
  }).catch((error) => error);

  // How soon a client reconnects is only a warning, and depends on the machine's load.
  expect(stdout + stderr).toMatch(/Passed: [1-9]\d*\/\d+, 0 failed/);
  expect(stdout + stderr).not.toMatch(/Client exited with code [1-9]/i);
});
