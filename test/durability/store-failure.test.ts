import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { storedText } from "../support/database.ts";
import { functionTool, startScene } from "../support/gateway.ts";

test("a write that cannot be recorded is not sent, and nothing is lost once the store is back", async () => {
  const book = { toolCall: { name: "book" } };
  const { chat, backend, gateway } = await startScene({
    script: [book, { text: "It did not go through." }, book, { text: "Booked." }],
    env: { CALLWRIGHT_LOG_LEVEL: "silent" },
    tools: (backend) => [functionTool(backend, "book")],
  });
  const { database } = gateway.internals.store;

  await sql`pragma query_only = on`.execute(database);
  const refused = await gateway.request("POST", `/api/v1/sessions/${chat.id}/messages`, { text: "Book." });
  await sql`pragma query_only = off`.execute(database);

  expect(refused).toMatchObject({ status: 503, body: { error: { type: "store_unavailable" } } });
  expect(backend.requests).toEqual([]);
  expect((await chat.say("Again.")).text).toBe("Booked.");
  const record = await chat.record();
  expect(record.tool_calls.map(({ status }) => status)).toEqual(["failed", "succeeded"]);
  expect(record.transcript[0].text).toBe("Book.");
});

test("a full disk is a clear refusal, and what was said meanwhile is saved once there is room", async () => {
  const { chat, gateway } = await startScene({
    script: () => ({ text: "Noted." }),
    env: { CALLWRIGHT_LOG_LEVEL: "silent" },
  });
  const { database } = gateway.internals.store;
  const long = "A long story. ".repeat(1000).trim();

  await sql`pragma max_page_count = 1`.execute(database);
  const refusals = [
    await gateway.request("POST", "/api/v1/assistants", { name: "Other", system_prompt: long }),
    await gateway.request("POST", `/api/v1/sessions/${chat.id}/messages`, { text: long }),
  ];
  await sql`pragma max_page_count = 1000000`.execute(database);

  for (const { status, body } of refusals)
    expect([status, body.error.message]).toEqual([503, expect.stringContaining("disk is full")]);
  await expect.poll(async () => (await chat.record()).transcript.map(({ text }) => text)).toEqual([long, "Noted."]);
  expect((await gateway.request("GET", "/readyz")).status).toBe(200);
});

test("an erasure that another reader keeps in the log says so, and is completed afterwards", async () => {
  const { chat, gateway } = await startScene({ script: [{ text: "Noted." }], env: { CALLWRIGHT_LOG_LEVEL: "silent" } });
  await chat.say("I live at Quince Lane.");
  const reader = new Sqlite(join(gateway.dataDir, "callwright.db"));
  reader.exec("begin; select count(*) from entries");

  const { status, body } = await gateway.request("DELETE", `/api/v1/sessions/${chat.id}`);
  reader.close();

  expect([status, body.error.message]).toEqual([503, expect.stringContaining("another program is reading")]);
  await expect.poll(() => storedText(gateway.dataDir)).not.toContain("Quince Lane");
});

test("when the store fails under a write, the message that is sent again does not write again", async () => {
  const book = { toolCall: { name: "book" } };
  const { chat, backend, gateway } = await startScene({
    script: [book, { text: "Booked." }, book, { text: "Booked." }],
    env: { CALLWRIGHT_LOG_LEVEL: "silent" },
    answer: () => sql`pragma query_only = on`.execute(database).then(() => ({ json: { ok: true } })),
    tools: (backend) => [functionTool(backend, "book")],
  });
  const { database } = gateway.internals.store;

  const refused = await gateway.request("POST", `/api/v1/sessions/${chat.id}/messages`, { text: "Book." });
  await sql`pragma query_only = off`.execute(database);

  expect(refused.status).toBe(503);
  expect(await chat.say("Book.")).toMatchObject({ text: "Booked.", tool_calls: [{ status: "succeeded" }] });
  expect(backend.requests).toHaveLength(1);
});
