import { expect, test } from "vitest";
import { startScriptedLlm } from "../support/scripted-llm.ts";
import { desk, runScenarios, tool } from "./scene.ts";

const agent = desk([tool("find")], { model: { provider: "openai", model: "gpt-4o" } });
const mocks = { find: "It is sent." };
const called = { called: { name: "find", with: { id: "A17" } } };

test("repeated runs give a pass rate, which decides the exit code", async () => {
  let runs = 0;
  const llm = await startScriptedLlm(({ messages }) =>
    messages.at(-1).role === "tool"
      ? { text: "It is sent." }
      : { toolCall: { name: "find", arguments: { id: ++runs % 4 === 0 ? "B2" : "A17" } } },
  );
  const scenarios = { order: { mocks, turns: [{ caller: "Where is A17?", model: "Ignored.", expect: called }] } };
  const run = (...args) => runScenarios(agent, scenarios, { args: ["--real", "--repeat", "4", ...args], env: llm.env });

  const strict = await run();

  expect(strict.code).toBe(1);
  expect(strict.stdout).toMatch(/\(3 of 4 runs passed, 75%\).*got +"B2"\s+in 1 of 4 runs/s);
  expect((await run("--min-pass-rate", "75%")).code).toBe(0);
});

test("a model plays the caller, and hears only what the agent says", async () => {
  const llm = await startScriptedLlm([
    { text: "Where is my order?" },
    { text: "Which one?" },
    { text: "A17." },
    { toolCall: { name: "find", arguments: { id: "A17" } } },
    { text: "On its way." },
    { text: "[END]" },
  ]);
  const scenario = { mocks, simulated_caller: "Ask about order A17.", expect: { ...called, says: "on its way" } };

  const { code, stdout } = await runScenarios(agent, { scenario }, { env: llm.env });

  expect(code, stdout).toBe(0);
  const [system, ...heard] = llm.requests.at(-1).messages;
  expect(system.content).toContain("Ask about order A17.");
  expect(heard.slice(1).map(({ role, content }) => `${role}: ${content}`)).toEqual([
    "assistant: Where is my order?",
    "user: Which one?",
    "assistant: A17.",
    "user: On its way.",
  ]);
  expect(JSON.stringify(llm.requests[1])).not.toContain("Ask about order");
});

test("a model that is not set up, or that fails, is reported", async () => {
  const llm = await startScriptedLlm(() => ({ status: 400 }));
  const scenarios = { hello: { real_model: true, turns: [{ caller: "Hi." }] } };

  expect((await runScenarios(agent, scenarios)).stdout).toMatch(/^ERROR.*OPENAI_API_KEY/s);
  expect((await runScenarios(agent, scenarios, { env: llm.env })).stdout).toMatch(/^FAIL.*400/s);
});
