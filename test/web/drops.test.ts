import { expect, test } from "vitest";
import { openBrowser } from "../support/browser.ts";
import { functionTool } from "../support/gateway.ts";
import { gate } from "../support/http-server.ts";
import { logOf, openClient, openTab, PATIENCE, say, startDesk, startNetwork } from "./harness.ts";

const call = (name, args = {}) => ({ toolCall: { name, arguments: args } });
const gated = (backend) =>
  ["pay", "refund"].map((name) =>
    functionTool(backend, name, { requires_confirmation: true, read_back: `Shall I ${name}?` }),
  );
const typedIn = ({ transcript }) => transcript.filter(({ role }) => role === "user").map(({ text }) => text);

async function openThroughNetwork(options) {
  const desk = await startDesk({ tools: gated, ...options });
  const network = await startNetwork(desk.gateway);
  const tab = await openTab();
  await tab.goto(`${network.url}/p/desk`);
  return { ...desk, network, tab, yes: tab.getByRole("button", { name: "Yes" }) };
}

test.each([
  ["the Yes", ["up", "down"]],
  ["its receipt", ["down"]],
])("when %s is swallowed, the page says so, and the Yes counts once and for its own question", async (_, ways) => {
  const { tab, yes, network, backend, lastRecord } = await openThroughNetwork({
    script: [call("pay"), call("refund")],
  });
  await say(tab, "Pay, then refund.");
  await yes.waitFor();
  network.swallow(...ways);
  await yes.click();

  await logOf(tab).toContain("YesNot delivered yet");
  expect(await tab.locator(".status").textContent()).toBe("Connection lost. Reconnecting…");
  network.restore();
  await logOf(tab).toMatch(/pay · done.*You: Yesrefund · needs your OK.*Shall I refund\?YesNo$/);
  expect(await tab.locator(".status").textContent()).toBe("Connected");
  expect(backend.requests).toHaveLength(1);
  expect(typedIn(await lastRecord())).toEqual(["Pay, then refund.", "Yes"]);
});

test("a Yes on a line that never comes back is left marked", async () => {
  const settings = { call_handling: { reconnect_grace_ms: 1000 } };
  const { tab, yes, network } = await openThroughNetwork({ script: [call("pay")], settings });
  await say(tab, "Pay.");
  await yes.waitFor();
  network.swallow("up", "down");
  await yes.click();
  network.cut();

  await logOf(tab).toMatch(/pay · outcome unknown.*YesMay not have been deliveredThe connection was lost\.$/);
});

test("a tool's end, the answer and the end of the conversation are caught up after a drop", async () => {
  const [asked, quoted] = [gate(), gate()];
  const { tab, network, gateway, lastRecord } = await openThroughNetwork({
    script: [call("quote_fare", { to: "airport" }), { text: ["That is ", "$27."] }],
    answer() {
      asked.open();
      return quoted.opened;
    },
  });
  await say(tab, "How much?");
  await Promise.all([asked.opened, logOf(tab).toContain("working")]);
  network.cut();
  quoted.open({ json: {} });
  await expect.poll(async () => (await lastRecord()).transcript.at(-1).text, PATIENCE).toBe("That is $27.");
  network.restore();
  await logOf(tab).toMatch(/^You: How much\?quote fare · done.*Assistant: That is \$27\.$/);

  network.cut();
  await tab.getByText("Reconnecting").waitFor();
  await say(tab, "Book it.");
  await gateway.session((await lastRecord()).id).end();
  network.restore();
  await logOf(tab).toMatch(/\$27\.You: Book it\.Not deliveredThe conversation has ended\.$/);
});

test("a chat session catches up too, and a page's tool that was asked for on a dead socket runs once", async () => {
  const mayCall = gate();
  const { gateway, assistant, llm } = await startDesk({
    script: (_, index) => (index === 0 ? mayCall.opened.then(() => call("readCart")) : { text: "Two teapots." }),
    tools: () => [{ name: "readCart", type: "client_side", description: "Reads the cart.", timeout_ms: 60_000 }],
  });
  const network = await startNetwork(gateway);
  const { socket_url } = await gateway.startSession(assistant.id);
  const session = socket_url.replace(new URL(gateway.url).host, new URL(network.url).host);
  const client = await openClient(gateway, { session, mode: "text", reconnectMs: 120_000 });
  await client.tab.evaluate(() => client.registerTool("readCart", () => (window.reads = (window.reads ?? 0) + 1)));
  await client.start();
  await client.tab.evaluate(() => client.send("My cart?"));
  await expect.poll(() => llm.requests.length, PATIENCE).toBe(1);
  network.swallow("down");
  mayCall.open();
  await client.untilState("reconnecting");
  network.restore();

  await expect.poll(client.answers, PATIENCE).toBe("Two teapots.");
  expect([llm.lastToolResult(), await client.tab.evaluate(() => reads)]).toEqual(["1", 1]);
});

test("the gateway takes a message once, and lets no yes release a question that its writer had not seen", async () => {
  const { page, backend, lastRecord } = await startDesk({ script: [call("pay"), call("refund")], tools: gated });
  const { data } = await (await fetch(`${page}/sessions`, { method: "POST" })).json();
  const open = (attempt) => openBrowser(`${data.socket_url}&mode=text&seen=0&instance=a&attempt=${attempt}`);
  const chat = await open(2);
  await chat.type("Pay.");
  const { id: pay, seq: seen } = await chat.next("confirmation_requested");
  const yes = { type: "text", text: "Yes", seen, answer: { to: pay, yes: true } };
  chat.send({ ...yes, id: "first" });
  await chat.next("turn_end", 2);

  chat.send({ ...yes, id: "first" });
  chat.send({ ...yes, id: "second" });
  chat.send({ type: "text", text: "a".repeat(4001), id: "long" });
  chat.send({ type: "text", text: "yes", id: "typed", seen });
  await chat.next("turn_end", 3);
  expect(chat.ofType("delivered").map(({ id }) => id)).toEqual(["first", "typed"]);
  expect(
    chat
      .ofType("refused")
      .map(({ id }) => id)
      .sort(),
  ).toEqual(["long", "second"]);
  expect((await lastRecord()).tool_calls.map(({ status }) => status)).toEqual(["succeeded", "awaiting_confirmation"]);
  expect(backend.requests).toHaveLength(1);
  // A socket that was given up on earlier does not take over.
  expect(await (await open(1)).closed).toBe(4000);
  expect(chat.socket.readyState).toBe(chat.socket.OPEN);
});

test("a client that asks for nothing gets no new frames, but hears of a tool that ended while it was away", async () => {
  const quoted = gate();
  const script = (_, index) => (index === 0 ? call("quote_fare", { to: "airport" }) : { text: "Done." });
  const settings = { call_handling: { reconnect_grace_ms: 120_000 } };
  const { gateway, assistant } = await startDesk({ script, settings, answer: () => quoted.opened });
  const session = await gateway.startSession(assistant.id, { channel: "web" });
  const first = await openBrowser(`${session.socket_url}&mode=text`);
  first.send({ type: "text", text: "How much?", id: "its own" });
  await first.next("tool_started");
  first.socket.close(4001);
  await first.closed;
  quoted.open({ json: {} });
  await expect.poll(async () => (await session.record()).tool_calls[0].status, PATIENCE).not.toBe("running");
  const second = await openBrowser(`${session.socket_url}&mode=text`);

  expect(await second.next("tool_finished")).toMatchObject({ name: "quote_fare" });
  expect(JSON.stringify([first.events, second.events])).not.toMatch(/"seq"|delivered|caught_up/);
});

test("a double click sends once, and its second half answers no later question", async () => {
  const { tab, yes, backend, gateway, lastRecord } = await openThroughNetwork({
    script: [call("pay"), call("refund")],
  });
  await tab.getByRole("textbox").fill("Pay.");
  await tab.getByRole("button", { name: "Send" }).dblclick();
  await yes.click();
  await logOf(tab).toContain("Shall I refund?");
  await yes.dispatchEvent("click", { detail: 2 });

  await logOf(tab).toMatch(/Shall I refund\?YesNo$/);
  expect(typedIn(await lastRecord())).toEqual(["Pay.", "Yes"]);
  expect(backend.requests).toHaveLength(1);
  expect(await gateway.call("GET", "/api/v1/sessions")).toHaveLength(1);
});
