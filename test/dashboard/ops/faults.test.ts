import { expect, test } from "vitest";
import { startConnectors, toolOf } from "../../connectors/scene.ts";
import { openDashboard, startWorld } from "../harness.ts";

const SECRET = "correct-horse-battery";

/** All that can be read on the page, in text or in a control that does not mask it. */
const legible = (tab) =>
  tab.evaluate(() =>
    [...document.querySelectorAll("input:not([type=password]), textarea")]
      .map(({ value }) => value)
      .concat(document.body.textContent, JSON.stringify(sessionStorage))
      .join("\n"),
  );

test("no secret shows in a form that is opened again, or whose kind is switched", async () => {
  const { gateway } = await startWorld();
  const { tab, visit, press, sees, dialog } = await openDashboard(gateway);
  const typeAndReopen = async (label, reopen) => {
    await dialog.field(label).fill(SECRET);
    expect(await legible(tab), label).not.toContain(SECRET);
    await tab.keyboard.press("Escape");
    await reopen();
    expect(await dialog.field(label).inputValue()).toBe(SECRET);
    expect(await legible(tab), label).not.toContain(SECRET);
  };

  await visit("/credentials");
  const open = () => press("New credential");
  await open();
  await typeAndReopen("Value", open);
  for (const [kind, label] of [
    ["OAuth 2", "Client secret"],
    ["User and password", "Password"],
  ]) {
    await dialog.press(kind);
    expect(await legible(tab)).not.toContain(SECRET);
    await typeAndReopen(label, open);
  }
  await dialog.field("Name").fill("depot");
  await dialog.field("Username").fill("ops");
  await dialog.press("Create");
  await sees("{{secret.depot}}");
  await press("Change depot");
  await dialog.press("User and password");
  await typeAndReopen("Password", () => press("Change depot"));
  await dialog.press("Cancel");

  await visit("/webhooks");
  await press("New webhook");
  await dialog.press("Add to Headers");
  await dialog.field("Headers: name 1").fill("Authorization");
  await typeAndReopen("Headers: value 1", () => press("New webhook"));
  await dialog.press("Cancel");

  await visit("/integrations");
  const connect = () => tab.getByRole("button", { name: /^Slack/ }).click();
  await connect();
  await typeAndReopen("Bot token", connect);
  await dialog.press("Cancel");
});

test("a webhook says that it is failing, and why, until a delivery arrives", async () => {
  let status = 500;
  const { gateway, backend } = await startWorld({ answer: () => ({ status, json: {} }) });
  const agent = await gateway.parseAgentDocument({ name: "Desk", system_prompt: "Help." });
  const { tab, visit, press, sees, dialog } = await openDashboard(gateway);
  await visit("/webhooks");
  await press("New webhook");
  await dialog.field("Target URL").fill(`${backend.url}/events?api_key=${SECRET}`);
  await dialog.field("Conversation started").uncheck();
  await dialog.press("Create");
  await dialog.sees("whsec_");
  await dialog.press("Done");
  await sees("Nothing sent yet");
  expect(await legible(tab)).not.toMatch(/correct-horse|secret\./);

  await (await gateway.startSession(agent.id)).end();
  await sees("Failing");
  expect(backend.requests.map(({ body }) => body.type)).not.toContain("call.started");
  await tab.getByRole("link", { name: "/events" }).click();
  await sees(/in a row failed.*500/);
  status = 200;
  await tab.getByRole("button", { name: "Send again" }).first().click();
  await sees("Delivering");
  const [hook] = await gateway.call("GET", "/api/v1/hooks");
  expect((await gateway.request("PATCH", `/api/v1/hooks/${hook.id}`, hook)).body.findings).toBeUndefined();

  // The secret is masked in the form, outlasts an edit around it, and is replaced by typing over it.
  const editUrl = async (edit, path) => {
    await tab.getByRole("button", { name: /^Edit/ }).click();
    expect(await dialog.field("Target URL").inputValue()).toMatch(/api_key=••••$/);
    await edit(dialog.field("Target URL"));
    await dialog.press("Save");
    await tab.getByRole("dialog").waitFor({ state: "detached" });
    await (await gateway.startSession(agent.id)).end();
    await expect.poll(() => backend.requests.map(({ url }) => url)).toContain(path);
  };
  await editUrl((url) => url.fill(`${backend.url}/moved?api_key=••••`), `/moved?api_key=${SECRET}`);
  await editUrl(async (url) => {
    for (const key of ["End", "Backspace"]) await url.press(key);
    await url.pressSequentially("another-long-key");
  }, "/moved?api_key=another-long-key");
  await visit("/audit-log");
  await sees("api_key=••••");
});

test("an integration that fails its test says so, with the whole error, until it passes", async () => {
  const { gateway, vendors, connect } = await startConnectors();
  await connect("hubspot");
  const { tab, visit, press, sees } = await openDashboard(gateway);
  await tab.setViewportSize({ width: 390, height: 800 });
  await visit("/integrations");
  await press("Test");
  await sees("Working");

  const message = `${"This app has not been granted all that it needs. ".repeat(3)}Add the scope for contacts.`;
  vendors.intercept = () => ({ status: 403, json: { message } });
  await press("Test");
  await sees("Failing");
  expect(await tab.getByRole("table").innerText()).not.toContain("Working");
  expect(await tab.getByText(message).evaluate((text) => text.scrollWidth <= text.clientWidth)).toBe(true);

  vendors.intercept = undefined;
  await press("Test");
  await sees("Working");
  expect(await tab.getByText(message).count()).toBe(0);
});

test("what a published agent uses is kept, and the question leads to that agent", async () => {
  const { gateway, connect, data, v1, vendors } = await startConnectors({ allow: ({ url }) => [url] });
  const base = await data("POST", "/knowledge-bases", { name: "Handbook", embedding: { provider: "none" } });
  await gateway.addCredential("shop", SECRET);
  await connect("hubspot");
  const tools = [
    { type: "knowledge_base", config: { knowledge_base_ids: ["Handbook"] } },
    { type: "api_request", config: { url: vendors.url, headers: { "x-key": "{{secret.shop}}" } } },
    { config: { connection_id: "hubspot", capability: "crm.create_lead" } },
  ].map((tool, index) => toolOf({ ...tool, name: `Tool ${index}`, key: `tool_${index}` }));
  const { id } = await gateway.parseAgentDocument({ name: "Front desk", system_prompt: "Help.", tools });
  // The draft no longer needs them, and callers still do.
  await data("PATCH", `/assistants/${id}`, { tools: [] });
  const { tab, visit, press, sees, dialog } = await openDashboard(gateway);

  for (const [route, name] of [
    ["/credentials", "shop"],
    ["/integrations", "hubspot"],
    [`/knowledge/${base.id}`, "Handbook"],
  ]) {
    await visit(route);
    await press(`Delete ${name}`);
    await dialog.sees("is in use");
    expect(await tab.getByRole("dialog").getByRole("button", { name: "Delete" }).count()).toBe(0);
    await dialog.follow("Front desk");
    await tab.getByRole("heading", { name: "Front desk" }).waitFor();
  }
  const refusal = await v1("DELETE", "/knowledge-bases/Handbook");
  expect([refusal.status, refusal.body.error.message]).toEqual([409, expect.stringContaining("Front desk")]);
  expect((await v1("PATCH", "/knowledge-bases/Handbook", { name: "Rules" })).status).toBe(409);

  await data("POST", `/assistants/${id}/publish`);
  for (const tool of await data("GET", "/tools")) await data("DELETE", `/tools/${tool.id}`);
  await visit(`/knowledge/${base.id}`);
  const file = { name: "price_list.pdf", mimeType: "application/pdf", buffer: Buffer.from("Not a PDF") };
  await tab.locator("input[type=file]").setInputFiles(file);
  await sees(/^\s*The document "price_list.pdf" is not valid/);
  await press("Delete Handbook");
  await dialog.press("Delete");
  await sees("No knowledge bases yet");
});
