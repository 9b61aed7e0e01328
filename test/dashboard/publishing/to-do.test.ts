import { expect, test } from "vitest";
import { functionTool, startGateway } from "../../support/gateway.ts";
import { openDashboard, startWorld } from "../harness.ts";

const API_TERMS = /\/api\/v1|\w\[\d+\]|[\da-f]{8}-[\da-f]{4}-|assistant/;

test("an import's report stays on the agent, and leads to the field that it asks for", async () => {
  const { gateway, backend } = await startWorld();
  const { tab, press, sees, dialog, expectAccessible } = await openDashboard(gateway);
  await press("Import");
  await dialog.field("Agent file").fill("name: [");
  await dialog.press("Import and publish");
  await dialog.sees("cannot be read");
  const lookUp = { id: "tool-1", type: "function", function: { name: "look_up", description: "Looks up an order." } };
  const file = {
    name: "Moved in",
    backgroundSound: "office",
    server: { url: backend.url },
    isServerUrlSecretSet: true,
    model: {
      provider: "openai",
      model: "gpt-4o",
      messages: [{ role: "system", content: "Help." }],
      toolIds: ["tool-1"],
    },
  };
  await dialog.field("Agent file").fill(JSON.stringify(file));
  await dialog.press("Add the export of its tools, members or LLM");
  await dialog.field("Further file 1").fill(JSON.stringify([lookUp]));
  await dialog.press("Import and publish");
  await sees("For you to supply: 1");
  await tab.reload();
  await sees("Read as vapi");
  await expectAccessible("the to-do list");
  await press("Tick off Background sound");
  await tab.getByText("Background sound").waitFor({ state: "detached" });

  await tab.getByRole("region", { name: "For you to supply" }).getByRole("link", { name: "Fix" }).click();
  await tab.locator('[data-path="server.secret"] :focus').waitFor();
  await tab.keyboard.type("shared-with-the-backend");
  await press("Publish");
  await dialog.sees("(a secret)");
  await dialog.press("Publish");
  await sees("Published v2");
  expect(await tab.getByText("For you to supply").count()).toBe(0);

  const [agent] = await gateway.call("GET", "/api/v1/assistants");
  expect(JSON.stringify(agent)).not.toContain("shared-with-the-backend");
  await gateway.call("POST", `/api/v1/assistants/${agent.id}/test-tool`, { name: "look_up", version: "published" });
  expect(backend.requests.at(-1).headers["x-vapi-secret"]).toBe("shared-with-the-backend");
});

test("what would fail for callers is set apart, on the agent and before it is published", async () => {
  const { gateway: first, backend, llm } = await startWorld({ env: { CALLWRIGHT_CREDENTIAL_SHOP: "shop-token-0123" } });
  const config = { headers: { authorization: "Bearer {{secret.shop}}" } };
  const tool = await first.call("POST", "/api/v1/tools", functionTool(backend, "stock", { config }));
  await first.stop();
  const gateway = await startGateway({ env: llm.env, allow: [backend.url], dataDir: first.dataDir });
  const { id } = await gateway.call("POST", "/api/v1/assistants", {
    name: "Shop",
    tools: [{ tool_id: tool.id }],
    required_variables: ["plan"],
    public_page: { slug: "shop" },
  });
  const { tab, visit, press, dialog } = await openDashboard(gateway);
  await visit(`/agents/${id}`);
  const faults = tab.getByRole("region", { name: "Must be fixed" });
  await faults.getByText('The credential "shop" is not set. Add it under Credentials.').waitFor();
  await faults.getByText("The public page cannot supply plan").waitFor();
  expect(await faults.innerText()).not.toMatch(API_TERMS);

  await press("Publish");
  await dialog.sees("These will fail for callers");
  await tab.getByRole("dialog").getByRole("button", { name: "Publish anyway" }).waitFor();
  await tab.getByRole("dialog").getByRole("link", { name: "Fix Tools › stock" }).click();
  await tab.locator('[data-path^="tools[0].config.headers"] :focus').waitFor();
});

test("a Retell flow's list names its nodes, and each Fix leads to where it is mended", async () => {
  const { gateway, backend, llm } = await startWorld({ model: { provider: "groq" } });
  const instruction = { type: "prompt", text: "Ask for the date of birth." };
  const { id } = await gateway.parseAgentDocument({
    agent_name: "Screening",
    voice_id: "11labs-Adrian",
    response_engine: { type: "conversation-flow", conversation_flow_id: "flow" },
    conversationFlow: {
      global_prompt: "You screen patients for {{clinic}}.",
      start_node_id: "one",
      model_choice: { type: "cascading", model: "gpt-4.1" },
      knowledge_base_ids: ["base"],
      tools: [{ tool_id: "t", type: "custom", name: "find", description: "Finds the patient.", url: backend.url }],
      nodes: [{ id: "one", name: "Welcome", type: "conversation", instruction, model_choice: { model: "gpt-4o" } }],
    },
  });
  const { tab, visit, tester, say } = await openDashboard(gateway);
  const fix = async (words) => {
    await visit(`/agents/${id}`);
    await tab.getByRole("listitem").filter({ hasText: words }).getByRole("link", { name: "Fix" }).click();
  };
  await visit(`/agents/${id}`);
  const list = tab.locator(".to-do");
  await list.getByText("Nodes › Welcome").waitFor();
  await list.getByText("No provider is named").waitFor();
  expect(await list.innerText()).not.toMatch(/No\. \d|model\.provider|\(function\)|query tool|session/);
  expect(await list.getByRole("region", { name: "Must be fixed" }).getByText("Fallbacks").count()).toBe(0);

  for (const [words, path] of [
    ["knowledge base's documents", "knowledge"],
    ["No provider is named", "model.provider"],
    ["Only Retell has the voice", "voice.provider"],
    ["Nothing here sets", "variables"],
  ]) {
    await fix(words);
    await tab.locator(`[data-path="${path}"] :focus`).waitFor();
  }
  await fix("No step offers");
  await tab.getByRole("application", { name: "Canvas" }).waitFor();

  await tester.field("Clinic").fill("Northside");
  await tester.press("Start by text");
  await say("Hello");
  await tester.sees("Heard: Hello");
  expect(llm.requests.at(-1).messages[0].content).toContain("patients for Northside");
});
