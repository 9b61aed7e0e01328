import { expect, test } from "vitest";
import { transferTool } from "../phone/scene.ts";
import { supervise } from "../supervision/scene.ts";
import { openBrowser } from "../support/browser.ts";
import { query } from "../support/postgres-server.ts";
import { startExchange } from "./exchange.ts";

const DESK = "+14155550122";

/** Two processes, and a balancer that reaches only the first until `route` says otherwise. */
async function startPair(env) {
  const tools = [transferTool({ destinations: [{ label: "desk", number: DESK }] })];
  const exchange = await startExchange("twilio", (cluster) => cluster.process(env), { count: 2, tools });
  const route = (...nodes) => exchange.origins.splice(0, 2, ...nodes.map(({ url }) => url));
  route(exchange.nodes[0]);
  const callIn = async () => {
    const call = await exchange.carrier.callIn();
    await call.hears("Depot here.");
    return call;
  };
  const rows = async (text) => (await query(exchange.env.CALLWRIGHT_DATABASE_URL, text)).rows;
  const endings = async () => (await rows("select end_reason from sessions order by id")).map((row) => row.end_reason);
  return { ...exchange, route, callIn, rows, endings };
}

async function beginStop(node) {
  node.child.kill("SIGTERM");
  const isReady = () =>
    fetch(`${node.url}/readyz`).then(
      ({ ok }) => ok,
      () => false,
    );
  await expect.poll(isReady).toBe(false);
}

test("chats leave a stopping node at once, and its call is supervised and transferred even when all nodes stop", async () => {
  const { nodes, api, assistant, carrier, route, callIn, rows, endings } = await startPair();
  const [first, second] = nodes;
  const call = await callIn();
  const [{ id }] = await api.call("GET", "/api/v1/sessions");
  const [quiet, followed] = [await api.startSession(assistant.id), await api.startSession(assistant.id)];
  const browser = await openBrowser(followed.socket_url);
  await followed.follow();
  await quiet.say("Hello.");

  await beginStop(first);

  await expect
    .poll(() => rows("select name from claims where name like 'session:%'"))
    .toEqual([{ name: `session:${id}` }]);
  await expect.poll(() => browser.socket.readyState).toBe(browser.socket.CLOSED);
  expect((await quiet.say("Still there?")).text).toBe("Done.");
  const back = await openBrowser(followed.socket_url);
  back.socket.send(JSON.stringify({ type: "text", text: "Hello." }));
  await back.next("turn_end");

  const other = await callIn();
  await beginStop(second);
  route(second);
  const desk = supervise(api, id);
  const listener = await desk.listen();
  call.speak("book");
  await Promise.all([listener.reads("book"), call.hears("Done.")]);
  call.speak("transfer_call");
  await call.ringsFor(DESK);
  await call.answerTransfer();
  await call.endTransfer("completed");

  await expect.poll(endings).toEqual(["transferred", null, null, null]);
  await other.hangUp();
  expect((await Promise.all(nodes.map(({ exited }) => exited))).map(({ code }) => code)).toEqual([0, 0]);
  expect([await endings(), carrier.calls.length]).toEqual([["transferred", null, null, "caller_ended"], 2]);
});

test("a node stays for a call that it only relays, and not for a chat that it relays", async () => {
  const { nodes, api, assistant, carrier, route } = await startPair();
  const [holder, relay] = nodes;
  const call = carrier.newCall();
  const { text: instructions } = await call.report(call.answerUrl);
  const chat = await api.startSession(assistant.id);
  route(relay);
  await call.follow(instructions);
  await Promise.all([chat.follow(), openBrowser(chat.socket_url), call.hears("Depot here.")]);
  route(holder);

  await beginStop(relay);
  await expect.poll(() => fetch(`${relay.url}/healthz`).catch(() => "closed")).toBe("closed");
  call.speak("book");
  await call.hears("Done.");
  await call.hangUp();

  expect((await relay.exited).code).toBe(0);
  expect((await chat.say("Hello.")).text).toBe("Done.");
});

test("a browser's call connects again to its stopping node, and a kill is then recorded as a crash", async () => {
  const { nodes, api, assistant, route, endings } = await startPair();
  const { id, socket_url } = await api.startSession(assistant.id, { channel: "web" });
  const browser = await openBrowser(`${socket_url}&mode=text`);
  await browser.next("turn_end");

  await beginStop(nodes[0]);
  route(nodes[1]);
  browser.socket.terminate();
  const back = await openBrowser(`${socket_url}&mode=text`);
  back.socket.send(JSON.stringify({ type: "text", text: "book" }));
  await back.next("turn_end");
  nodes[0].child.kill("SIGKILL");

  await expect.poll(endings).toEqual(["gateway_restarted"]);
  const { transcript, tool_calls } = await api.session(id).record();
  expect([transcript.at(-1).text, tool_calls[0].status]).toEqual(["Done.", "succeeded"]);
});

test.each([
  ["a second SIGTERM", {}, ["SIGTERM", "SIGTERM"]],
  ["CALLWRIGHT_DRAIN_SECONDS", { CALLWRIGHT_DRAIN_SECONDS: "0.2" }, ["SIGTERM"]],
  ["Ctrl-C", {}, ["SIGINT"]],
  ["a signal after SIGHUP", {}, ["SIGHUP", "SIGHUP"]],
])("%s has the agent say goodbye", async (_, env, [signal, again]) => {
  const { nodes, callIn, endings } = await startPair(env);
  const [{ child, exited }] = nodes;
  const call = await callIn();

  child.kill(signal);
  // A signal that comes within a second of the last is taken for the same one.
  if (again)
    await expect.poll(() => call.heard().includes("Goodbye.") || !child.kill(again), { interval: 700 }).toBe(true);

  const { code, stderr } = await exited;
  expect([code, call.heard(), call.isOver]).toEqual([0, "Depot here. Goodbye.", true]);
  expect(await endings()).toEqual(["gateway_stopped"]);
  expect(stderr).toMatch(
    signal === "SIGINT" ? /^Stopping once .* 1 voice call\. Ctrl-C/m : /"msg":"Stopping once 1 voice call/,
  );
});
