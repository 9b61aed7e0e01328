import { expect, test } from "vitest";
import { folderWith, serveCli, TAXI } from "../support/cli.ts";
import { functionTool } from "../support/gateway.ts";
import { startScriptedLlm } from "../support/scripted-llm.ts";
import { logOf, openTab, PATIENCE, say, startDesk, startSite } from "./harness.ts";

const MARKUP = `"></title></script><img src=x onerror="alert(1)"><b>bold</b>`;
const call = (name, args = {}) => ({ toolCall: { name, arguments: args } });

const widgetTag = (gateway, slug = "desk") =>
  `<script src="${gateway.url}/web/widget.js" data-page="${slug}"></script>`;

test("serve prints the example's page, and a cab can be booked there", async () => {
  const llm = await startScriptedLlm([
    call("set_trip", { pickup: "the station", destination: "the airport" }),
    call("quote_fare"),
    call("book_ride"),
  ]);
  const { output } = await serveCli([TAXI], { env: llm.env, cwd: folderWith({}) });
  await expect.poll(() => output.stdout).toMatch(/\/p\/taxi\n/);
  const tab = await openTab();
  await tab.goto(/http\S+\/p\/taxi/.exec(output.stdout)[0]);
  await say(tab, "Book me a cab from the station to the airport.");
  await tab.getByRole("button", { name: "Yes" }).click();

  await logOf(tab).toMatch(/How can I help.*Book me a cab.*quote fare · done.*book ride · done.*\$27\.40.*Yes.*Cab 7/);
});

test("the page works by keyboard, loads nothing from elsewhere, and shows markup as text", async () => {
  const public_page = { slug: "desk", title: MARKUP, description: MARKUP };
  const { page, gateway } = await startDesk({ script: [{ text: MARKUP }], settings: { public_page } });
  const tab = await openTab({ viewport: { width: 360, height: 640 } });
  const origins = new Set();
  tab.on("request", (request) => origins.add(new URL(request.url()).origin));
  await tab.goto(`${page}/?utm_source=mail`);
  for (const key of ["Tab", "Tab", "Tab"]) await tab.keyboard.press(key);
  await tab.keyboard.type(`${MARKUP}\n`);

  await logOf(tab).toBe(`You: ${MARKUP}Assistant: ${MARKUP}`);
  expect(await tab.title()).toBe(MARKUP);
  expect(await tab.locator("img, b").count()).toBe(0);
  expect(await tab.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  expect([...origins]).toEqual([gateway.url]);
});

test("a refused microphone is explained, and typing still works", async () => {
  const { page } = await startDesk({ script: [{ text: "Hello." }] });
  const tab = await openTab();
  await tab.goto(page);
  await tab.getByRole("button", { name: "Start a call" }).click();

  expect(await tab.getByRole("alert").textContent()).toMatch(/may not use the microphone/);
  await say(tab, "Hi");
  await logOf(tab).toContain("Hello.");
  expect(await tab.getByRole("alert").count()).toBe(0);
});

test("an agent whose speech has no key is typed to, and neither its page nor its widget offers a call", async () => {
  const settings = { voice: { provider: "deepgram" }, transcriber: { provider: "deepgram" } };
  const { gateway, page } = await startDesk({ script: () => ({ text: "Hello." }), settings });
  const tab = await openTab();
  const site = await startSite(`<script src="${gateway.url}/web/widget.js" data-page="desk"></script>`);
  for (const url of [page, site]) {
    await tab.goto(url);
    if (url === site) await tab.getByRole("button", { name: "Talk to Front desk" }).click();
    await tab.getByRole("textbox").waitFor();
    expect(await tab.getByRole("button", { name: /Start a call|Talk instead/ }).count()).toBe(0);
    await say(tab, "Hi");
    await logOf(tab).toContain("Hello.");
  }
});

test("a busy page says so, and keeps what was typed", async () => {
  const { page } = await startDesk({ settings: { public_page: { slug: "desk", max_sessions: 1 } } });
  const tab = await openTab();
  await tab.goto(page);
  await fetch(`${page}/sessions`, { method: "POST" });
  await say(tab, "Anyone there?");

  expect(await tab.getByRole("alert").textContent()).toContain("All lines are busy.");
  expect(await tab.getByRole("textbox").inputValue()).toBe("Anyone there?");
});

test("a No refuses a gated call, and a visitor who leaves and stays away has ended the session", async () => {
  const { page, backend, lastRecord } = await startDesk({
    script: [call("pay"), { text: "Cancelled." }],
    settings: { call_handling: { reconnect_grace_ms: 1000 } },
    tools: (backend) => [functionTool(backend, "pay", { requires_confirmation: true, read_back: "Shall I pay?" })],
  });
  const tab = await openTab();
  await tab.goto(page);
  await say(tab, "Pay it.");
  await tab.getByRole("button", { name: "No" }).click();
  await logOf(tab).toContain("pay · not done");
  await tab.goto("about:blank");

  expect(backend.requests).toEqual([]);
  await expect.poll(lastRecord, PATIENCE).toMatchObject({ end_reason: "caller_ended" });
});

test("the widget runs on a site with a strict policy, and uses that site's tools", async () => {
  const { gateway, llm } = await startDesk({
    script: [call("readHeading"), { text: "You are looking at teapots." }],
    settings: { browser_tools: ["readHeading"] },
  });
  const policy = `default-src 'none'; script-src ${gateway.url}; connect-src ${gateway.url} ${gateway.url.replace("http", "ws")}`;
  const tab = await openTab();
  await tab.goto(await startSite(`${widgetTag(gateway)}<h1>Teapots</h1>`, { "content-security-policy": policy }));
  await tab.evaluate(() =>
    Callwright.widget.client.registerTool("readHeading", () => document.querySelector("h1").textContent),
  );
  const launcher = tab.getByRole("button", { name: "Talk to Front desk" });
  await launcher.press("Enter");
  expect(await gateway.call("GET", "/api/v1/sessions")).toEqual([]);
  await tab.keyboard.type("What is this page?\n");

  await logOf(tab).toContain("You are looking at teapots.");
  expect(llm.lastToolResult()).toContain("Teapots");
  await tab.keyboard.press("Escape");
  expect(await tab.getByRole("dialog").count()).toBe(0);
  await tab.keyboard.press("Enter");
  await logOf(tab).toContain("teapots");
});

test.each([
  ["desk", /public_page\.origins/],
  ["absent", /No assistant is published/],
])("the widget for %s stays hidden, and tells the developer why", async (slug, reason) => {
  const { gateway } = await startDesk({
    settings: { public_page: { slug: "desk", origins: ["https://shop.example"] } },
  });
  const tab = await openTab();
  const complaint = tab.waitForEvent("console", (line) => line.text().includes("widget is not shown"));
  await tab.goto(await startSite(widgetTag(gateway, slug)));

  expect((await complaint).text()).toMatch(reason);
  expect(await tab.getByRole("button").count()).toBe(0);
});
