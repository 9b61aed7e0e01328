import { expect, test } from "vitest";
import { functionTool, objectSchema, startScene } from "../support/gateway.ts";

const call = (name, given = {}) => ({ toolCall: { name, arguments: given } });
const offered = (request) => request.tools.map((tool) => tool.function.name);
const statuses = (turn) => turn.tool_calls.map(({ status }) => status);

test.each([{ requires_tools: ["verify"] }, { requires_variables: ["verified"] }])(
  "%j refuses a tool, then offers it on the very next request",
  async (rules) => {
    const { chat, llm, backend } = await startScene({
      script: [call("refund"), call("verify"), call("refund"), { text: "Refunded." }],
      settings: { variables: { verified: false } },
      tools: (backend) => [
        functionTool(backend, "verify", { save: { verified: "ok" } }),
        functionTool(backend, "refund", { rules }),
      ],
    });

    expect(statuses(await chat.say("Refund me."))).toEqual(["rejected", "succeeded", "succeeded"]);
    expect(llm.requests.map(offered)).toEqual([["verify"], ["verify"], ["verify", "refund"], ["verify", "refund"]]);
    expect(backend.requests.map(({ path }) => path)).toEqual(["/verify", "/refund"]);
  },
);

test("a result can be saved and kept from the model, and then limits an argument", async () => {
  const { chat, llm } = await startScene({
    script: [call("list"), call("cancel", { id: "B2" }), call("cancel", { id: "A1" }), { text: "Done." }],
    answer: ({ path }) => ({ json: path === "/list" ? { orders: [{ id: "A1" }, { id: "Z9" }] } : {} }),
    tools: (backend) => [
      functionTool(backend, "list", { save: { order_ids: "orders[*].id" }, hide_result: true }),
      functionTool(backend, "cancel", {
        parameters_schema: objectSchema({ id: "string" }),
        rules: { allowed_values: { id: "order_ids" } },
      }),
    ],
  });

  expect(statuses(await chat.say("Cancel."))).toEqual(["succeeded", "rejected", "succeeded"]);
  expect(JSON.stringify(llm.requests)).not.toContain("Z9");
  expect((await chat.record()).variables).toEqual({ order_ids: ["A1", "Z9"] });
});

test("a cap holds across a batch, turns and a restart", async () => {
  const twice = { toolCalls: [{ name: "guess" }, { name: "guess" }] };
  const { chat, backend, restart } = await startScene({
    script: [twice, { text: "No." }, twice, { text: "No more." }],
    tools: (backend) => [functionTool(backend, "guess", { risk_level: "read", rules: { max_calls: 3 } })],
  });
  await chat.say("Guess.");
  expect(statuses(await (await restart()).chat.say("Again."))).toEqual(["succeeded", "rejected"]);
  expect(backend.requests).toHaveLength(3);
});

test("a tool above the risk ceiling is rejected, with its line", async () => {
  const { chat, backend, assistant } = await startScene({
    script: [call("wipe"), { text: "Anything else?" }],
    settings: { max_risk_level: "write" },
    tools: (backend) => [
      functionTool(backend, "wipe", { risk_level: "destructive", rejection_plan: { content: "I can't do that." } }),
    ],
  });
  expect(await chat.say("Wipe.")).toMatchObject({
    text: "I can't do that. Anything else?",
    tool_calls: [{ status: "rejected" }],
  });
  expect(backend.requests).toEqual([]);
  expect(assistant.findings).toContainEqual(expect.objectContaining({ path: "tools[0].risk_level" }));
});

const noGoodbye = { type: "regex", regex: "(?i)\\b(bye|goodbye)\\b", target: { role: "user" }, negate: true };
const isQuestion = { type: "regex", regex: "\\?$" };
const liquid = (text) => ({ type: "liquid", liquid: text });

test.each([
  [[noGoodbye], "Thanks for that", "rejected"],
  [[noGoodbye], "OK, BYE", "succeeded"],
  [[noGoodbye, isQuestion], "Thanks for that", "succeeded"],
  [[{ type: "group", operator: "OR", conditions: [noGoodbye, isQuestion] }], "Bye?", "rejected"],
  [[], "Anything", "succeeded"],
  [
    [
      liquid(
        "{% assign recent = messages | last: 5 %}{% if recent.size < 2 and tier == 'free' %}true{% else %}false{% endif %}",
      ),
    ],
    "Hi",
    "rejected",
  ],
  [[liquid("{% if tier == 'gold' %}true{% endif %}")], "Hi", "succeeded"],
  [[liquid("{% if variables.tier == 'free' %}true{% endif %}")], "Hi", "rejected"],
  // A condition that cannot be checked refuses.
  [[liquid("{% for a in (1..900000) %}{% for b in (1..900000) %}x{% endfor %}{% endfor %}")], "Hi", "rejected"],
  [[liquid("{% include 'package.json' %}")], "Hi", "rejected"],
  [[{ type: "regex", regex: "^(a+)+$" }], `${"a".repeat(5000)}!`, "succeeded"],
  [[{ type: "regex", regex: "^(?=a)(a+)+$" }], `${"a".repeat(5000)}!`, "succeeded"],
])("rejection conditions %j", async (conditions, utterance, status) => {
  const { chat } = await startScene({
    script: [{ text: "One moment.", ...call("act") }, { text: "Ok." }],
    settings: { variables: { tier: "free" } },
    tools: (backend) => [functionTool(backend, "act", { rejection_plan: { conditions } })],
  });
  expect(statuses(await chat.say(utterance))).toEqual([status]);
});

test("a malformed condition is refused when the agent is written", async () => {
  const tools = (backend) => [
    functionTool(backend, "act", { rejection_plan: { conditions: [{ type: "regex", regex: "(" }] } }),
  ];
  await expect(startScene({ tools })).rejects.toThrow(/422.*tools\[0\]\.rejection_plan\.conditions/);
});

test("a pattern in a schema cannot stall the process", async () => {
  const schema = objectSchema({ code: { type: "string", pattern: "^(a|aa)+$" } });
  const { chat } = await startScene({
    script: [call("act", { code: `${"a".repeat(20_000)}!` }), { text: "Ok." }],
    tools: (backend) => [functionTool(backend, "act", { parameters_schema: schema })],
  });
  expect(statuses(await chat.say("Go."))).toEqual(["invalid"]);
});
