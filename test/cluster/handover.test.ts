import { createServer } from "node:http";
import { expect, test } from "vitest";
import { Connections } from "../../src/sessions/stopping/connections.ts";
import { drain } from "../../src/sessions/stopping/drain.ts";
import { startThread } from "../connectors/thread-scene.ts";
import { openBrowser } from "../support/browser.ts";
import { query } from "../support/postgres-server.ts";
import { startCampaign, startExchange } from "./exchange.ts";

test("a campaign goes on at another node, within its limit, while a stopping one still has its calls", async () => {
  const exchange = await startExchange("twilio", (cluster) => cluster.process(), { count: 1 });
  const { carrier, nodes, origins, env } = exchange;
  const status = await startCampaign(exchange, ["+14155550201", "+14155550202", "+14155550203", "+14155550204"]);
  const contacts = async () =>
    (await query(env.CALLWRIGHT_DATABASE_URL, "select status from contacts order by number")).rows.map(
      (row) => row.status,
    );
  const answer = async (count) => {
    const call = await (await carrier.nextPlaced(count)).ask();
    await call.hears("Depot here.");
    return call;
  };
  const [first] = [await answer(1), await answer(2)];
  origins[0] = (await exchange.process()).url;

  nodes[0].child.kill("SIGTERM");
  await expect.poll(async () => (await nodes[0].request("GET", "/readyz")).status).toBe(503);
  await first.hangUp();
  const third = await answer(3);
  expect(await contacts()).toEqual(["completed", "calling", "calling", "pending"]);

  nodes[0].child.kill("SIGKILL");
  const fourth = await answer(4);
  expect(await contacts()).toEqual(["completed", "unknown", "calling", "calling"]);
  await Promise.all([third.hangUp(), fourth.hangUp()]);
  await expect.poll(status).toBe("completed");
  expect(carrier.placed).toHaveLength(4);
});

test("a message that reaches a stopping node waits, at no cost in attempts, and is answered once there is another", async () => {
  const scene = await startThread();
  const { gateway, assistant, write, replies } = scene;
  await write("m1", "One");
  await replies();
  await openBrowser(`${(await gateway.startSession(assistant.id, { channel: "web" })).socket_url}&mode=text`);
  const hurry = new AbortController();
  const drained = drain(gateway.internals.host, new Connections(createServer()), hurry.signal);

  await write("m2", "Two");
  const jobs = () =>
    gateway.internals.store.database.selectFrom("outbox").selectAll().where("status", "=", "pending").execute();
  await expect
    .poll(async () => (await jobs()).map(({ attempts, due_at, created_at }) => [attempts, due_at > created_at]))
    .toEqual([[0, true]]);
  await scene.node();
  await replies();
  await write("m3", "Three");

  expect(await replies()).toEqual(["One", "Two", "Three"].map((text) => `You said: ${text}`));
  expect(gateway.internals.sessions.liveCount).toBe(1);
  hurry.abort();
  await drained;
});
