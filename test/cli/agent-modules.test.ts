import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, runCli, serveCli, TAXI } from "../support/cli.ts";
import { startScriptedLlm } from "../support/scripted-llm.ts";

const TRIP = { name: "set_trip", arguments: { pickup: "the station", destination: "the airport" } };
const agentWith = (tool, before = "") => `import { defineAgent } from "callwright/server";
${before}
export default defineAgent({ name: "Desk", prompt: "Help." }).tool({ name: "ping", description: "Pings.", ${tool} });`;

test("the example, copied out of the checkout, quotes and books after the caller's yes", async () => {
  const llm = await startScriptedLlm([
    { toolCalls: [TRIP, { name: "quote_fare" }] },
    { text: "Shall I book?" },
    { toolCall: { name: "book_ride" } },
  ]);
  const cwd = folderWith({ "taxi.ts": readFileSync(TAXI, "utf8") });
  const input = "\uFEFFStation to airport.\r\n\r\nBook it.\r\nYes.";

  const { code, stdout, stderr } = await runCli(["chat", "taxi.ts"], { cwd, env: llm.env, input });

  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(stdout).toMatch(/you> Station to airport\.\n.*← quote_fare succeeded.*\$27\.40/s);
  expect(stdout).toMatch(/for \$27\.40\. Shall I book it\?\n.*you> Yes\.\n.*agent> Booked\. Cab 7/s);
  expect(llm.requests).toHaveLength(3);
});

test("a chat with a module goes on after a restart, and a trial of an edit leaves the served agent alone", async () => {
  const llm = await startScriptedLlm([
    { toolCall: TRIP },
    { text: "Noted." },
    { toolCall: { name: "quote_fare" } },
    { text: "There." },
  ]);
  const cwd = folderWith({ "taxi.ts": readFileSync(TAXI, "utf8") });
  const options = { cwd, env: { ...llm.env, CALLWRIGHT_DATA_DIR: "data" } };
  const first = await serveCli(["taxi.ts"], options);
  await expect.poll(() => first.output.stdout).toContain("assistant_id");
  const [, id] = /"assistant_id":"(.+?)"/.exec(first.output.stdout);
  const chat = await first.startSession(id);
  await chat.say("Station to airport.");
  first.child.kill("SIGTERM");
  expect((await first.exited).code).toBe(0);

  const second = await serveCli(["taxi.ts"], options);
  writeFileSync(join(cwd, "taxi.ts"), readFileSync(TAXI, "utf8").replaceAll("Lantern", "Edited"));
  expect((await runCli(["chat", "taxi.ts"], options)).stdout).toContain("Edited Cabs");

  expect((await second.startSession(id)).greeting).toContain("Lantern Cabs");
  expect((await second.session(chat.id).say("How much?")).tool_calls[0].result).toContain("$27.40");
});

test.each([
  ["JavaScript", "agent.js", { "agent.js": agentWith('handler: () => "pong"') }],
  [
    "TypeScript in a CommonJS package, with an import of its own",
    "agent.ts",
    {
      "package.json": { type: "commonjs" },
      "words.ts": 'export enum Word { Pong = "pong" }',
      "agent.ts": agentWith("handler: (): string => Word.Pong", 'import { Word } from "./words";'),
    },
  ],
  [
    "a module that logs, keeps a timer and drops a promise",
    "agent.ts",
    {
      "agent.ts": agentWith(
        'handler() { console.log("noise"); Promise.reject(new Error("dropped")); return "pong"; }',
        'console.log("noise"); setInterval(() => {}, 1000);',
      ),
    },
  ],
])("it runs %s", async (_, name, files) => {
  const run = await runCli(["tool", name, "--exec", "ping"], { cwd: folderWith(files) });
  expect(run).toMatchObject({ code: 0, stdout: "pong\n" });
});

test("check reads a module", async () => {
  const { code, stdout } = await runCli(["check", TAXI, "--json"]);
  const { tools, findings } = JSON.parse(stdout);
  expect({ code, findings }).toEqual({ code: 0, findings: [] });
  expect(tools.map(({ name }) => name)).toEqual(["set_trip", "quote_fare", "book_ride"]);
});

test.each([
  ["a syntax error", "const = 1;", /agent\.ts:1:6/],
  ["a throw", '\nthrow new Error("No database.");', /No database\.\n.*agent\.ts:2/],
  ["no agent", "export const answer = 42;", /exports no agent/],
  ["a bad setting", agentWith('timeout_seconds: 999, handler: () => ""'), /agent\.ts: error: ping\.timeout_seconds: /],
])("a module with %s is refused, with the place", async (_, source, message) => {
  const run = await runCli(["chat", "agent.ts"], { cwd: folderWith({ "agent.ts": source }) });
  expect(run).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
});
