import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { DIALECTS } from "../support/carriers/dialects.ts";
import { gate } from "../support/http-server.ts";
import { freePort, query, startPostgres } from "../support/postgres-server.ts";
import { startCampaign, startExchange } from "./exchange.ts";

const CALLER = "+14155550111";

test.each(Object.keys(DIALECTS))(
  "%s: calls in and out work although every request meets another node",
  async (name) => {
    const { api, carrier, assistant, backend, records } = await startExchange(name, (cluster) => cluster.node());
    const placing = { assistant_id: assistant.id, to: CALLER };
    const headers = { "idempotency-key": "once" };

    const incoming = await carrier.callIn();
    await incoming.hears("Depot here.");
    incoming.speak("book");
    await incoming.hears("Done.");
    await incoming.hangUp();
    const placed = [
      await api.call("POST", "/api/v1/calls", placing, { headers }),
      await api.call("POST", "/api/v1/calls", placing, { headers }),
    ];
    const outgoing = await (await carrier.nextPlaced(1)).ask();
    await outgoing.hears("Depot here.");
    await outgoing.hangUp();

    expect([placed[0].id, carrier.placed.length, backend.requests.length]).toEqual([placed[1].id, 1, 1]);
    await expect.poll(async () => (await records()).map(({ status }) => status)).toEqual(["ended", "ended"]);
  },
);

test("nodes that know each other's address carry a call's audio directly", async () => {
  const start = async (cluster) => {
    const port = await freePort();
    return cluster.process({ CALLWRIGHT_NODE_URL: `http://127.0.0.1:${port}` }, ["--port", String(port)]);
  };
  const { carrier, env } = await startExchange("twilio", start, { count: 2 });
  const listener = new pg.Client(env.CALLWRIGHT_DATABASE_URL);
  await listener.connect();
  for (const { id } of (await listener.query("select id from nodes")).rows)
    await listener.query(`listen callwright_${id}`);
  const notifications = [];
  listener.on("notification", (notification) => notifications.push(notification));

  await (await carrier.callIn()).hears("Depot here.");

  await listener.end();
  expect(notifications).toEqual([]);
});

test("a campaign rings each contact once, within its limit, on any number of nodes", async () => {
  const { carrier, ...exchange } = await startExchange("twilio", (cluster) => cluster.node());
  const numbers = ["+14155550201", "+14155550202", "+14155550203", "+14155550204"];
  const status = await startCampaign(exchange, numbers);

  for (let count = 1; count <= 4; count++) {
    const call = await (await carrier.nextPlaced(count)).ask();
    expect(carrier.placed.length).toBeLessThanOrEqual(count + 1);
    await call.hangUp();
  }

  await expect.poll(status).toBe("completed");
  expect(carrier.placed.map(({ to }) => to).sort()).toEqual(numbers);
});

test("a campaign's call that ends while the database is down keeps its outcome and its recording", async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.remove);
  const start = (cluster) => cluster.node({ CALLWRIGHT_LOG_LEVEL: "silent" });
  const { carrier, ...exchange } = await startExchange("twilio", start, { count: 1, origin: postgres.origin });
  const status = await startCampaign(exchange, [CALLER]);
  const call = await (await carrier.nextPlaced(1)).ask();
  await call.hears("Depot here.");

  await postgres.stop();
  await call.hangUp();
  await expect.poll(() => exchange.nodes[0].internals.sessions.areBusy).toBe(false);
  await postgres.start();

  await expect.poll(status).toBe("completed");
  const rows = async (text) => (await query(exchange.env.CALLWRIGHT_DATABASE_URL, text)).rows;
  expect(await rows("select status, outcome from contacts")).toEqual([
    { status: "completed", outcome: "caller_ended" },
  ]);
  await expect.poll(() => rows("select distinct session_id from recordings")).toHaveLength(1);
  expect(carrier.placed).toHaveLength(1);
});

/** A call with a write in flight, on the first of two processes. */
async function callWithWrite(answer) {
  const exchange = await startExchange("twilio", (cluster) => cluster.process(), { count: 2, answer });
  const other = exchange.origins.pop();
  const call = await exchange.carrier.callIn();
  await call.hears("Depot here.");
  call.speak("book");
  await expect.poll(() => exchange.backend.requests.length).toBe(1);
  exchange.origins.push(other);
  return { ...exchange, call };
}

test("when a node dies, another closes its call and marks its write unknown, unasked", async () => {
  const { nodes, backend } = await callWithWrite(() => gate().opened);

  nodes[0].child.kill("SIGKILL");

  await expect
    .poll(async () => (await nodes[1].call("GET", "/api/v1/sessions"))[0].end_reason)
    .toBe("gateway_restarted");
  expect((await nodes[1].call("GET", "/api/v1/tool-calls")).map(({ status }) => status)).toEqual(["unknown"]);
  expect(backend.requests).toHaveLength(1);
});

test("on SIGTERM a node is not ready, passes new calls on, and stops once its own has ended", async () => {
  const slow = gate();
  const { nodes, call, carrier, records } = await callWithWrite(() => slow.opened);

  nodes[0].child.kill("SIGTERM");
  await expect.poll(async () => (await nodes[0].request("GET", "/readyz")).status).toBe(503);
  const next = await carrier.callIn();
  await next.hears("Depot here.");
  await next.hangUp();
  slow.open({ text: "Booked." });
  await call.hears("Done.");
  await call.hangUp();

  expect((await nodes[0].exited).code).toBe(0);
  await expect
    .poll(async () => (await records()).map(({ end_reason }) => end_reason))
    .toEqual(["caller_ended", "caller_ended"]);
});
