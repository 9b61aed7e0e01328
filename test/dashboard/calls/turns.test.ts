import fc from "fast-check";
import { expect, test } from "vitest";
import { recordOfReport } from "../../../dashboard/calls/report.ts";
import { spansOf, turnsOf, waitOf } from "../../../dashboard/calls/turns.ts";

const at = (ms) => new Date(1e12 + ms).toISOString();
const call = (name, start, latency_ms, fields) => ({ name, started_at: at(start), latency_ms, ...fields });
const drawn = (turn) => spansOf(turn).map(({ label, start, length }) => `${label} ${start}+${length}`);

test("a spoken turn's stages follow one another, with reads side by side and a write after them", () => {
  const timings = { endpoint_ms: 500, model_ms: 700, first_text_ms: 950, synthesis_ms: 80, playback_ms: 2000 };
  const [turn, ...others] = turnsOf({
    transcript: [
      { role: "user", text: "Go", at: at(0) },
      { role: "assistant", text: "One moment", kind: "filler", at: at(600) },
      { role: "assistant", text: "Done", at: at(950), timings },
    ],
    tool_calls: [call("fare", 300, 100), call("map", 300, 150), call("book", 300, 200, { idempotency_key: "k" })],
  });
  expect([others, waitOf(turn)]).toEqual([[], 1530]);
  expect(drawn(turn)).toEqual([
    "End of speech 0+500",
    "Model 500+300",
    "fare 800+100",
    "map 800+150",
    "book 950+200",
    "Model 1150+400",
    "First audio 1450+80",
    "Speaking 1530+2000",
  ]);
});

test("a held call's time belongs to the turn that released it", () => {
  const turns = turnsOf({
    transcript: [
      { role: "user", text: "Book", at: at(0) },
      { role: "assistant", text: "Sure?", at: at(200), timings: { model_ms: 200, first_text_ms: 200 } },
      { role: "user", text: "Yes", at: at(5000) },
      { role: "assistant", text: "Booked", at: at(5400), timings: { model_ms: 300, first_text_ms: 400 } },
    ],
    tool_calls: [call("book", 200, 100, { confirmation: { read_back: "Sure?", answer: "Yes" } })],
  });
  expect(turns.map(drawn)).toEqual([["Model 0+200"], ["book 0+100", "Model 100+300"]]);
});

test("SignalWire's report gives lines, calls and timings, without the prompt", () => {
  const timestamp = (ms) => (1e12 + ms) * 1000;
  const record = recordOfReport(
    JSON.stringify({
      call_log: [
        { role: "system", content: "You are a dispatcher." },
        { role: "user", content: "A cab", timestamp: timestamp(0) },
        {
          role: "assistant",
          timestamp: timestamp(400),
          tool_calls: [{ id: "c1", function: { name: "fare", arguments: '{"to":"pier"}' } }],
        },
        { role: "tool", tool_call_id: "c1", content: "$27", execution_latency: 120, timestamp: timestamp(520) },
        {
          role: "assistant",
          content: "It is $27.",
          timestamp: timestamp(900),
          utterance_latency: 350,
          audio_latency: 450,
        },
      ],
      swaig_log: [{ command_name: "fare", url: "https://cabs.example/swaig", post_response: { response: "$27" } }],
    }),
  );
  expect(record.transcript.map(({ text }) => text)).toEqual(["A cab", "It is $27."]);
  expect(record.tool_calls).toMatchObject([
    { name: "fare", arguments: { to: "pier" }, status: "succeeded", result: "$27", latency_ms: 120 },
  ]);
  expect(turnsOf(record).map(waitOf)).toEqual([450]);
});

test("a report with fields of any type opens", () => {
  const json = fc.jsonValue({ maxDepth: 2 });
  const having = (names) =>
    fc.record(Object.fromEntries(names.split(" ").map((name) => [name, json])), { requiredKeys: [] });
  const entries = fc.array(
    having("role content timestamp tool_calls metadata latency command_name epoch_time post_response"),
    { minLength: 1 },
  );
  fc.assert(
    fc.property(entries, entries, having("call_start_date times global_data"), (call_log, swaig_log, rest) => {
      const turns = turnsOf(recordOfReport(JSON.stringify({ call_log, swaig_log, ...rest })));
      for (const { start, length } of turns.flatMap(spansOf)) expect(start + length).not.toBeNaN();
    }),
    { seed: 9, numRuns: 150 },
  );
});
