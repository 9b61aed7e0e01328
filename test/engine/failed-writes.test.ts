import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { functionTool, objectSchema, startScene } from "../support/gateway.ts";

const book = { toolCall: { name: "book", arguments: { day: "Monday" } } };
const bookTool = (backend, fields) =>
  functionTool(backend, "book", { parameters_schema: objectSchema({ day: "string" }), ...fields });
const keysOf = (backend) =>
  backend.requests.filter(({ path }) => path === "/book").map(({ headers }) => headers["idempotency-key"]);
const inTurn =
  (...replies) =>
  () =>
    replies.shift() ?? { json: { ok: true } };

test.each([
  ["a 502", [{ status: 502 }]],
  ["a 504", [{ status: 504 }]],
  ["a 524", [{ status: 524 }]],
  ["a 404 after a redirect", [{ status: 303, headers: { location: "/receipt" } }, { status: 404 }]],
  ["a redirect that leads nowhere", [{ status: 303 }]],
])("after %s a write may have happened: its repeat waits for the caller, and has the same key", async (_, replies) => {
  const { chat, backend } = await startScene({
    script: [book, book, { text: "Shall I try again?" }, book, { text: "Booked." }, book, { text: "Booked." }],
    answer: inTurn(...replies),
    tools: (backend) => [bookTool(backend)],
  });

  expect((await chat.say("Book it.")).tool_calls).toMatchObject([
    { status: "unknown", result: expect.stringContaining("may have happened") },
    { status: "rejected" },
  ]);
  await chat.say("Try again.");
  await chat.say("And another.");

  const [first, retry, another] = keysOf(backend);
  expect([retry === first, another === first]).toEqual([true, false]);
});

test.each([
  ["swaig", { text: 'Warning: undefined index\n{"response": "Booked."}' }],
  ["vapi", { json: { results: [{ toolCallId: "another", result: "Booked." }] } }],
])("a %s write that gets a 200 with no readable result is repeated under its key", async (protocol, reply) => {
  const { chat, backend } = await startScene({
    script: [book, book, { text: "It may have gone through." }],
    answer: () => reply,
    tools: (backend) => [bookTool(backend, { config: { protocol } })],
  });

  expect((await chat.say("Book it.")).tool_calls).toMatchObject([{ status: "failed" }, { status: "failed" }]);
  expect(keysOf(backend)).toEqual(Array(2).fill(keysOf(backend)[0]));
});

test.each([
  [500, 1],
  [503, 1],
  [422, 2],
])("a repeat after a %i runs at once, and the two have %i keys", async (status, keys) => {
  const { chat, backend } = await startScene({
    script: [book, book, { text: "Booked." }],
    answer: inTurn({ status }),
    tools: (backend) => [bookTool(backend)],
  });

  expect((await chat.say("Book it.")).tool_calls).toMatchObject([{ status: "failed" }, { status: "succeeded" }]);
  expect(new Set(keysOf(backend)).size).toBe(keys);
});

test("a payment that a proxy lost is read back again, and keeps its key", async () => {
  const { chat, backend } = await startScene({
    script: [book, book, { text: "It may have gone through." }, book, { text: "Paid." }],
    answer: inTurn({ status: 504 }),
    tools: (backend) => [bookTool(backend, { risk_level: "financial" })],
  });

  for (const line of ["Pay.", "Yes.", "Try again."]) await chat.say(line);
  expect(backend.requests).toHaveLength(1);
  await chat.say("Yes.");

  expect(keysOf(backend)).toEqual(Array(2).fill(keysOf(backend)[0]));
});

test("a DataMap's write is in doubt after a 502, and a read only fails", async () => {
  const { chat } = await startScene({
    script: [{ toolCalls: [{ name: "map" }, book.toolCall] }, { text: "Sorry." }],
    answer: () => ({ status: 502, json: {} }),
    tools: (backend) => [
      {
        name: "map",
        description: "Books.",
        type: "data_map",
        config: { webhooks: [{ url: backend.url, method: "POST", output: { response: "Booked." } }] },
      },
      bookTool(backend, { risk_level: "read" }),
    ],
  });

  expect((await chat.say("Go.")).tool_calls).toMatchObject([{ status: "unknown" }, { status: "failed" }]);
});

test("an async tool's error is recorded, and the model keeps its acknowledgement", async () => {
  const { chat, llm } = await startScene({
    script: [book, { text: "Noted." }, { text: "Bye." }],
    answer: () => ({ status: 500, text: "boom" }),
    tools: (backend) => [bookTool(backend, { is_async: true })],
  });
  await chat.say("Book it.");
  await expect.poll(async () => (await chat.record()).tool_calls).toMatchObject([{ status: "failed", result: /boom/ }]);

  await chat.say("Thanks.");

  expect(llm.lastToolResult()).toBe("Request accepted and running in the background.");
});

const NAME = "José Müller, 5 €";
const latin = Buffer.from(NAME.replace("€", "\x80"), "latin1");

test.each([
  ["Latin-1", { "content-type": "text/plain; charset=ISO-8859-1" }, latin, "succeeded", NAME],
  ["UTF-16", { "content-type": 'text/plain; charset="utf-16le"' }, Buffer.from(NAME, "utf16le"), "succeeded", NAME],
  ["gzip", { "content-encoding": "gzip" }, gzipSync(NAME), "succeeded", NAME],
  ["an encoding that is a charset", { "content-encoding": "UTF-8" }, NAME, "succeeded", NAME],
  ["the charset binary", { "content-type": "application/json; charset=binary" }, NAME, "succeeded", NAME],
  ["broken gzip", { "content-encoding": "gzip" }, NAME, "failed", "could not be unpacked as gzip"],
  [
    "gzip that unpacks past the cap",
    { "content-encoding": "gzip" },
    gzipSync(Buffer.alloc(9 << 20)),
    "failed",
    "is over 8388608 bytes",
  ],
  ["an unknown charset", { "content-type": "text/plain; charset=klingon" }, NAME, "failed", "charset is not known"],
])("a reply in %s", async (_, headers, text, status, result) => {
  const { chat } = await startScene({
    script: [book, { text: "Ok." }],
    answer: () => ({ headers, text }),
    tools: (backend) => [bookTool(backend, { risk_level: "read" })],
  });

  expect((await chat.say("Who?")).tool_calls).toMatchObject([{ status, result: expect.stringContaining(result) }]);
});
