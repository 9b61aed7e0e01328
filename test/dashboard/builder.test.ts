import { expect, test } from "vitest";
import { serveCli, TAXI } from "../support/cli.ts";
import { temporaryDirectory } from "../support/gateway.ts";
import { startScriptedLlm } from "../support/scripted-llm.ts";
import { openTab } from "../web/harness.ts";
import { importDesk, MCP_TOKEN, openDashboard, startWorld } from "./harness.ts";

const SHOP_KEY = "sk_live_0123456789abcdef";

test("from an empty gateway to a published agent, a confirmed call and its waterfall", async () => {
  const { gateway, backend, mcp } = await startWorld({ answer: () => ({ json: { state: "shipped" } }) });
  const { tab, press, follow, field, sees, dialog, tester, openTab, say } = await openDashboard(gateway);
  const addTool = async (source) => {
    await press("Add tool");
    await tab.getByRole("button", { name: source }).click();
  };

  await press("New agent");
  await dialog.field("Name").fill("Shop");
  await dialog.press("Create");
  await field("First message").fill("Shop, hello.");
  await openTab("Settings");
  await field("Send caller identity to tools").check();
  await field("Label of the identifier").fill("Account number");

  await openTab("Tools");
  await addTool("Import from curl");
  await dialog.field("curl command").fill(`curl ${backend.url}/orders/{id} -H 'X-Api-Key: ${SHOP_KEY}'`);
  await dialog.field("Name").fill("Find order");
  await dialog.field("Description").fill("Finds an order.");
  await dialog.press("Add the tool");
  await addTool("Connect MCP server");
  await dialog.field("Server URL").fill(mcp.url);
  await dialog.field("Token").fill(MCP_TOKEN);
  await dialog.field("Ask the caller first").selectOption("writes");
  await dialog.press("Verify");
  await tab.getByRole("checkbox", { name: "reserve" }).check();
  await dialog.press("Add 1 tool");
  await sees("Asks first");
  await press("Publish");
  await tab.getByRole("dialog").getByRole("button", { name: "Publish" }).click();
  await sees("Published v1");
  await tab.getByRole("button", { name: "Run reserve" }).waitFor();

  await tester.field("Account number").fill("acct_17");
  await press("Start by text");
  await tester.sees("Shop, hello.");
  await say('find_order {"id": "A17"}');
  await tester.sees(/Heard.*shipped/);
  await say('reserve {"item": "bell"}');
  await tester.sees("Awaiting confirmation");
  await tester.sees(/^Heard(?!.*shipped)/);
  const reservations = () => mcp.requests.filter(({ method }) => method === "tools/call");
  expect(reservations()).toEqual([]);
  await say("Yes");
  await tester.sees("Heard: Reserved");
  expect(backend.requests).toMatchObject([{ path: "/orders/A17", headers: { "x-api-key": SHOP_KEY } }]);
  expect(reservations()).toMatchObject([
    { params: { arguments: { item: "bell", caller: { identifier: "acct_17" } } } },
  ]);

  await press("End");
  await follow("View record");
  const waterfalls = tab.getByRole("figure", { name: "Where the turn's time went" });
  await expect
    .poll(() => waterfalls.allInnerTexts())
    .toEqual([
      // Which gaps are long enough to be drawn as the model's depends on the machine.
      expect.stringMatching(/Answered in.*find_order/s),
      expect.not.stringContaining("reserve"),
      expect.stringMatching(/reserve/),
    ]);
  await tab.locator("summary", { hasText: "find_order" }).click();
  await sees("x-api-key: [redacted]");
  expect(await tab.content()).not.toContain(SHOP_KEY);
});

test("the link that npm start prints signs in once, and one click starts a conversation", async () => {
  const llm = await startScriptedLlm([]);
  const { output } = await serveCli(["--chat", TAXI], {
    env: {
      ...llm.env,
      CALLWRIGHT_DATA_DIR: temporaryDirectory(),
      OPENAI_API_KEY: llm.env.OPENAI_API_KEY,
      DEEPGRAM_API_KEY: "unused",
      DEEPGRAM_BASE_URL: llm.url,
    },
  });
  await expect.poll(() => output.stdout).toMatch(/Dashboard: \S+sign-in\S+ /);
  const [, link] = /Dashboard: (\S+)/.exec(output.stdout);
  const tab = await openTab();
  await tab.goto(link);
  await tab.getByRole("link", { name: "Talk to Lantern Cabs" }).click();
  await tab.getByRole("log").getByText("How can I help?").waitFor();

  await tab.getByRole("button", { name: "Sign out" }).click();
  await tab.getByLabel("API key", { exact: true }).waitFor();
  await tab.goto(link);
  expect(await tab.getByRole("alert").innerText()).toContain("This link has been used");
});

test("an edit is tried before callers get it, and its record says so", async () => {
  const world = await startWorld();
  const { gateway } = world;
  const { id } = await importDesk(world, { first_message: "Old hello." });
  const { tab, visit, press, follow, field, sees, tester } = await openDashboard(gateway);
  await visit(`/agents/${id}`);
  await field("First message").fill("New hello.");
  await press("Version 1");
  await press("Start by text");
  await tester.sees("Old hello.");
  await press("End");
  await expect.poll(() => tab.evaluate(() => document.activeElement.textContent)).toBe("Start by text");

  await press("Draft");
  await press("Start by text");
  await tester.sees("New hello.");
  await field("First message").fill("Newer hello.");
  await press("Start again");
  await tester.sees("Newer hello.");
  await press("End");
  await follow("View record");
  await sees("Draft test");
  expect(await gateway.call("POST", "/api/v1/sessions", { assistant_id: id })).toMatchObject({
    greeting: "Old hello.",
  });
});

test("every tool type has a form, and a tool can be written, run alone and pinned", async () => {
  const world = await startWorld({ answer: ({ query }) => ({ json: { asked: query } }) });
  const { gateway, backend } = world;
  const { tab, visit, press, field, sees, dialog, tester, remarkOn } = await openDashboard(gateway);
  await visit("/tools");
  await press("Add tool");
  // A click by script skips the browser's wait for each button to settle.
  const choose = async (label) => {
    await tab.locator("summary", { hasText: "More ways" }).dispatchEvent("click");
    await tab.locator(`.tile > strong:text-is("${label}")`).dispatchEvent("click");
  };
  for (const { label } of await gateway.call("GET", "/api/v1/tool-types")) {
    await choose(label);
    await tab.locator("dialog h2:text-is('Risk and confirmation')").waitFor();
    await tab.locator("dialog button:text-is('Cancel')").dispatchEvent("click");
  }

  await choose("Transfer call");
  await dialog.press("Remove");
  await dialog.press("Create");
  await expect.poll(() => tab.evaluate(() => document.activeElement.textContent)).toMatch(/^Required/);
  await dialog.press("Cancel");

  await choose("API request");
  await dialog.field("Name").fill("Count seats");
  await dialog.field("Description").fill("Counts free seats.");
  await dialog.field("Method").selectOption("GET");
  await dialog.press("Create");
  await expect.poll(() => remarkOn("URL")).toContain("Required");
  await dialog.field("URL").fill(`${backend.url}/seats`);
  await dialog.press("Add a parameter");
  const parameter = tab.getByRole("group", { name: "Parameter 1" });
  await parameter.getByLabel("Name").pressSequentially("row");
  await parameter.getByLabel("Type").selectOption("integer");
  await dialog.press("JSON");
  expect(JSON.parse(await field("JSON Schema").inputValue())).toMatchObject({
    properties: { row: { type: "integer" } },
    required: ["row"],
  });
  await tab.keyboard.press("Escape");
  await press("Add tool");
  await choose("API request");
  await dialog.press("Create");
  await tab.getByRole("dialog").waitFor({ state: "hidden" });

  await field("URL").fill(`${backend.url}/free-seats`);
  await tester.field("row").fill("7");
  await press("Run");
  await tester.sees('"row": "7"');
  expect(backend.requests).toMatchObject([{ path: "/free-seats" }]);
  await press("Publish");
  await tab.getByRole("dialog").getByRole("button", { name: "Publish" }).click();
  await sees("Published v1");

  const [tool] = await gateway.call("GET", "/api/v1/tools");
  const { id } = await importDesk(world, { tools: [{ tool_id: tool.id }] });
  await visit(`/agents/${id}/tools`);
  await tab.locator("summary", { hasText: "Counts free seats." }).click();
  await tab.getByText("In this agent only").click();
  await field("Version").selectOption("Pinned to version 1");
  await press("Save");
  await sees("Saved the draft");
  const { tools } = await gateway.call("GET", `/api/v1/assistants/${id}`);
  expect(tools).toMatchObject([{ pin_mode: "pinned", tool_version_id: tool.published_version_id }]);
});

test("a vendor's agent is imported with its report, and operations are picked from OpenAPI", async () => {
  const { gateway, backend } = await startWorld();
  const { tab, press, sees, dialog, openTab } = await openDashboard(gateway);
  await press("Import");
  await dialog.field("Agent file").fill("name: [");
  await dialog.press("Import and publish");
  await dialog.sees("cannot be read");
  const file = {
    name: "Moved in",
    firstMessage: "Hi.",
    backgroundSound: "office",
    model: { provider: "openai", model: "gpt-4o", messages: [{ role: "system", content: "Help." }] },
  };
  await dialog
    .field("Choose a file")
    .setInputFiles({ name: "agent.json", mimeType: "application/json", buffer: Buffer.from(JSON.stringify(file)) });
  await expect.poll(() => dialog.field("Agent file").inputValue()).toContain("Moved in");
  await dialog.press("Import and publish");
  await tab.getByRole("heading", { name: "Moved in" }).waitFor();

  await openTab("Tools");
  await press("Add tool");
  await tab.getByText("More ways").click();
  await tab.getByRole("button", { name: "Import from OpenAPI" }).click();
  const get = (operationId) => ({ get: { operationId, summary: `Runs ${operationId}.`, responses: {} } });
  const document = {
    openapi: "3.1.0",
    info: { title: "Books", version: "1" },
    servers: [{ url: backend.url }],
    paths: { "/books": get("listBooks"), "/loans": get("listLoans") },
  };
  await dialog.field("OpenAPI document").fill(JSON.stringify(document));
  await dialog.press("List operations");
  await tab.getByRole("checkbox", { name: "list_loans" }).check();
  await dialog.press("Add 1 tool");
  await sees("Unsaved");
  expect(await gateway.call("GET", "/api/v1/tools")).toMatchObject([{ key: "list_loans" }]);
});
