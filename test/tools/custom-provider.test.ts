import { expect, test } from "vitest";
import { objectSchema, startScene } from "../support/gateway.ts";

const MEMORY = { type: "memory_20250818", name: "memory" };
const STRICT = {
  type: "function",
  function: { name: "memory", strict: true, parameters: objectSchema({ command: "string" }) },
};
const tool = (backend, definition) => ({
  name: "memory",
  description: "Keeps notes.",
  type: "custom_provider",
  config: { url: `${backend.url}/memory`, definition },
});
const script = [{ toolCall: { name: "memory", arguments: { command: "view" } } }, { text: "Ok." }];

test.each([
  ["anthropic", MEMORY, { ...MEMORY, cache_control: { type: "ephemeral" } }],
  ["openai", STRICT, STRICT],
  [
    "openai",
    MEMORY,
    { type: "function", function: expect.objectContaining({ name: "memory", description: "Keeps notes." }) },
  ],
])("%s is sent %j in a form that it takes, and the call goes to config.url", async (provider, definition, sent) => {
  const { chat, llm, backend } = await startScene({
    provider,
    script,
    tools: (backend) => [tool(backend, definition)],
  });

  await chat.say("Look.");

  expect(llm.requests[0].tools).toEqual([sent]);
  expect(backend.requests[0].body).toEqual({ name: "memory", arguments: { command: "view" } });
  expect(llm.lastToolResult()).toBe('{"ok":true}');
});

test("a definition under another name than the tool's is refused", async () => {
  const { gateway, backend } = await startScene();
  const reply = await gateway.request("POST", "/api/v1/tools", tool(backend, { ...MEMORY, name: "notes" }));
  expect(reply.body.error.message).toMatch(/will call it "notes"/);
});
