import { expect, test } from "vitest";
import { calling } from "../phone/scene.ts";
import { startScene } from "../support/gateway.ts";
import { elevenLabsAgent, elevenLabsWebhook, elevenLabsProperty as property } from "./exports.ts";

const ref = property({ description: "The order's reference." });
const apiShape = {
  path_params_schema: { ref },
  query_params_schema: { properties: { session: property({ dynamic_variable: "system__conversation_id" }) } },
  request_body_schema: {
    type: "object",
    required: ["day"],
    properties: {
      day: property({ description: "The new day." }),
      by: {
        type: "object",
        properties: {
          name: property({ dynamic_variable: "customer" }),
          rank: property({ type: "integer", constant_value: "2" }),
        },
      },
      legacy: property({ is_omitted: true }),
    },
  },
  request_headers: { "X-Api-Key": { secret_id: "sec-41" }, "X-Customer": { variable_name: "customer" } },
};
const listed = (properties) =>
  Object.entries(properties).map(([id, fields]) => ({
    id,
    ...fields,
    ...(fields.properties && { properties: listed(fields.properties) }),
  }));
const editorShape = {
  path_params_schema: listed(apiShape.path_params_schema),
  query_params_schema: listed(apiShape.query_params_schema.properties),
  request_body_schema: {
    id: "body",
    type: "object",
    required: false,
    properties: listed(apiShape.request_body_schema.properties),
  },
  request_headers: [
    { type: "secret", name: "X-Api-Key", secret_id: "sec-41" },
    { type: "dynamic_variable", name: "X-Customer", variable_name: "customer" },
  ],
};

test.each([
  ["the API", apiShape],
  ["the dashboard's editor", editorShape],
])("a webhook tool as %s writes it sends the bare arguments, and the model sees only its own", async (_, shape) => {
  const assignments = [{ source: "response", dynamic_variable: "slot", value_path: "slots.0.id" }];
  const tool = (url) =>
    elevenLabsWebhook("move_order", { url: `${url}/orders/{ref}`, method: "POST", ...shape }, { assignments });
  const { chat, backend, llm, assistant } = await startScene({
    agent: ({ url }) => elevenLabsAgent({ tools: [tool(url)], tool_ids: ["tool_1"] }),
    env: { CALLWRIGHT_CREDENTIAL_SEC_41: "orders-key-9921" },
    script: [calling("move_order", { ref: "A 7", day: "Friday", by: { name: "forged" } }), { text: "Moved." }],
    answer: () => ({ json: { slots: [{ id: "s9" }] } }),
  });

  await chat.say("Move it.");

  expect([assistant.dialect, chat.greeting, assistant.report.to_supply]).toEqual(["elevenlabs", "Hello there.", []]);
  expect(Object.keys(llm.requests[0].tools[0].function.parameters.properties)).toEqual(["ref", "day"]);
  expect(backend.requests[0]).toMatchObject({
    path: "/orders/A%207",
    query: { session: chat.id },
    headers: { "x-api-key": "orders-key-9921", "x-customer": "there" },
  });
  expect(backend.requests[0].body).toEqual({ day: "Friday", by: { name: "there", rank: 2 } });
  expect((await chat.record()).variables.slot).toBe("s9");
});

test("allowed values are enforced, and a sanitised value is kept from the model and the record", async () => {
  const query_params_schema = { properties: { ref: { ...ref, allowed_values: { dynamic_variable: "orders" } } } };
  const assignments = [{ dynamic_variable: "code", value_path: "code", sanitize: true }];
  const { chat, llm } = await startScene({
    agent: ({ url }) =>
      elevenLabsAgent({ tools: [elevenLabsWebhook("locker", { url, query_params_schema }, { assignments })] }),
    session: { variables: { orders: ["A7"] } },
    script: [calling("locker", { ref: "B1" }), calling("locker", { ref: "A7" }), { text: "Sent." }],
    answer: () => ({ json: { code: "locker-55213" } }),
  });

  const turn = await chat.say("My code, please.");

  expect(turn.tool_calls.map(({ status }) => status)).toEqual(["rejected", "succeeded"]);
  expect(JSON.stringify([llm.requests, await chat.record()])).not.toContain("locker-55213");
});

test.each([
  [200, "Tell them where it is."],
  [500, "Apologise."],
])("a workflow runs a stored tool from a second export, and branches on HTTP %i", async (status, prompt) => {
  const agentNode = (additional_prompt) => ({
    type: "override_agent",
    label: "",
    additional_prompt,
    additional_tool_ids: [],
  });
  const to = (source, target, forward_condition) => ({ source, target, forward_condition });
  const workflow = {
    nodes: {
      start_node: { type: "start" },
      ask: agentNode("Ask for the order."),
      look: { type: "tool", tools: [{ tool_id: "tool_7" }] },
      tell: agentNode("Tell them where it is."),
      sorry: agentNode("Apologise."),
    },
    edges: {
      a: to("start_node", "ask", { type: "unconditional" }),
      b: to("ask", "look", { type: "llm", condition: "They gave a reference." }),
      c: to("look", "tell", { type: "result", successful: true }),
      d: to("look", "sorry", { type: "result", successful: false }),
    },
  };
  const { chat, llm } = await startScene({
    agent: ({ url }) => [
      elevenLabsAgent({}, { workflow }),
      { tools: [{ id: "tool_7", tool_config: elevenLabsWebhook("track", { url }) }] },
    ],
    script: [calling("next_step", { step: "look" }), calling("track"), { text: "Well." }],
    answer: () => ({ status, json: {} }),
  });

  await chat.say("Where is A7?");

  expect(llm.requests[0].messages[0].content).toContain("Ask for the order.");
  expect(llm.requests[2].messages[0].content).toContain(prompt);
});
