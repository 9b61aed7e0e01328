import { expect, test } from "vitest";
import { startCall, tool } from "./call-harness.ts";

const ANSWER = "That parcel has shipped and is due on Friday in the early afternoon. Anything more?";
const script = ({ messages }) => (messages.at(-1).role === "user" ? { call: "lookup" } : { text: ANSWER });
const delays = { firstTokenMs: 300, tokenMs: 10, firstAudioMs: 150 };
const start = (fields, options) => startCall({ script, tools: [tool("lookup", 200, fields)], ...delays, ...options });

/** Each word takes 300 ms and is transcribed 100 ms later; a number is a pause. Returns when the speech ended. */
async function speak(call, parts) {
  const words = [];
  for (const part of parts) {
    await (typeof part === "number" ? call.sound(part, 0) : call.sound(300));
    if (typeof part === "number") continue;
    words.push(part);
    const text = words.join(" ");
    call.clock.after(100, () => call.transcriber.onInterim(text, false));
  }
  const endedAt = call.clock.now();
  await call.sound(700, 0);
  call.transcriber.onFinal(`${words.join(" ")}?`);
  await call.wait(8000);
  return endedAt;
}

const QUESTION = ["has", "my", "parcel", "left"];
const template = { reply: "message", messages: [{ type: "request_complete", content: "It has {{result.status}}." }] };

test.each([
  ["reply: model", {}, {}, 1220],
  ["reply: message", template, {}, 860],
  ["speculation off", {}, { speculate: false }, 1800],
])("from the end of speech to the result's first audio, with %s", async (_, fields, handling, ms) => {
  const call = await start(fields, { handling });

  const endedAt = await speak(call, QUESTION);

  expect(call.played()[0]).toMatchObject({ text: expect.stringContaining("shipped"), from: endedAt + ms });
  expect(call.runs).toHaveLength(1);
  expect(call.synthesised).toEqual([...new Set(call.synthesised)]);
});

test("on a line too quiet to judge, a transcript that comes in a batch starts the model at once", async () => {
  const call = await start();

  call.transcriber.onInterim("has my parcel left", false);
  await call.wait(0);

  expect(call.requests).toMatchObject([{ at: 0 }]);
});

test("a write does not start on a guess", async () => {
  const call = await start({ risk_level: "write" });

  const endedAt = await speak(call, QUESTION);

  expect(call.runs).toEqual([{ name: "lookup", at: endedAt + 950 }]);
});

test("on utterances full of pauses, wasted requests are recorded and bounded", async () => {
  const call = await start();

  for (let turn = 0; turn < 10; turn++)
    await speak(call, ["parcel", 400, "five", 400, "no", 400, "six", 400, "please"]);

  const { model_requests, wasted_model_requests } = call.conversation.state.usage;
  expect(wasted_model_requests).toBeGreaterThan(0);
  expect(call.requests).toHaveLength(model_requests + wasted_model_requests);
  expect(call.requests.length / model_requests).toBeLessThanOrEqual(1.6);
});

test("a guess is dropped as the caller goes on, and a call of one turn wastes no more than two", async () => {
  const call = await start();

  await speak(call, ["parcel", "five", 400, "no", 400, "six", 400, "seven", 400, "eight"]);

  expect(call.conversation.state.usage).toMatchObject({ model_requests: 2, wasted_model_requests: 2 });
});

test("a pause after an unfinished phrase starts nothing", async () => {
  const call = await start();

  await speak(call, ["where", "is", "my", 600, "parcel"]);

  expect(call.requests).toHaveLength(2);
});

test("a turn records its stages, and the call its speech usage", async () => {
  const call = await start({}, { handling: { speculate: false } });

  await speak(call, QUESTION);

  expect(call.transcript().at(-1).timings).toEqual({
    endpoint_ms: 700,
    model_ms: 390 + 450,
    tool_ms: 200,
    first_text_ms: 890,
    synthesis_ms: 150,
    playback_ms: (ANSWER.length - 2) * 50,
  });
  expect(call.conversation.state.usage).toMatchObject({
    transcribed_ms: 1800,
    synthesised_characters: ANSWER.length - 2,
  });
});
