import fc from "fast-check";
import { expect, test } from "vitest";
import { encodeYielding } from "../../src/api/long-reply.ts";
import { startScene } from "../support/gateway.ts";

test("a reply that is written in slices is the same JSON as one that is written at once", async () => {
  const item = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constant(undefined), fc.constant("नमस्ते 👋".repeat(2000)));
  const list = fc.oneof(fc.array(item, { maxLength: 3 }), fc.array(item, { minLength: 49, maxLength: 52 }));
  const data = fc.oneof(list, fc.dictionary(fc.string(), fc.oneof(item, list), { maxKeys: 3 }));

  await fc.assert(
    fc.asyncProperty(fc.record({ data, findings: fc.option(list, { nil: undefined }) }), async (envelope) => {
      expect((await encodeYielding(envelope)).toString() === JSON.stringify(envelope)).toBe(true);
    }),
    { seed: 22, numRuns: 60 },
  );
});

test("the record of a long conversation comes whole, as JSON", async () => {
  const { gateway, assistant } = await startScene({ script: () => ({ text: "ठीक है 👍" }) });
  const session = await gateway.startSession(assistant.id);
  for (let turn = 0; turn < 25; turn++) await session.say(`"${"é".repeat(3000)}" ${turn}`);

  const { headers, body } = await gateway.request("GET", `/api/v1/sessions/${session.id}`);

  expect(headers.get("content-type")).toBe("application/json; charset=utf-8");
  expect(body.data.transcript).toHaveLength(50);
  expect(body.data.transcript.slice(-2).map(({ text }) => text)).toEqual([`"${"é".repeat(3000)}" 24`, "ठीक है 👍"]);
});
