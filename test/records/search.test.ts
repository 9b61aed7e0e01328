import fc from "fast-check";
import { expect, test } from "vitest";
import { functionTool, objectSchema, startGateway, startScene } from "../support/gateway.ts";
import { storeSession } from "./history.ts";

const START = Date.parse("2026-03-01T00:00:00Z");
const MINUTE = 60_000;
const time = (ms) => new Date(ms).toISOString();

const assistant = fc.constantFrom("a", "b");
const tool = fc.constantFrom("find", "book", "pay");
const status = fc.constantFrom("succeeded", "failed", "rejected");
const channel = fc.constantFrom("chat", "phone_inbound");
const sessionStatus = fc.constantFrom("active", "ended");
const identifier = fc.constantFrom("ann", "bob", "cy");
// Few distinct times, so that pages and ranges end in ties.
const moment = fc.integer({ min: 0, max: 12 }).map((n) => START + n * 20 * MINUTE);

async function startWithHistory() {
  const gateway = await startGateway();
  await gateway.internals.upkeep.close();
  const call = fc.record({ name: tool, status, latency_ms: fc.nat(900), gap: fc.nat(2) });
  const session = fc.record({
    atMs: moment,
    assistant_id: assistant,
    channel,
    status: sessionStatus,
    caller_identifier: identifier,
    calls: fc.array(call, { maxLength: 5 }),
  });
  const sessions = fc.sample(session, { numRuns: 60, seed: 7 }).sort((a, b) => a.atMs - b.atMs);
  for (const each of sessions) {
    let atMs = each.atMs;
    for (const call of each.calls) {
      atMs += call.gap * 20 * MINUTE;
      call.atMs = atMs;
    }
    each.id = await storeSession(gateway.internals.journal, each);
  }
  const calls = sessions.flatMap((session) => session.calls.map((call, seq) => ({ ...call, seq, session })));
  calls.sort((a, b) => b.atMs - a.atMs || b.session.id.localeCompare(a.session.id) || b.seq - a.seq);
  return { gateway, sessions: sessions.toReversed(), calls };
}

async function allPages(gateway, path, filter) {
  const items = [];
  for (let cursor: string; cursor !== null; ) {
    const query = new URLSearchParams({ ...filter, limit: 25, ...(cursor && { cursor }) });
    const { body } = await gateway.request("GET", `/api/v1/${path}?${query}`);
    items.push(...body.data);
    cursor = body.next_cursor;
  }
  return items;
}

const someOf = (fields) =>
  fc
    .record({ ...fields, from: moment.map(time), to: moment.map(time) }, { requiredKeys: [] })
    .filter(({ from, to }) => !from || !to || from < to);
const isWithin = (atMs, { from, to }) => (!from || time(atMs) >= from) && (!to || time(atMs) < to);
const allows = (wanted, value) => wanted === undefined || [wanted].flat().includes(value);
const isOf = (session, filter) =>
  allows(filter.assistant_id, session.assistant_id) && allows(filter.channel, session.channel);

test("any mix of filters pages through exactly the matching calls, newest first", async () => {
  const { gateway, calls } = await startWithHistory();
  const filters = someOf({ assistant_id: assistant, tool, channel, status: fc.uniqueArray(status, { minLength: 1 }) });

  for (const filter of [{}, ...fc.sample(filters, { numRuns: 60, seed: 1 })]) {
    const expected = calls.filter(
      (call) =>
        isOf(call.session, filter) &&
        allows(filter.tool, call.name) &&
        allows(filter.status, call.status) &&
        isWithin(call.atMs, filter),
    );
    const found = await allPages(gateway, "tool-calls", filter);
    expect(found.map(({ session_id, id }) => [session_id, id])).toEqual(
      expected.map(({ session, seq }) => [session.id, `call_${seq}`]),
    );
  }
});

test("any mix of filters pages through exactly the matching sessions, each once", async () => {
  const { gateway, sessions, calls } = await startWithHistory();
  const filters = someOf({
    assistant_id: assistant,
    channel,
    status: sessionStatus,
    tool,
    tool_status: status,
    identifier,
  });

  for (const filter of [{}, { tool: "find" }, ...fc.sample(filters, { numRuns: 150, seed: 2 })]) {
    const byCall = calls
      .filter((call) => allows(filter.tool, call.name) && allows(filter.tool_status, call.status))
      .filter((call) => isWithin(call.atMs, filter))
      .map((call) => call.session);
    const candidates =
      filter.tool || filter.tool_status ? [...new Set(byCall)] : sessions.filter(({ atMs }) => isWithin(atMs, filter));
    const expected = candidates.filter(
      (each) =>
        isOf(each, filter) && allows(filter.status, each.status) && allows(filter.identifier, each.caller_identifier),
    );
    const found = await allPages(gateway, "sessions", filter);
    expect(found.map(({ id }) => id)).toEqual(expected.map(({ id }) => id));
  }
});

test("statistics give exact counts and percentiles, for each tool and in buckets", async () => {
  const gateway = await startGateway();
  const call = (name, status, latency_ms, minutes) => ({ name, status, latency_ms, atMs: START + minutes * MINUTE });
  // More calls than one slice takes, most of them in a single millisecond.
  const many = Array.from({ length: 2500 }, (_, n) => call("find", "succeeded", n + 1, n < 1500 ? 1 : 121 + n / 500));
  const others = [
    call("book", "timed_out", 9000, 5),
    call("book", "rejected", 0, 6),
    { ...call("book", "succeeded", 0, 7), repeat_of: "call_0" },
    call("book", "succeeded", 1, 180),
  ];
  await storeSession(gateway.internals.journal, { atMs: START, calls: [...many, ...others] });

  const stats = await gateway.call(
    "GET",
    "/api/v1/tool-calls/stats?from=2026-03-01&to=2026-03-01T04:00:00+01:00&interval=hour",
  );

  expect(stats).toMatchObject({ count: 2503, by_status: { succeeded: 2501, timed_out: 1, rejected: 1 } });
  expect(stats.buckets.map(({ start, count, latency_ms }) => [start, count, latency_ms?.max])).toEqual([
    [time(START), 1503, 9000],
    [time(START + 60 * MINUTE), 0, undefined],
    [time(START + 120 * MINUTE), 1000, 2500],
  ]);
  expect(stats.tools).toMatchObject([
    {
      name: "find",
      count: 2500,
      latency_ms: { p50: 1250, p90: 2250, p95: 2375, p99: 2475, max: 2500 },
      buckets: [{ latency_ms: { p50: 750 } }, { latency_ms: { p50: 2000 } }],
    },
    { name: "book", count: 3, latency_ms: { p50: 9000 } },
  ]);
});

test("a live turn's call is found and counted, with only its public fields and its sensitive values masked", async () => {
  const { gateway, chat, assistant } = await startScene({
    script: [{ toolCall: { name: "verify", arguments: { pin: "4821" } } }, { text: "Thank you." }],
    tools: (backend) => [
      functionTool(backend, "verify", {
        parameters_schema: objectSchema({ pin: "string" }),
        config: { parameters: [{ name: "pin", sensitive: true }] },
      }),
    ],
  });
  await chat.say("My PIN is 4821.");

  const [found] = await gateway.call("GET", `/api/v1/tool-calls?session_id=${chat.id}&status=succeeded`);
  const record = await chat.record();

  expect(found).toMatchObject({ assistant_id: assistant.id, channel: "chat", arguments: { pin: "[redacted]" } });
  expect(Object.keys(record.tool_calls[0]).sort().join(" ")).toBe(
    "arguments attempts id idempotency_key latency_ms name result started_at status",
  );
  expect(record).toMatchObject({ summary: null, usage: { model_requests: 2 } });
  expect(Object.keys(record.transcript.at(-1).timings)).toEqual(expect.arrayContaining(["model_ms", "tool_ms"]));
  expect(await gateway.call("GET", "/api/v1/tool-calls?status=running")).toEqual([]);
  expect((await gateway.call("GET", "/api/v1/tool-calls/stats")).tools).toMatchObject([{ name: "verify", count: 1 }]);
});

test.each([
  ["tool-calls?status=fine&limit=0&from=yesterday&cursor=x", ["cursor", "from", "limit", "status[0]"]],
  ["sessions?from=2026-03-02&to=2026-03-01", ["to"]],
  ["sessions?from=2026-03-01T09:00:00&to=9999-12-31T23:59:59-10:00", ["from", "to"]],
  ["sessions?tool=a&tool=b&channel=", ["channel[0]", "tool"]],
  ["tool-calls/stats?from=2020-01-01&interval=minute", ["interval"]],
])("%s is refused, naming each fault", async (path, fields) => {
  const { status, body } = await (await startGateway()).request("GET", `/api/v1/${path}`);

  expect([status, Object.keys(body.error.errors).sort()]).toEqual([422, fields]);
});
