import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { folderWith, runCli, serveCli } from "../support/cli.ts";
import { functionTool, temporaryDirectory } from "../support/gateway.ts";
import { startHttpServer } from "../support/http-server.ts";
import { startScriptedLlm } from "../support/scripted-llm.ts";

/** An agent whose start webhook and tool both fail. */
async function troubledDesk() {
  const backend = await startHttpServer(() => ({ status: 500 }));
  const llm = await startScriptedLlm([{ toolCall: { name: "book" } }, { text: "Sorry." }]);
  const desk = {
    name: "Desk",
    start_webhook: { url: backend.url, on_failure: "continue" },
    tools: [functionTool(backend, "book")],
  };
  const env = { ...llm.env, CALLWRIGHT_EGRESS_ALLOW: backend.url, TMPDIR: temporaryDirectory() };
  return { cwd: folderWith({ "desk.json": desk }), env };
}

test.each([["chat"], ["serve", "--port", "0", "--chat"]])(
  "%s shows warnings as sentences, and keeps the log in a file",
  async (...args) => {
    const { stdout, stderr } = await runCli([...args, "desk.json"], { ...(await troubledDesk()), input: "Book.\n" });

    expect(stdout).toMatch(/← book failed.*\nagent> Sorry\./);
    expect(stdout + stderr).not.toContain('"level"');
    expect(stderr.match(/^Warning: .*/gm)).toEqual([expect.stringContaining("start webhook")]);
    const kept = readFileSync(/^The log is in (.*)/m.exec(stderr)[1], "utf8")
      .trim()
      .split("\n");
    const served = args[0] === "serve" ? ["A tool call failed.", "A session ended."] : [];
    expect(kept.map((line) => JSON.parse(line).msg)).toEqual([expect.stringContaining("start webhook"), ...served]);
  },
);

test("serve --chat with nobody to talk to logs JSON, as a service does", async () => {
  const gateway = await serveCli(["--chat", "desk.json"], await troubledDesk());
  gateway.child.stdin.end();
  const [{ id }] = await gateway.call("GET", "/api/v1/assistants");

  await (await gateway.startSession(id)).end();

  await expect.poll(() => gateway.output.stderr).toContain('"msg":"A session ended."');
});
