import { expect, test } from "vitest";
import { textOf } from "../support/client.ts";
import { functionTool, objectSchema, startScene } from "../support/gateway.ts";

const lookup = (backend, fields) =>
  functionTool(backend, "find_order", {
    parameters_schema: objectSchema({ id: "string" }),
    risk_level: "read",
    ...fields,
  });
const callLookup = { toolCall: { name: "find_order", arguments: { id: "A17" } } };

test.each(["openai", "groq", "anthropic"])("a tool turn on %s is answered, streamed and recorded", async (provider) => {
  const { chat, backend, llm } = await startScene({
    provider,
    script: [callLookup, { text: ["It has ", "shipped."] }],
    answer: () => ({ json: { status: "shipped" } }),
    tools: (backend) => [lookup(backend)],
  });

  const events = await chat.stream("Where is order A17?").done;

  expect(events.map(({ type }) => type)).toEqual(["tool_started", "tool_finished", "text", "text", "turn_end"]);
  expect(textOf(events)).toBe("It has shipped.");
  expect(backend.requests).toMatchObject([{ body: { name: "find_order", arguments: { id: "A17" } } }]);
  expect(llm.lastToolResult()).toBe('{"status":"shipped"}');
  const record = await chat.record();
  expect(record).toMatchObject({
    status: "active",
    transcript: [
      { role: "user", text: "Where is order A17?" },
      { role: "assistant", text: "It has shipped." },
    ],
    tool_calls: [{ name: "find_order", arguments: { id: "A17" }, status: "succeeded", result: '{"status":"shipped"}' }],
    usage: { model_requests: 2 },
  });
  expect(record.usage.input_tokens).toBeGreaterThan(0);
});

test("a chat resumes after a restart, with its history and variables", async () => {
  const { chat, llm, restart } = await startScene({
    script: [callLookup, { text: "Shipped." }, { text: "You asked about A17." }],
    answer: () => ({ json: { status: "shipped" } }),
    settings: { system_prompt: "The last status was {{last_status}}." },
    tools: (backend) => [lookup(backend, { save: { last_status: "status" } })],
  });
  await chat.say("Where is order A17?");

  const turn = await (await restart()).chat.say("What did I ask?");

  expect(turn.text).toBe("You asked about A17.");
  const { messages } = llm.requests.at(-1);
  expect(messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "tool", "assistant", "user"]);
  expect(messages[0].content).toBe("The last status was shipped.");
});
