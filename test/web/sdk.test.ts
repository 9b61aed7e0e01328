import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { folderWith } from "../support/cli.ts";
import { gate } from "../support/http-server.ts";
import { openClient, startDesk, startNetwork } from "./harness.ts";

const call = (name, args = {}) => ({ toolCall: { name, arguments: args } });
const clientSide = (name) => ({ name, type: "client_side", description: `Runs ${name} in the page.` });
const PATIENT = { call_handling: { reconnect_grace_ms: 120_000 } };

async function startChat(options, clientOptions) {
  const desk = await startDesk(options);
  return { ...desk, ...(await openClient(desk.gateway, { page: desk.page, mode: "text", ...clientOptions })) };
}

test.each(["callwright/web", "#web/callwright.js", "#web/widget.js"])("%s is under 15 kB gzipped", (name) => {
  const source = readFileSync(createRequire(import.meta.url).resolve(name));

  expect(source.toString()).toContain("registerProcessor");
  expect(gzipSync(source).length).toBeLessThan(15_000);
});

test("the module can be imported on a server, and its events are typed", () => {
  const project = folderWith({
    "app.mts": `import { CallwrightClient } from "callwright/web";
      const client = new CallwrightClient({ page: "https://gateway.example/p/desk" });
      client.on("transcript", ({ text, final }) => final && text.trim());
      client.registerTool("add", ({ count }: { count: number }) => count + 1);
      // @ts-expect-error
      client.on("transcript", ({ words }) => words);
      console.log(client.state);`,
  });
  mkdirSync(join(project, "node_modules"));
  symlinkSync(resolve("."), join(project, "node_modules/callwright"));
  const run = (...command) => spawnSync(command[0], command.slice(1), { cwd: project, encoding: "utf8" });

  const checked = run(resolve("node_modules/.bin/tsc"), "--strict", "--module", "nodenext", "app.mts");
  expect(checked).toMatchObject({ stdout: "", status: 0 });
  expect(run(process.execPath, "app.mjs").stdout).toBe("idle\n");
});

test("a typed question runs a tool, on a session that the site's server started", async () => {
  const script = [call("quote_fare", { to: "airport" }), { text: ["That is ", "$27."] }];
  const { gateway, assistant, backend } = await startDesk({ script, settings: { caller_identity: { enabled: true } } });
  const session = await gateway.startSession(assistant.id, { channel: "web", identifier: "customer-7" });
  const client = await openClient(gateway, { session: { data: { socket_url: session.socket_url } }, mode: "text" });
  await client.start();
  await client.type("How much to the airport?");

  expect(await client.answers()).toBe("That is $27.");
  expect(backend.requests[0].text).toContain("customer-7");
  const finished = await client.next("tool-finished");
  expect(finished).toMatchObject({ name: "quote_fare", status: "succeeded" });
  expect(JSON.stringify(finished)).not.toMatch(/airport|\$27/);

  await client.tab.evaluate(() => client.end());
  expect(await client.seen("session-end")).toMatchObject([{ reason: "caller_ended" }]);
  await expect.poll(session.record).toMatchObject({ end_reason: "caller_ended" });
  expect(await client.start()).toMatchObject({
    code: "connection_failed",
    message: expect.stringContaining("expired or ended"),
  });
});

test("a page's tools answer the model, whatever their handlers do", async () => {
  const names = ["getCartTotal", "scrollTo", "breaks", "circular", "huge", "silent", "nobody"];
  const { tab, start, type, seen, llm } = await startChat({
    script: [{ toolCalls: names.map((name) => ({ name, arguments: {} })) }, { text: "Done." }],
    settings: { browser_tools: ["getCartTotal"] },
    tools: () => names.slice(1).map(clientSide),
  });
  await tab.evaluate(() => {
    client.registerTool("getCartTotal", async () => ({ total: 42.5 }), { description: "The cart's total." });
    client.registerTool("breaks", () => Promise.reject(new Error("The cart is locked.")));
    client.registerTool("circular", () => window);
    client.registerTool("huge", () => "x".repeat(2_000_000));
    client.registerTool("silent", () => {});
    client.on("client-tool", () => undefined);
    client.on("client-tool", async ({ name }) => (name === "scrollTo" ? { scrolled: true } : undefined));
  });
  await start();
  await type("Try them all.");

  expect(llm.requests[0].tools.map((tool) => tool.function)).toContainEqual(
    expect.objectContaining({ name: "getCartTotal", description: "The cart's total." }),
  );
  const results = llm.requests[1].messages.filter(({ role }) => role === "tool").map(({ content }) => content);
  expect(results).toEqual(
    [/42\.5/, /scrolled/, /cart is locked/, /circular/, /larger than 1 MB/, /./, /no handler/].map((pattern) =>
      expect.stringMatching(pattern),
    ),
  );
  const succeeded = (await seen("tool-finished")).filter(({ status }) => status === "succeeded");
  expect(succeeded.map(({ name }) => name)).toEqual(["getCartTotal", "scrollTo", "silent"]);
  expect(await seen("error")).toMatchObject([{ code: "unhandled_tool" }]);
});

test("a page cannot add a tool that the assistant does not allow, nor take one over", async () => {
  const { tab, start, type, seen, llm, backend } = await startChat({
    script: [call("quote_fare", { to: "airport" }), { text: "Done." }],
  });
  await start();
  await tab.evaluate(() => {
    for (const name of ["refund", "quote_fare"]) client.registerTool(name, () => "free");
  });
  await type("Hello");

  expect(await seen("error")).toMatchObject([{ code: "forbidden" }, { code: "forbidden" }]);
  expect(llm.requests[0].tools.map((tool) => tool.function.name)).toEqual(["quote_fare"]);
  expect(backend.requests).toHaveLength(1);
});

test("a refused microphone costs no session, and text still works", async () => {
  const { tab, gateway, start, type, answers } = await startChat({ script: [{ text: "Hello." }] });

  expect(await start({ mode: "voice" })).toEqual({
    code: "microphone_refused",
    message: expect.stringContaining("site settings"),
  });
  expect(await gateway.call("GET", "/api/v1/sessions")).toEqual([]);
  await start();
  expect(await tab.evaluate(() => client.setMode("voice").catch(({ code }) => code))).toBe("microphone_refused");
  await type("Hi");
  expect(await answers()).toBe("Hello.");
});

test("after a drop the conversation goes on, with what was typed and computed meanwhile", async () => {
  const script = (_body, index) => (index === 0 ? call("readCart") : { text: "Still here." });
  const { gateway, llm, lastRecord } = await startDesk({
    script,
    settings: PATIENT,
    tools: () => [clientSide("readCart")],
  });
  const network = await startNetwork(gateway);
  const client = await openClient(gateway, { page: `${network.url}/p/desk`, mode: "text", reconnectMs: 120_000 });
  const [asked, cartRead] = [gate(), gate()];
  await client.tab.exposeFunction("readCart", () => {
    asked.open();
    return cartRead.opened;
  });
  await client.tab.evaluate(() => client.registerTool("readCart", () => readCart()));
  await client.start();
  await client.tab.evaluate(() => client.send("What is in my cart?"));
  await asked.opened;

  network.cut();
  await client.untilState("reconnecting");
  cartRead.open("two teapots");
  await client.tab.evaluate(() => client.send("Are you there?"));
  network.restore();

  await expect.poll(client.answers).toContain("Still here.");
  await expect.poll(() => JSON.stringify(llm.requests.at(-1).messages)).toMatch(/What is in my cart.*Are you there/);
  await expect
    .poll(lastRecord)
    .toMatchObject({ status: "active", tool_calls: [{ result: expect.stringContaining("two teapots") }] });
  expect(await client.seen("error")).toEqual([]);
});

test("a line that stays down ends with a clear error, and another can be started", async () => {
  const { gateway } = await startDesk();
  const network = await startNetwork(gateway);
  const client = await openClient(gateway, { page: `${network.url}/p/desk`, mode: "text", reconnectMs: 300 });
  await client.start();
  network.cut();

  expect(await client.next("session-end")).toMatchObject({ reason: "connection_lost" });
  expect(await client.seen("error")).toMatchObject([{ code: "connection_lost" }]);
  expect(await client.start()).toMatchObject({ code: "session_unavailable" });
  network.restore();
  await client.start();
  await client.untilState("connected");
});

test("a second window takes the session over, and the first does not fight for it", async () => {
  const { gateway, assistant } = await startDesk();
  const { socket_url } = await gateway.startSession(assistant.id, { channel: "web" });
  const { tab, start, next } = await openClient(gateway, { session: socket_url, mode: "text" });
  await start();
  await tab.evaluate((session) => new Callwright.CallwrightClient({ session, mode: "text" }).start(), socket_url);

  expect(await next("session-end")).toMatchObject({ reason: "taken_over" });
});

test("misuse is named", async () => {
  const { tab, page } = await startChat();
  const messages = await tab.evaluate(async (page) => {
    const { CallwrightClient } = Callwright;
    const attempts = [
      () => new CallwrightClient({}),
      () => new CallwrightClient({ page, mode: "video" }),
      () => client.on("turn_end", () => {}),
      () => client.send("Too early"),
      () => client.send(" "),
      () => new CallwrightClient({ session: "cw_an-api-key", mode: "text" }).start(),
      () => new CallwrightClient({ page: `${page}s`, mode: "text" }).start(),
    ];
    return Promise.all(attempts.map((attempt) => Promise.try(attempt).catch(({ message }) => message)));
  }, page);

  expect(messages).toEqual(
    [
      /either page/,
      /"voice" or "text"/,
      /turn-end/,
      /start\(\) first/,
      /1 to 32000/,
      /never an API key/,
      /No assistant/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

test("a client-tool listener is offered under the names in browser_tools, and a description is kept", async () => {
  const { tab, start, type, llm } = await startChat({
    script: [call("scrollTo", { selector: "#top" }), { text: "There." }],
    settings: { browser_tools: ["getCartTotal", "scrollTo"] },
  });
  await tab.evaluate(() => client.registerTool("getCartTotal", () => 1, { description: "The cart's total." }));
  await start();
  await tab.evaluate(() => void client.on("client-tool", ({ arguments: args }) => ({ scrolled: args.selector })));
  await type("Go to the top.");

  expect(llm.requests[0].tools.map((tool) => tool.function)).toMatchObject([
    { name: "quote_fare" },
    { name: "getCartTotal", description: "The cart's total." },
    { name: "scrollTo" },
  ]);
  expect(llm.lastToolResult()).toBe('{"scrolled":"#top"}');
});
