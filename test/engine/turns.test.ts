import { describe, expect, test } from "vitest";
import { textOf } from "../support/client.ts";
import { functionTool, objectSchema, startScene } from "../support/gateway.ts";
import { startScriptedLlm } from "../support/scripted-llm.ts";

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
  expect(messages[0].content).toMatch(/^The last status was shipped.\n\nToday is/);
});

describe("no turn ends in silence", () => {
  test("an unknown tool and bad arguments become results that the model can act on", async () => {
    const schema = objectSchema({ id: { type: "string", pattern: "^A\\d+$" }, speed: { enum: ["slow", "fast"] } });
    const { chat, backend, llm } = await startScene({
      script: [
        {
          toolCalls: [
            { name: "find_ordr" },
            { name: "find_order", arguments: { speed: "now" } },
            { name: "find_order", arguments: '{"id":"A' },
          ],
        },
        { text: "Which order?" },
      ],
      tools: (backend) => [lookup(backend, { parameters_schema: schema })],
    });

    const turn = await chat.say("Find it.");

    expect(turn.tool_calls.map(({ status }) => status)).toEqual(["not_found", "invalid", "invalid"]);
    const results = llm.requests[1].messages
      .filter(({ role }) => role === "tool")
      .map(({ content }) => JSON.parse(content).error.message);
    expect(results[0]).toContain("The tools are: find_order");
    expect(results[1]).toContain('id is required; speed must be one of ["slow","fast"]');
    expect(results[2]).toContain("not a complete JSON object");
    expect(backend.requests).toEqual([]);
    expect(turn.text).toBe("Which order?");
  });

  test("at the step limit the model gets one try at an answer, with its tools still defined, then a fixed line is spoken", async () => {
    const { chat, backend, llm } = await startScene({
      script: () => callLookup,
      settings: { limits: { max_steps: 3 }, lines: { fallback: "I am stuck." } },
      tools: (backend) => [lookup(backend)],
    });

    const turn = await chat.say("Search.");

    expect(backend.requests).toHaveLength(3);
    expect(llm.requests.map(({ tool_choice }) => tool_choice === "none")).toEqual([false, false, false, true]);
    expect(llm.requests[3].tools).toHaveLength(1);
    expect(turn.text).toBe("I am stuck.");
  });

  test.each([
    ["a dead provider", () => ({ status: 503 })],
    ["a stream that breaks after a whole call", () => ({ toolCall: { name: "book" }, cut: true })],
    ["empty responses", () => ({ text: "" })],
  ])("%s costs one turn, and nothing runs", async (_name, broken) => {
    let isBroken = true;
    const { chat, backend } = await startScene({
      script: () => (isBroken ? broken() : { text: "Back again." }),
      settings: { language: "de-DE" },
      tools: (backend) => [functionTool(backend, "book")],
    });

    expect((await chat.say("Hallo")).text).toMatch(/^Entschuldigung/);
    isBroken = false;
    expect((await chat.say("Hallo")).text).toBe("Back again.");
    expect(backend.requests).toEqual([]);
  });

  test("when a provider fails after a call, the fallback gets the call with its result, and the tool runs once", async () => {
    const second = await startScriptedLlm([{ text: "Booked." }], { provider: "anthropic" });
    const { chat, backend } = await startScene({
      script: (_body, index) => (index === 0 ? { toolCall: { name: "book" } } : { status: 503 }),
      env: second.env,
      settings: { model: { provider: "openai", fallbacks: [{ provider: "anthropic" }] } },
      tools: (backend) => [functionTool(backend, "book")],
    });

    expect((await chat.say("Book it.")).text).toBe("Booked.");
    expect(second.lastToolResult()).toBe('{"ok":true}');
    expect(backend.requests).toHaveLength(1);
  });
});

describe("what models stream", () => {
  test.each(["", "null", "{}", '"{}"'])("arguments %j run once, as an empty object", async (given) => {
    const { chat, backend } = await startScene({
      script: [{ toolCall: { name: "get_time", arguments: given } }, { text: "Noon." }],
      tools: (backend) => [functionTool(backend, "get_time")],
    });
    await chat.say("Time?");
    expect(backend.requests.map(({ body }) => body.arguments)).toEqual([{}]);
  });

  test("calls with no id, or the same id, get unique ids that stay in the history", async () => {
    const call = (id) => ({ name: "find_order", arguments: { id: "A1" }, id });
    const { chat, llm } = await startScene({
      script: [
        { toolCalls: [call(""), call("")] },
        { toolCall: call("x") },
        { toolCall: call("x") },
        { text: "Done." },
      ],
      tools: (backend) => [lookup(backend)],
    });

    const ids = (await chat.say("Go.")).tool_calls.map(({ id }) => id);

    expect(new Set(ids).size).toBe(4);
    expect(llm.requests[3].messages.flatMap(({ tool_call_id }) => tool_call_id ?? [])).toEqual(ids);
  });

  test("a call cut off by the token limit before its arguments never runs", async () => {
    const { chat, backend } = await startScene({
      script: [{ toolCall: { name: "book", arguments: "" }, finish: "length" }, { text: "Sorry." }],
      tools: (backend) => [functionTool(backend, "book")],
    });
    expect((await chat.say("Book.")).tool_calls).toMatchObject([{ status: "invalid" }]);
    expect(backend.requests).toEqual([]);
  });

  test("a call written into the text is not spoken, and an ordinary preamble is", async () => {
    const { chat } = await startScene({
      script: [{ text: ["Let me look. find_", 'order({"id"', ':"A17"})'], ...callLookup }, { text: "Shipped." }],
      tools: (backend) => [lookup(backend)],
    });
    expect((await chat.say("Where?")).text).toBe("Let me look. Shipped.");
  });

  test("null for an optional argument counts as leaving it out", async () => {
    const { chat, backend } = await startScene({
      script: [{ toolCall: { name: "find_order", arguments: { id: "A1", note: null } } }, { text: "Ok." }],
      tools: (backend) => [
        lookup(backend, { parameters_schema: objectSchema({ id: "string", note: "string" }, ["id"]) }),
      ],
    });
    await chat.say("Go.");
    expect(backend.requests[0].body.arguments).toEqual({ id: "A1" });
  });

  test("a schema with references, and one with required but no properties, both work", async () => {
    const referring = {
      $schema: "https://json-schema.org/draft/2020-12/schema",
      type: "object",
      properties: { at: { anyOf: [{ $ref: "#/$defs/place" }, { type: "null" }] } },
      $defs: { place: objectSchema({ city: "string" }) },
    };
    const { chat, assistant } = await startScene({
      script: [
        {
          toolCalls: [
            { name: "go", arguments: { at: { city: 7 } } },
            { name: "go", arguments: { at: null } },
            { name: "bare", arguments: { id: "1" } },
          ],
        },
        { text: "Ok." },
      ],
      tools: (backend) => [
        functionTool(backend, "go", { parameters_schema: referring }),
        functionTool(backend, "bare", { parameters_schema: { required: ["id"] } }),
      ],
    });

    expect((await chat.say("Go.")).tool_calls.map(({ status }) => status)).toEqual([
      "invalid",
      "succeeded",
      "succeeded",
    ]);
    expect(assistant.findings).toContainEqual(
      expect.objectContaining({ level: "warning", path: "tools[1].parameters_schema.properties" }),
    );
  });
});

describe("size", () => {
  test("a long result is cut, and says so", async () => {
    const { chat, llm } = await startScene({
      script: [callLookup, { text: "Long." }],
      answer: () => ({ text: "x".repeat(2_000_000) }),
      tools: (backend) => [lookup(backend)],
    });
    await chat.say("Go.");
    expect(llm.lastToolResult()).toHaveLength(16_000);
    expect(llm.lastToolResult()).toMatch(/cut: 2000000 characters in all/);
  });

  test("the history loses whole turns, oldest first, and the record loses nothing", async () => {
    const { chat, llm, restart } = await startScene({
      script: ({ messages }) => (messages.at(-1).role === "user" ? callLookup : { text: "Found." }),
      answer: () => ({ text: "y".repeat(300) }),
      settings: { limits: { max_history_characters: 1500 } },
      tools: (backend) => [lookup(backend)],
    });
    for (let turn = 1; turn < 12; turn++) await chat.say(`Question ${turn}`);
    const resumed = (await restart()).chat;
    await resumed.say("Question 12");

    const asked = llm.requests
      .at(-1)
      .messages.filter(({ role }) => role === "user")
      .map(({ content }) => content);
    expect(asked.at(-1)).toBe("Question 12");
    expect(asked.length).toBeGreaterThan(1);
    expect(asked.length).toBeLessThan(6);
    expect(llm.requests.at(-1).messages[1].role).toBe("user");
    expect((await resumed.record()).tool_calls).toHaveLength(12);
  });
});
