import { expect, test } from "vitest";
import { functionTool, objectSchema, startScene } from "../support/gateway.ts";
import { gate } from "../support/http-server.ts";

const call = { toolCall: { name: "lookup", arguments: { id: "A7" } } };
const scene = (fields, options) =>
  startScene({
    tools: (backend) => [
      functionTool(backend, "lookup", { parameters_schema: objectSchema({ id: "string" }), ...fields }),
    ],
    ...options,
  });
const spoken = (events) =>
  events.filter(({ type }) => type === "filler" || type === "text").map(({ type, text }) => `${type}: ${text.trim()}`);

test("the four message types are said in their places, and fillers are kept from the model", async () => {
  const backendMayAnswer = gate();
  const messages = [
    { type: "request-start", message: "Looking up {{id}}." },
    { type: "request_delayed", content: "Still on it.", timing_milliseconds: 1 },
    { type: "request_complete", content: "Got it." },
    { type: "request_failed", content: "No luck." },
  ];
  const { chat, llm } = await scene(
    { messages },
    { script: [call, { text: "Shipped." }], answer: () => backendMayAnswer.opened },
  );

  const turn = chat.stream("Where?");
  await expect.poll(() => spoken(turn.seen)).toHaveLength(2);
  backendMayAnswer.open({ json: {} });

  expect(spoken(await turn.done)).toEqual([
    "filler: Looking up A7.",
    "filler: Still on it.",
    "text: Got it.",
    "text: Shipped.",
  ]);
  expect(JSON.stringify(llm.requests[1])).not.toMatch(/Looking up|Still on it/);
  expect(llm.requests[1].messages.at(-1).role).toBe("tool");
  expect((await chat.record()).transcript).toContainEqual(
    expect.objectContaining({ text: "Looking up A7.", kind: "filler" }),
  );
});

test("a message of unknown type is a finding, and the tool still works", async () => {
  const { assistant, chat } = await scene(
    { messages: [{ type: "request_done", content: "Hm." }] },
    { script: [call, { text: "Ok." }] },
  );
  expect(assistant.findings).toContainEqual(
    expect.objectContaining({ level: "warning", path: "tools[0].messages[0].type" }),
  );
  expect((await chat.say("Go.")).text).toBe("Ok.");
});

const fromTemplate = {
  reply: "message",
  messages: [
    { type: "request_complete", content: "Order {{arguments.id}} has {{result.status}}." },
    { type: "request_failed", content: "I could not reach it." },
  ],
};

test("reply: message speaks the result with no second model request, and the model later knows what was said", async () => {
  const { chat, llm } = await scene(fromTemplate, {
    script: [call, { text: "Bye." }],
    answer: () => ({ json: { status: "shipped {{secret.x}}" } }),
  });

  expect((await chat.say("Where?")).text).toBe("Order A7 has shipped {{secret.x}}.");
  expect(llm.requests).toHaveLength(1);
  await chat.say("Thanks.");
  expect(llm.requests[1].messages.at(-2)).toMatchObject({
    role: "assistant",
    content: "Order A7 has shipped {{secret.x}}.",
  });
});

test.each([
  ["a missing value", { json: { error: "no such order" } }, "Let me explain."],
  ["a failure", { status: 500, text: "down" }, "I could not reach it. Let me explain."],
])("with reply: message, %s hands the turn to the model", async (_name, reply, said) => {
  const { chat } = await scene(fromTemplate, { script: [call, { text: "Let me explain." }], answer: () => reply });
  expect((await chat.say("Where?")).text).toBe(said);
});

test("reply: none stores the result, and no model request follows", async () => {
  const { chat, llm } = await scene({ reply: "none" }, { script: [call] });
  expect(await chat.say("Note that.")).toMatchObject({
    text: "",
    tool_calls: [{ status: "succeeded", result: '{"ok":true}' }],
  });
  expect(llm.requests).toHaveLength(1);
});

test("a preamble and a blocking announcement play in order, and the tool finishes", async () => {
  const messages = [{ type: "request_start", content: "This call is recorded.", blocking: true }];
  const { chat } = await scene({ messages }, { script: [{ text: "Sorry", ...call }, { text: "Done." }] });
  expect(spoken(await chat.stream("Go.").done)).toEqual([
    "text: Sorry",
    "filler: This call is recorded.",
    "text: Done.",
  ]);
});

test("messages are picked by the assistant's language", async () => {
  const messages = [
    { type: "request_start", content: "One moment." },
    { type: "request_start", content: "Un momento.", language: "es" },
  ];
  const { chat } = await scene({ messages }, { script: [call, { text: "Listo." }], settings: { language: "es-MX" } });
  expect(spoken(await chat.stream("Hola").done)[0]).toBe("filler: Un momento.");
});

test("the first message is the greeting, with no model request", async () => {
  const { chat, llm } = await startScene({
    settings: { first_message: "Hello {{name}}." },
    session: { variables: { name: "Kim" } },
  });
  expect(chat.greeting).toBe("Hello Kim.");
  expect(llm.requests).toEqual([]);
});
