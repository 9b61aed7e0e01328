import { expect, test } from "vitest";
import { startGateway } from "../support/gateway.ts";
import { storeSession } from "./history.ts";

test("a step that throws takes back its own work, and fails no session of its batch", async () => {
  const gateway = await startGateway();
  const { journal, store } = gateway.internals;
  const session = () => storeSession(journal, { atMs: 1_000_000, calls: [] });
  const faulty = async (transaction) => {
    await transaction.insertInto("settings").values({ name: "half done", value: "" }).execute();
    throw new Error("a faulty step");
  };

  const outcomes = await Promise.allSettled([session(), session(), journal.run(faulty), session(), session()]);

  expect(outcomes.map(({ reason }) => reason?.cause.message)).toEqual([
    undefined,
    undefined,
    "a faulty step",
    undefined,
    undefined,
  ]);
  expect(await gateway.call("GET", "/api/v1/sessions")).toHaveLength(4);
  expect(await store.database.selectFrom("settings").selectAll().where("name", "=", "half done").execute()).toEqual([]);
  expect((await gateway.request("GET", "/readyz")).status).toBe(200);
});
