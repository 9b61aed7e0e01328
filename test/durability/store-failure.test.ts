import { sql } from "kysely";
import { expect, test } from "vitest";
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
