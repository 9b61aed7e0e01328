import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { openBrowser } from "../support/browser.ts";
import { functionTool } from "../support/gateway.ts";
import { gate } from "../support/http-server.ts";
import { logOf, openTab, PATIENCE, say, startDesk, startNetwork, startSite } from "./harness.ts";

const call = (name, args = {}) => ({ toolCall: { name, arguments: args } });
const tools = (backend) => [functionTool(backend, "pay", { requires_confirmation: true, read_back: "Shall I pay?" })];

/** The code blocks under a heading of docs/web.md. */
function documented(heading, gateway) {
  const [section] = readFileSync("docs/web.md", "utf8").split(`\n## ${heading}\n`)[1].split("\n## ");
  return [...section.matchAll(/```\w+\n(.*?)```/gs)].map(([, code]) =>
    code.replaceAll("https://gateway.example", gateway.url).replaceAll("parcels", "desk"),
  );
}

test("a reload keeps the history, a held confirmation and an undelivered Yes, for this tab alone", async () => {
  const { gateway, backend } = await startDesk({
    script: [call("pay"), { text: "**Paid.**" }],
    tools,
    settings: { first_message: "Hello." },
  });
  const network = await startNetwork(gateway);
  const [tab, other] = [await openTab(), await openTab()];
  await tab.goto(`${network.url}/p/desk?utm_source=mail`);
  await say(tab, "Pay it.");
  const asked = "Assistant: Hello.You: Pay it.pay · needs your OKAssistant: Shall I pay?YesNo";
  await logOf(tab).toBe(asked);
  await tab.reload();
  await logOf(tab).toBe(asked);
  await other.goto(tab.url());
  await other.getByRole("button", { name: "Start a call" }).waitFor();

  network.swallow("up");
  await tab.getByRole("button", { name: "Yes" }).click();
  await tab.goto("about:blank");
  network.cut();
  network.restore();
  await tab.goto(`${network.url}/p/desk/`);
  await logOf(tab).toMatch(/pay · done.*Shall I pay\?You: YesAssistant: Paid\.$/);
  expect(backend.requests).toHaveLength(1);
  expect(await gateway.call("GET", "/api/v1/sessions")).toHaveLength(1);
  expect(await tab.evaluate(() => JSON.stringify([sessionStorage, localStorage]))).not.toMatch(/Pay it|Paid/);
});

test("a chat that was ended or erased does not come back", async () => {
  const { page, gateway, lastRecord } = await startDesk({ script: () => ({ text: "Noted." }) });
  const tab = await openTab();
  await tab.goto(page);
  for (const [method, route] of [["POST", "/end"], ["DELETE", ""], []]) {
    await say(tab, "My secret.");
    await logOf(tab).toBe("You: My secret.Assistant: Noted.");
    if (!method) await tab.getByRole("button", { name: "End", exact: true }).click();
    await tab.goto("about:blank");
    if (method) await gateway.call(method, `/api/v1/sessions/${(await lastRecord()).id}${route}`);
    await tab.goBack();

    await tab.getByRole("button", { name: "Start a call" }).waitFor();
    expect(await tab.locator("main").textContent()).not.toContain("secret");
    expect(await tab.evaluate(() => sessionStorage.length)).toBe(0);
  }
});

test("the widget follows the visitor to the next page, with the answer that came meanwhile", async () => {
  const mayAnswer = gate();
  const { gateway, lastRecord } = await startDesk({
    script: (_, index) => (index === 0 ? call("highlight") : mayAnswer.opened.then(() => ({ text: "Aisle four." }))),
    settings: { browser_tools: ["highlight"] },
  });
  const [tag] = documented("The widget", gateway);
  const count = "() => { sessionStorage.runs = Number(sessionStorage.runs ?? 0) + 1 }";
  const site = await startSite(`${tag}<script>Callwright.widget.client.registerTool("highlight", ${count})</script>`);
  const tab = await openTab();
  await tab.goto(site);
  await tab.getByRole("button", { name: "Talk to Front desk" }).dblclick();
  await say(tab, "Teapots?");
  await logOf(tab).toContain("highlight · done");
  await tab.goto("about:blank");
  mayAnswer.open();
  await expect.poll(async () => (await lastRecord()).transcript.at(-1).text, PATIENCE).toBe("Aisle four.");
  await tab.goto(`${site}/teapots`);

  await logOf(tab).toBe("You: Teapots?highlight · doneAssistant: Aisle four.");
  expect(await tab.evaluate(() => [sessionStorage.runs, document.activeElement.localName])).toEqual(["1", "body"]);
});

test.each(["", " defer"])("the documented widget's tool works under the documented tag%s", async (attribute) => {
  const { gateway, llm } = await startDesk({
    script: [call("getCartTotal"), { text: "Done." }],
    settings: { browser_tools: ["getCartTotal"] },
  });
  const [tag, code] = documented("The widget", gateway);
  const tab = await openTab();
  await tab.goto(
    await startSite(`${tag.replace("></", `${attribute}></`)}<script>const cart = { total: 42 };${code}</script>`),
  );
  await tab.getByRole("button", { name: "Talk to Front desk" }).click();
  await say(tab, "My total?");

  await logOf(tab).toContain("Done.");
  expect(llm.lastToolResult()).toBe('{"total":42}');
});

test("the documented SDK snippet runs, and a double click on it throws nothing", async () => {
  const { gateway } = await startDesk();
  const tab = await openTab();
  await tab.goto(await startSite(documented("The Web SDK", gateway)[0]));
  const alerts = [];
  tab.on("dialog", (alert) => alerts.push(alert.message()) && alert.dismiss());
  await tab.evaluate(() => [1, 2].map(() => document.querySelector("button").click()));

  await expect.poll(() => alerts, PATIENCE).toEqual([expect.stringContaining("may not use the microphone")]);
});

test("visitors who have left give up their places to a new one from their address", async () => {
  const { page, gateway } = await startDesk();
  const visit = () => fetch(`${page}/sessions`, { method: "POST" });
  const chats = [];
  while (chats.length < 5)
    chats.push(await openBrowser(`${(await (await visit()).json()).data.socket_url}&mode=text&seen=0&keep=true`));
  expect((await visit()).status).toBe(429);
  chats[0].socket.close(1001);
  await chats[0].closed;
  const statuses = async () => (await gateway.call("GET", "/api/v1/sessions")).map(({ status }) => status);
  expect(await statuses()).not.toContain("ended");

  await expect.poll(async () => (await visit()).status, { interval: 500, timeout: 30_000 }).toBe(201);
  expect((await statuses()).filter((status) => status === "ended")).toHaveLength(1);
});

test("a tab whose chat has moved to its duplicate does not call the open question cancelled", async () => {
  const { page } = await startDesk({ script: [call("pay"), { text: "Paid." }], tools });
  const tab = await openTab();
  await tab.goto(page);
  await say(tab, "Pay it.");
  await logOf(tab).toContain("YesNo");

  const [duplicate] = await Promise.all([tab.waitForEvent("popup"), tab.evaluate(() => void open(location.href))]);
  await duplicate.getByRole("button", { name: "Yes" }).click();

  await logOf(duplicate).toContain("pay · done");
  await logOf(tab).toBe("You: Pay it.Assistant: Shall I pay?The conversation goes on in another window.");
});
