import { expect, test } from "vitest";
import { functionTool, objectSchema, startScene } from "../support/gateway.ts";
import { startCall, textsOf, tool } from "../voice/call-harness.ts";

const account = (backend, fields) =>
  functionTool(backend, "account", { risk_level: "read", prefetch: true, ...fields });
const resultsIn = ({ messages }) => messages.flatMap(({ role, content }) => (role === "tool" ? content : []));
const answer = ({ path }) => ({ text: `from ${path}` });

test.each(["openai", "anthropic"])("on %s, a prefetched result is there for the first answer", async (provider) => {
  const { chat, llm, backend } = await startScene({
    script: [{ text: "It is $40." }],
    answer,
    provider,
    tools: (backend) => [account(backend)],
  });

  expect(await chat.say("What is my balance?")).toMatchObject({ text: "It is $40.", tool_calls: [] });

  expect([llm.requests.length, backend.requests.length, llm.lastToolResult()]).toEqual([1, 1, "from /account"]);
  expect((await chat.record()).tool_calls).toMatchObject([{ name: "account", status: "succeeded", prefetched: true }]);
});

test("a write makes it stale, and a failure is never shown", async () => {
  const { chat, llm } = await startScene({
    script: [{ toolCall: { name: "pay" } }, { text: "Paid." }],
    answer: (request) => (request.path === "/slots" ? { status: 500 } : answer(request)),
    tools: (backend) => [
      account(backend),
      functionTool(backend, "slots", { risk_level: "read", prefetch: true }),
      functionTool(backend, "pay"),
    ],
  });

  await chat.say("Pay it.");

  expect(llm.requests.map(resultsIn)).toEqual([["from /account"], ["from /pay"]]);
});

test("it runs when its step begins", async () => {
  const { chat, llm, backend } = await startScene({
    script: [
      { text: "Hello." },
      { toolCall: { name: "next_step", arguments: { step: "serve" } } },
      { text: "It is $40." },
    ],
    answer,
    settings: {
      steps: [
        { name: "greet", prompt: "Greet.", tools: [] },
        { name: "serve", prompt: "Serve.", tools: ["account"] },
      ],
    },
    tools: (backend) => [account(backend)],
  });

  await chat.say("Hello.");
  expect(backend.requests).toEqual([]);
  await chat.say("My balance?");

  expect(llm.lastToolResult()).toBe("from /account");
});

test("it delays no greeting, outlives an interruption, and lapses after its lifetime", async () => {
  const call = await startCall({
    script: () => ({ text: "Yes." }),
    settings: { first_message: "Parcel desk, good morning." },
    tools: [tool("account", 800, { prefetch: { lifetime_seconds: 5 } })],
  });
  await call.wait(500);

  await call.say("Is it there?");
  await call.wait(6000);
  await call.say("And now?");

  expect([call.played()[0].from, textsOf(call.played())[1]]).toEqual([0, "Yes."]);
  expect(call.requests.map(({ at, messages }) => [at, messages.flatMap(({ calls = [] }) => calls).length])).toEqual([
    [800, 1],
    [6500, 0],
  ]);
});

test.each([
  [{ risk_level: "write" }, "Only a plain read"],
  [{ parameters_schema: objectSchema({ id: "string" }) }, "before the model can give id"],
])("with %j it is refused", async (fields, problem) => {
  await expect(startScene({ tools: (backend) => [account(backend, fields)] })).rejects.toThrow(problem);
});

test("a conversation with one replays as the same calls", async () => {
  const { chat, gateway } = await startScene({
    script: () => ({ text: "It is $40." }),
    answer,
    tools: (backend) => [account(backend)],
  });
  await chat.say("What is my balance?");
  await chat.end();

  expect(await gateway.call("POST", `/api/v1/sessions/${chat.id}/replay`, {})).toMatchObject({
    diverged_at: null,
    notes: [],
  });
});
