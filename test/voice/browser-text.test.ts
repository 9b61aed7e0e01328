import { expect, onTestFinished, test, vi } from "vitest";
import { openBrowser } from "../support/browser.ts";
import { textOf } from "../support/client.ts";
import { functionTool, objectSchema, startScene } from "../support/gateway.ts";
import { gate } from "../support/http-server.ts";

const webScene = (options) => startScene({ session: { channel: "web" }, ...options });
const lookUp = [{ toolCall: { name: "lookup", arguments: { id: "A17" } } }, { text: "It has left." }];
const lookupTool = (fields) => (backend) => [
  functionTool(backend, "lookup", { parameters_schema: objectSchema({ id: "string" }), ...fields }),
];
const cartTool = () => [{ name: "cart", description: "Reads the visitor's cart.", type: "client_side" }];
const callCart = { toolCall: { name: "cart" } };

test.each(["", "&mode=text"])(
  "it greets as the socket opens, and talks in text with no speech service (%j)",
  async (mode) => {
    const settings = { first_message: "Parcel desk." };
    const { chat } = await webScene({
      script: lookUp,
      tools: lookupTool(),
      settings,
      answer: () => ({ json: { depot: "north" } }),
    });
    const browser = await openBrowser(chat.socket_url + mode);

    await browser.next("turn_end");
    await browser.type("Where is it?");
    browser.send({ type: "end" });

    expect(await browser.closed).toBe(1000);
    expect(browser.events.map(({ type }) => type).join(" ")).toBe(
      "text turn_end tool_started tool_finished text turn_end session_end",
    );
    expect(textOf(browser.events)).toBe("Parcel desk.It has left.");
    expect(JSON.stringify(browser.events)).not.toMatch(/A17|north/);
    expect(await chat.record()).toMatchObject({ status: "ended", end_reason: "caller_ended" });
  },
);

test("only a socket that a key opened for the dashboard shows tools' data", async () => {
  const { chat, gateway } = await webScene({ script: lookUp, tools: lookupTool() });
  const path = `/api/v1/sessions/${chat.id}/socket`;

  await expect(openBrowser(chat.socket_url.replace("token=", "token=dashboard."))).rejects.toThrow("401");
  expect((await gateway.request("POST", path, {}, { headers: { authorization: "" } })).status).toBe(401);
  const browser = await openBrowser((await gateway.call("POST", path, { view: "dashboard" })).socket_url);
  await browser.type("Where is it?");

  expect(browser.ofType("tool_finished")).toMatchObject([{ arguments: { id: "A17" }, result: '{"ok":true}' }]);
  expect(browser.ofType("turn_end")).toHaveLength(1);
});

test("a token opens one session, for a short time, though a call that it began can reconnect", async () => {
  const { chat, gateway, assistant } = await webScene();
  const other = await gateway.startSession(assistant.id, { channel: "web" });
  await expect(openBrowser(chat.socket_url.replace(chat.id, other.id))).rejects.toThrow("401");
  await expect(openBrowser(`${chat.socket_url}&mode=video`)).rejects.toThrow("400");
  const first = await openBrowser(chat.socket_url);

  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 16 * 60_000 });
  onTestFinished(() => void vi.useRealTimers());

  await expect(openBrowser(other.socket_url)).rejects.toThrow("401");
  await openBrowser(chat.socket_url);
  expect(await first.closed).toBe(4000);
});

test("a yes that is typed the moment a read-back shows releases the call", async () => {
  const tools = lookupTool({ requires_confirmation: true, read_back: "Shall I?" });
  const { chat, backend } = await webScene({ script: lookUp, tools });
  const browser = await openBrowser(chat.socket_url);
  browser.socket.on(
    "message",
    (data) => data.includes("confirmation_requested") && browser.send({ type: "text", text: "Yes" }),
  );

  browser.send({ type: "text", text: "Do it." });
  await browser.next("turn_end", 2);

  expect(backend.requests).toHaveLength(1);
});

test("after a dropped socket a write finishes, and its result is told on the new one", async () => {
  const backendMayAnswer = gate();
  const { chat, backend, gateway } = await webScene({
    script: lookUp,
    tools: lookupTool(),
    answer: () => backendMayAnswer.opened,
  });
  const first = await openBrowser(chat.socket_url);
  first.send({ type: "text", text: "Send it." });
  await expect.poll(() => backend.requests).toHaveLength(1);

  first.socket.terminate();
  const { conversation } = await gateway.internals.sessions.get(chat.id);
  await expect.poll(() => conversation.isTakingTurn).toBe(false);
  backendMayAnswer.open({ json: {} });
  await expect.poll(async () => (await chat.record()).tool_calls[0].status).toBe("succeeded");
  const second = await openBrowser(chat.socket_url);
  await second.next("turn_end");

  expect(textOf(second.events)).toBe("It has left.");
  expect(backend.requests).toHaveLength(1);
});

test.each([
  ["close", "caller_ended"],
  ["terminate", "connection_lost"],
])("a socket that goes by %s ends the session as %s", async (how, end_reason) => {
  const { chat, gateway } = await webScene({ settings: { call_handling: { reconnect_grace_ms: 20 } } });

  (await openBrowser(chat.socket_url)).socket[how]();

  await expect.poll(chat.record).toMatchObject({ status: "ended", end_reason });
  await expect.poll(() => gateway.internals.sessions.liveCount).toBe(0);
  await expect(openBrowser(chat.socket_url)).rejects.toThrow("409");
});

test("a chat outlives its socket", async () => {
  const { chat } = await startScene({ script: [{ text: "One." }, { text: "Two." }] });
  const browser = await openBrowser(chat.socket_url);

  await browser.type("Hi.");
  browser.socket.close();
  await browser.closed;

  expect(await chat.say("Again.")).toMatchObject({ text: "Two.", ended: false });
});

test("each odd frame gets a message and the session lives, until there are too many", async () => {
  const { chat } = await webScene({ script: [{ text: "Hello." }] });
  const browser = await openBrowser(`${chat.socket_url}&mode=text`);
  const odd = [
    "{",
    "null",
    '{"type":"dance"}',
    '{"type":"text","text":" "}',
    "[".repeat(5000),
    Buffer.alloc(3),
    Buffer.alloc(640),
  ];

  for (const frame of odd) browser.socket.send(frame);
  browser.send({ type: "mark", name: "unknown" });
  await browser.type("Hi.");
  expect(browser.ofType("error").map(({ message }) => message)).toEqual(
    [/not JSON/, /not understood/, /Use the type/, /Send some text/, /not JSON/, /odd number/, /takes no audio/].map(
      (pattern) => expect.stringMatching(pattern),
    ),
  );
  expect(textOf(browser.events)).toBe("Hello.");
  for (let count = 0; count < 100; count++) browser.socket.send("{");

  expect(await browser.closed).toBe(1008);
});

test("a frame over the limit closes the socket", async () => {
  const { chat } = await webScene();
  const browser = await openBrowser(chat.socket_url);

  browser.socket.send(Buffer.alloc(1024 * 1024 + 2));

  expect(await browser.closed).toBe(1009);
});

test("a reader that has stopped reading is dropped", async () => {
  const { chat, gateway } = await webScene({ settings: { call_handling: { reconnect_grace_ms: 0 } } });
  const browser = await openBrowser(chat.socket_url);
  const { line } = await gateway.internals.sessions.get(chat.id);
  browser.socket.pause();

  const event = { padding: "x".repeat(1024 * 1024) };
  let sent = 0;
  while (sent < 100 && (await line.control({ type: "client_event", event })).status === "done") sent++;

  expect(sent).toBeLessThan(40);
  await expect.poll(chat.record).toMatchObject({ end_reason: "connection_lost" });
});

test.each([
  [{ result: { total: 42.5 } }, "succeeded", '{"total":42.5}'],
  [{ result: null }, "succeeded", "Done."],
  [{ error: { message: "No cart here." } }, "failed", "No cart here."],
])("a browser answers a client tool with %j, twice, and for an unknown id", async (answer, status, result) => {
  const { chat, llm } = await webScene({ script: [callCart, { text: "Right." }], tools: cartTool });
  const browser = await openBrowser(chat.socket_url);
  browser.send({ type: "text", text: "What is in my cart?" });

  const { id, name } = await browser.next("client_tool");
  browser.send({ type: "client_tool_result", id: "unknown", result: "wrong" });
  browser.send({ type: "client_tool_result", id, ...answer });
  browser.send({ type: "client_tool_result", id, result: "wrong" });
  await browser.next("turn_end");

  expect(name).toBe("cart");
  expect(llm.lastToolResult()).toContain(result);
  expect(await chat.record()).toMatchObject({ status: "active", tool_calls: [{ status }] });
});

test("a client tool fails clearly with no browser, and is in doubt if the browser leaves", async () => {
  const { chat, llm } = await startScene({
    script: [callCart, { text: "Sorry." }, callCart, { text: "Hm." }],
    tools: cartTool,
  });
  await chat.say("My cart?");
  expect(llm.lastToolResult()).toContain("none is connected");
  const browser = await openBrowser(chat.socket_url);

  browser.send({ type: "text", text: "And now?" });
  await browser.next("client_tool");
  browser.socket.close();

  await expect.poll(async () => (await chat.record()).tool_calls[1].status).toBe("unknown");
});

test("with an API key, a browser registers any tool that shadows none, and only for its own session", async () => {
  const script = [
    { toolCall: { name: "scrollTo", arguments: { selector: "#top" } } },
    { text: "There." },
    { text: "Hi." },
  ];
  const { chat, llm, gateway, assistant } = await webScene({ script, tools: lookupTool() });
  const browser = await openBrowser(chat.socket_url);

  browser.send({ type: "register_tools", tools: [{ name: "scrollTo" }, { name: "lookup" }, { name: "next_step" }] });
  browser.send({
    type: "register_tools",
    tools: [{ name: "getCartTotal", parameters: { type: "object", properties: { a: { $ref: "#/nowhere" } } } }],
  });
  browser.send({ type: "text", text: "Go to the top." });
  const asked = await browser.next("client_tool");
  browser.send({ type: "client_tool_result", id: asked.id, result: { scrolled: true } });
  await browser.next("turn_end");
  await (await gateway.startSession(assistant.id)).say("Hello.");

  expect(asked).toMatchObject({ name: "scrollTo", arguments: { selector: "#top" } });
  expect(browser.ofType("error")).toMatchObject([
    { code: "forbidden", message: expect.stringContaining('"lookup", "next_step"') },
    { code: "validation_error" },
  ]);
  const offered = llm.requests.map(({ tools }) => tools.map((tool) => tool.function.name).join());
  expect(offered).toEqual(["lookup,scrollTo", "lookup,scrollTo", "lookup"]);
});
