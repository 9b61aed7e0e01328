import { sql } from "kysely";
import { expect, test } from "vitest";
import { serveCli } from "../support/cli.ts";
import { API_KEY, connect } from "../support/client.ts";
import { ON_POSTGRES, storedText, storeSettings } from "../support/database.ts";
import { functionTool, startScene } from "../support/gateway.ts";
import { gate } from "../support/http-server.ts";

const under = (key, headers) => ({ headers: { "idempotency-key": key, ...headers } });
const bookThenAnswer = ({ messages }) =>
  messages.at(-1).role === "user" ? { toolCall: { name: "book" } } : { text: "Booked for Quince Lane." };

/** Each message makes one write, which the backend holds until `release` is called. */
async function startBooking({ isHeld = false, env } = {}) {
  const { open: release, opened } = gate();
  if (!isHeld) release();
  const scene = await startScene({
    script: bookThenAnswer,
    answer: () => opened.then(() => ({ json: { ok: true } })),
    tools: (backend) => [functionTool(backend, "book")],
    env,
  });
  const path = `/api/v1/sessions/${scene.chat.id}/messages`;
  const send = (options, api = scene.gateway) => api.request("POST", path, { text: "Book." }, options);
  const stream = (key) =>
    fetch(scene.gateway.url + path, {
      method: "POST",
      body: JSON.stringify({ text: "Book." }),
      ...under(key, { authorization: `Bearer ${API_KEY}`, accept: "text/event-stream" }),
    });
  const rows = () => scene.gateway.internals.store.database.selectFrom("requests").selectAll().execute();
  return { ...scene, release, path, send, stream, rows };
}

test("duplicates of a message, at once or after a restart, get the first reply and run nothing", async () => {
  const { send, backend, release, restart, llm } = await startBooking({ isHeld: true });

  const pending = [send(under("m1")), send(under("m1")), send(under("m1"))];
  await expect.poll(() => backend.requests).toHaveLength(1);
  release();
  const replies = await Promise.all(pending);
  replies.push(await send(under("m1"), (await restart()).gateway));

  expect(replies[0].body.data).toMatchObject({ text: "Booked for Quince Lane.", interrupted: false });
  expect(new Set(replies.map(({ text }) => text)).size).toBe(1);
  expect(replies.filter(({ headers }) => headers.has("idempotent-replayed"))).toHaveLength(3);
  expect([backend.requests.length, llm.requests.length]).toEqual([1, 2]);
});

test("a turn goes on when its connection drops, and the retry gets all of it", async () => {
  const { send, backend, release, chat } = await startBooking({ isHeld: true });
  const dropping = new AbortController();
  const lost = send({ ...under("m1"), signal: dropping.signal }).catch(() => {});
  await expect.poll(() => backend.requests).toHaveLength(1);
  dropping.abort();
  await lost;
  await chat.record();

  const retry = send(under("m1"));
  release();

  expect((await retry).body.data).toMatchObject({ text: "Booked for Quince Lane.", interrupted: false });
  expect(backend.requests).toHaveLength(1);
});

test("a repeat may ask for the events or the outcome, whichever the first asked for", async () => {
  const { send, stream, backend } = await startBooking();

  const live = await (await stream("streamed")).text();
  await send(under("plain"));

  expect(live).toMatch(/tool_finished.*Quince.*turn_end/s);
  expect(await (await stream("streamed")).text()).toBe(live);
  expect((await send(under("streamed"))).body.data.text).toBe("Booked for Quince Lane.");
  expect(await (await stream("plain")).text()).toMatch(/tool_finished.*Quince.*turn_end/s);
  expect(backend.requests).toHaveLength(2);
});

test("whatever a POST creates is created once, for each API key", async () => {
  const { gateway, assistant } = await startBooking();
  const other = connect(
    gateway.url,
    (await gateway.call("POST", "/api/v1/api-keys", { name: "B", scope: "admin" })).key,
  );

  for (const [path, body] of [
    ["/api/v1/sessions", { assistant_id: assistant.id }],
    ["/api/sessions/init-web-call", { agentId: assistant.id }],
    ["/api/v1/api-keys", { name: "Reports", scope: "read" }],
    ["/api/v1/assistants", { name: "Second desk" }],
    ["/api/v1/assistants/import", "name: Third desk\nsystem_prompt: Help."],
  ]) {
    const post = async (api) => {
      const { status, text, headers } = await api.request("POST", path, body, under("k"));
      return { status, text, etag: headers.get("etag") };
    };
    const first = await post(gateway);
    expect(first.status).toBeLessThan(300);
    expect(await post(gateway)).toEqual(first);
    expect((await post(other)).text).not.toBe(first.text);
  }
});

test("a key that comes with another body is refused, and one whose request failed is free", async () => {
  const { gateway, path, send, backend } = await startBooking();
  await send(under("m1"));
  const credential = { name: "shop", value: "first-secret" };
  await gateway.call("POST", "/api/v1/credentials", credential);
  const create = async () => (await gateway.request("POST", "/api/v1/credentials", credential, under("c1"))).status;

  const { status, body } = await gateway.request("POST", path, { text: "Cancel." }, under("m1"));

  expect([status, body.error.message]).toEqual([422, expect.stringMatching(/Idempotency-Key.*another body/)]);
  expect(backend.requests).toHaveLength(1);
  expect(await create()).toBe(409);
  await gateway.call("DELETE", "/api/v1/credentials/shop");
  expect(await create()).toBe(201);
});

test("a request that a crash cut off is not run again", async () => {
  const { send, backend, gateway, llm } = await startBooking({ isHeld: true });
  await gateway.stop();
  const env = {
    ...llm.env,
    ...(await storeSettings(gateway.dataDir)),
    CALLWRIGHT_DATA_DIR: gateway.dataDir,
    CALLWRIGHT_EGRESS_ALLOW: backend.url,
  };
  const crashing = await serveCli([], { env });
  const lost = send(under("m1"), crashing).catch(() => {});
  await expect.poll(() => backend.requests).toHaveLength(1);
  crashing.child.kill("SIGKILL");
  await Promise.all([lost, crashing.exited]);

  const { status, body } = await send(under("m1"), await serveCli([], { env }));

  expect([status, body.error.message]).toEqual([409, expect.stringContaining("may have been carried out")]);
  expect(backend.requests).toHaveLength(1);
});

// The outage is made with a pragma of SQLite's.
if (!ON_POSTGRES)
  test("a key is free again once the store that failed its request is back", async () => {
    const { send, backend, gateway, release } = await startBooking({
      isHeld: true,
      env: { CALLWRIGHT_LOG_LEVEL: "silent" },
    });
    const { database } = gateway.internals.store;
    const first = send(under("m1"));
    await expect.poll(() => backend.requests).toHaveLength(1);

    await sql`pragma query_only = on`.execute(database);
    release();
    expect((await first).status).toBe(503);
    await sql`pragma query_only = off`.execute(database);

    expect((await send(under("m1"))).body.data.text).toBe("Booked for Quince Lane.");
  });

test("kept replies are sealed, go with their session, and otherwise last a day", async () => {
  const { gateway, assistant, send, rows } = await startBooking();
  await send();
  expect(await rows()).toEqual([]);
  const { key } = await gateway.call("POST", "/api/v1/api-keys", { name: "Reports", scope: "read" }, under("k"));
  const { id } = await gateway.call("POST", "/api/v1/sessions", { assistant_id: assistant.id }, under("k"));
  await gateway.session(id).say("Book.", under("k"));

  expect(await rows()).toHaveLength(3);
  expect(await storedText(gateway.dataDir)).not.toContain(key);
  await gateway.call("DELETE", `/api/v1/sessions/${id}`);
  await gateway.internals.upkeep.run(Date.now() + 23 * 3_600_000);
  expect(await rows()).toMatchObject([{ session_id: null }]);
  await gateway.internals.upkeep.run(Date.now() + 25 * 3_600_000);
  expect(await rows()).toEqual([]);
});
