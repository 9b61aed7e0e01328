import { describe, expect, test } from "vitest";
import { textOf } from "../support/client.ts";
import { functionTool, objectSchema, startScene } from "../support/gateway.ts";
import { gate, never } from "../support/http-server.ts";

const book = { toolCall: { name: "book", arguments: { party: 6 } } };
const bookTool = (backend, fields) =>
  functionTool(backend, "book", { parameters_schema: objectSchema({ party: "integer" }), ...fields });
const hits = (backend, count) => expect.poll(() => backend.requests).toHaveLength(count);
const keysOf = (backend) => backend.requests.map(({ headers }) => headers["idempotency-key"]);

test("an interruption aborts a read, and its call still has a result", async () => {
  const aborted = gate();
  const { chat, backend, llm } = await startScene({
    script: [book, { text: "Sure." }],
    answer: (_request, response) => void response.on("close", aborted.open),
    tools: (backend) => [bookTool(backend, { risk_level: "read" })],
  });
  const first = chat.say("Look.");
  await hits(backend, 1);

  await chat.say("Never mind.");

  await aborted.opened;
  expect(await first).toMatchObject({ interrupted: true, tool_calls: [{ status: "cancelled" }] });
  expect(llm.requests[1].messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "tool", "user"]);
});

test("a write outlives an interruption, is shown as running, and is announced once", async () => {
  const booked = gate();
  const { chat, backend, llm } = await startScene({
    script: [book, { text: "You're welcome." }, { text: "Your table is booked." }, { text: "Bye." }],
    answer: () => booked.opened,
    tools: (backend) => [bookTool(backend)],
  });
  const first = chat.say("Book for six.");
  await hits(backend, 1);

  expect((await chat.say("Thanks.")).text).toBe("You're welcome.");
  expect(await first).toMatchObject({ interrupted: true, tool_calls: [{ status: "running" }] });
  expect(llm.lastToolResult()).toContain("still running");
  booked.open({ text: "table 4" });
  await expect.poll(async () => (await chat.record()).transcript.at(-1).text).toBe("Your table is booked.");

  expect(llm.requests[2].messages.at(-1)).toMatchObject({ role: "tool", content: "table 4" });
  // Nobody was listening, so the announcement opens the next reply.
  expect((await chat.say("That's all.")).text).toBe("Your table is booked. Bye.");
  expect(llm.requests).toHaveLength(4);
});

test.each(["while it runs", "before the answer", "during the answer"])(
  "a write repeated after an interruption %s happens once",
  async (moment) => {
    const booked = gate();
    const answer =
      { "before the answer": [{ wait: never }], "during the answer": [{ text: "Your table ", stall: never }] }[
        moment
      ] ?? [];
    const { chat, backend, llm } = await startScene({
      script: [book, ...answer, book, { text: "Booked." }],
      answer: () => booked.opened,
      tools: (backend) => [bookTool(backend)],
    });
    const first = chat.stream("Book for six.");
    await hits(backend, 1);
    if (moment !== "while it runs") {
      booked.open({ text: "table 4" });
      await hits(llm, 2);
    }
    if (moment === "during the answer") await expect.poll(() => textOf(first.seen)).toBe("Your table ");

    const second = chat.stream("Did that work?");
    await expect.poll(() => second.seen).toContainEqual(expect.objectContaining({ type: "tool_started" }));
    booked.open({ text: "table 4" });

    expect(textOf(await second.done)).toBe("Booked.");
    expect(backend.requests).toHaveLength(1);
    expect(llm.lastToolResult()).toContain("table 4");
    const [original, repeat] = (await chat.record()).tool_calls;
    expect(repeat).toMatchObject({ status: "succeeded", result: "table 4", repeat_of: original.id });
  },
);

test("after an interruption, a new address gets a new fare", async () => {
  const setTrip = (to) => ({ toolCall: { name: "set_trip", arguments: { to } } });
  const quote = { toolCall: { name: "quote" } };
  const config = { protocol: "swaig" };
  const { chat, llm } = await startScene({
    script: [setTrip("the zoo"), quote, { wait: never }, setTrip("the port"), quote, { text: "Ok." }],
    answer: ({ path, body }) => ({
      json:
        path === "/quote"
          ? { response: `Fare to ${body.global_data.to}` }
          : { action: { set_global_data: body.argument.parsed[0] } },
    }),
    tools: (backend) => [functionTool(backend, "set_trip", { config }), functionTool(backend, "quote", { config })],
  });
  void chat.say("To the zoo.");
  await hits(llm, 3);

  await chat.say("No, the port.");

  expect(llm.lastToolResult()).toBe("Fare to the port");
});

test("a client that drops its request has not heard the outcome, so its retry does not book again", async () => {
  const { chat, backend, llm } = await startScene({
    script: [book, { wait: never }, book, { text: "Booked." }],
    tools: (backend) => [bookTool(backend)],
  });
  const client = new AbortController();
  const dropped = chat.say("Book.", { signal: client.signal }).catch(() => {});
  await hits(llm, 2);
  client.abort();
  await dropped;

  expect((await chat.say("Book.")).text).toBe("Booked.");
  expect(backend.requests).toHaveLength(1);
});

test("a write finishes, and is recorded, after the session has ended", async () => {
  const booked = gate();
  const { chat, backend } = await startScene({
    script: [book],
    answer: () => booked.opened,
    tools: (backend) => [bookTool(backend)],
  });
  const turn = chat.say("Book.");
  await hits(backend, 1);

  await chat.end();
  booked.open({ text: "table 4" });

  expect(await turn).toMatchObject({ interrupted: true, ended: true });
  await expect
    .poll(async () => (await chat.record()).tool_calls)
    .toMatchObject([{ status: "succeeded", result: "table 4" }]);
});

describe("a write that got no answer", () => {
  test.each([
    ["timed_out", () => never],
    ["unknown", (_request, response) => void response.destroy()],
  ])("is %s, is not repeated until the caller has spoken, and then keeps its key", async (status, lose) => {
    const { chat, backend, llm } = await startScene({
      script: [
        book,
        book,
        { text: "It may have gone through." },
        book,
        { text: "Booked." },
        book,
        { text: "And another." },
      ],
      answer: (request, response) => (backend.requests.length === 1 ? lose(request, response) : { text: "table 4" }),
      tools: (backend) => [bookTool(backend, { timeout_seconds: 1 })],
    });

    const turn = await chat.say("Book.");
    expect(turn.tool_calls.map((call) => call.status)).toEqual([status, "rejected"]);
    expect(llm.requests[1].messages.at(-1).content).toContain("may have happened");
    expect(backend.requests).toHaveLength(1);

    await chat.say("Try again.");
    await chat.say("One more table.");
    const [first, retry, another] = keysOf(backend);
    expect(retry).toBe(first);
    expect(another).not.toBe(first);
  });

  test("is unknown after a restart, and is not replayed", async () => {
    const { chat, backend, restart } = await startScene({
      script: [book],
      answer: () => never,
      tools: (backend) => [bookTool(backend)],
    });
    chat.say("Book.").catch(() => {});
    await hits(backend, 1);

    const record = await (await restart()).chat.record();

    expect(record.tool_calls).toMatchObject([
      { status: "unknown", may_have_happened: true, idempotency_key: keysOf(backend)[0] },
    ]);
    expect(backend.requests).toHaveLength(1);
  });
});

describe("an async tool", () => {
  test.each([
    [{ is_async: true }, ["Started."]],
    [{ config: { async: true }, reply: "model" }, ["Started.", "It is done."]],
    [
      {
        is_async: true,
        reply: "message",
        messages: [{ type: "request_complete", content: "Sent as {{result.ref}}." }],
      },
      ["Started.", "Sent as R1."],
    ],
  ])("%j is acknowledged at once, and its outcome is recorded", async (fields, said) => {
    const done = gate();
    const { chat, llm } = await startScene({
      script: [book, { text: "Started." }, { text: "It is done." }],
      answer: () => done.opened,
      tools: (backend) => [bookTool(backend, fields)],
    });

    expect(await chat.say("Send it.")).toMatchObject({ text: "Started.", tool_calls: [{ status: "running" }] });
    expect(llm.lastToolResult()).toBe("Request accepted and running in the background.");
    done.open({ json: { ref: "R1" } });

    await expect.poll(async () => (await chat.record()).tool_calls[0].status).toBe("succeeded");
    await expect.poll(async () => (await chat.record()).transcript.slice(1).map(({ text }) => text)).toEqual(said);
  });

  test("whose result arrives mid-response waits for that response to end", async () => {
    const [done, mayFinish] = [gate(), gate()];
    const { chat, llm } = await startScene({
      script: [book, { text: "Started.", stall: mayFinish.opened }, { text: "It failed." }],
      answer: () => done.opened,
      tools: (backend) => [bookTool(backend, { is_async: true, reply: "model" })],
    });
    const all = await chat.follow();
    void chat.say("Send it.");
    await hits(llm, 2);

    done.open({ status: 500, text: "boom" });
    await expect.poll(() => all.seen.at(-1)).toMatchObject({ type: "tool_finished", status: "failed" });
    expect(llm.requests).toHaveLength(2);
    mayFinish.open();

    await expect.poll(() => all.seen.slice(-3).map(({ type }) => type)).toEqual(["turn_end", "text", "turn_end"]);
    expect(llm.lastToolResult()).toContain("boom");
  });
});
