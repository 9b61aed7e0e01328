import { expect, test } from "vitest";
import { MULAW, PCM, startCall, textsOf, tool } from "./call-harness.ts";

const STORY = "The first van left at nine. The second one is still being loaded. The third has broken down.";
const story = (options) => startCall({ script: [{ text: [STORY] }, { text: "Of course." }], ...options });
const booking = (options) =>
  startCall({
    script: ({ messages }) => (messages.at(-1).role === "user" ? { call: "book" } : { text: "Done." }),
    tools: [
      tool("book", 10, { risk_level: "write", requires_confirmation: true, read_back: "Shall I book the van now?" }),
    ],
    ...options,
  });

test.each([
  ["marks", { marks: 0 }, "The first van left at nine. The second one"],
  ["the clock, in µ-law", { marks: "none", format: MULAW }, "The first van left at nine. The second one"],
  ["marks that say the far end is behind", { marks: 2500, format: PCM }, "The first van left at nine."],
])("barge-in stops playback at once, and history keeps what was heard, by %s", async (_, options, heard) => {
  const call = await story(options);
  await call.say("Where are the vans?");
  await call.wait(2150);

  call.transcriber.onInterim("hang", false);
  expect(call.clears).toEqual([2150]);
  await call.say("Hang on.");
  await call.wait(1200);

  expect(textsOf(call.requests.at(-1).messages)).toEqual(["Where are the vans?", heard, "Hang on."]);
});

test.each(["", "[cough]", "Mm-hm.", "Uh-huh, yeah.", "Okay."])("%j does not interrupt", async (sound) => {
  const call = await story();
  await call.say("Where are the vans?");
  await call.wait(1000);

  call.transcriber.onSpeechStart();
  await call.sound(300);
  call.transcriber.onInterim(sound, true);
  call.transcriber.onFinal(sound);
  await call.wait(6000);

  expect(call.clears).toEqual([]);
  expect(textsOf(call.transcript())).toEqual(["Where are the vans?", STORY]);
});

test("a long sound interrupts before it has words, and the agent goes on if none come", async () => {
  const call = await story();
  await call.say("Where are the vans?");
  await call.wait(1000);

  call.transcriber.onSpeechStart();
  await call.sound(1000);
  expect(call.clears).toHaveLength(1);
  await call.wait(4000);

  expect(call.played().at(-1).text).toBe("Of course.");
});

test("barge_in_min_words lets short remarks pass", async () => {
  const call = await story({ handling: { barge_in_min_words: 3 } });
  await call.say("Where are the vans?");

  call.transcriber.onInterim("oh dear", false);
  expect(call.clears).toEqual([]);
  call.transcriber.onInterim("oh dear stop", false);

  expect(call.clears).toEqual([0]);
});

test("with barge_in off, what is said over the agent is answered afterwards", async () => {
  const call = await story({ handling: { barge_in: false } });
  await call.say("Where are the vans?");

  call.transcriber.onInterim("can you", false);
  await call.say("Can you text me?");
  await call.wait(6000);

  expect(textsOf(call.transcript())).toEqual(["Where are the vans?", STORY, "Can you text me?", "Of course."]);
});

test("a protected first message is heard whole", async () => {
  const settings = { first_message: "Calls are recorded." };
  const call = await startCall({ script: [{ text: "Hi." }], settings, handling: { protect_first_message: true } });

  call.transcriber.onInterim("hello there", false);
  await call.say("Hello there.");
  await call.wait(3000);

  expect(call.played()).toMatchObject([{ from: 0, until: 950 }, { text: "Hi." }]);
});

test.each([0, "none"])(
  "a yes after a read-back releases the call, and one during it does not (marks: %s)",
  async (marks) => {
    const call = await booking({ marks });
    await call.say("Book it.");
    await call.wait(500);

    await call.say("Yes.");
    await call.wait(1000);
    expect(call.runs).toEqual([]);
    await call.say("Yes.");
    await call.wait(2000);

    expect(call.runs).toHaveLength(1);
  },
);

test("a yes that began before the read-back was over releases nothing", async () => {
  const call = await booking();
  await call.say("Book it.");
  await call.wait(1000);

  call.transcriber.onSpeechStart();
  await call.wait(2500);
  call.transcriber.onFinal("Yes.");
  await call.wait(100);

  expect(call.runs).toEqual([]);
});

test("a read-back that could not be synthesised cannot be confirmed", async () => {
  const call = await booking({ voiceFails: () => true });

  await call.say("Book it.");
  await call.wait(5000);

  expect(call.conversation.state.end_reason).toBe("voice_failed");
  expect(call.events.filter(({ type }) => type === "error")).toHaveLength(1);
  expect(textsOf(call.transcript())).toEqual(["Book it.", "The voice failed."]);
});

test("a far end that never acknowledges is waited for once, and its caller's yes is not lost", async () => {
  const call = await startCall({ script: [{ text: "Is that all?" }, { text: "Good." }], marks: "never" });
  await call.say("A van, please.");
  await call.wait(1000);

  await call.say("Yes.");
  await call.wait(2600 + 250);

  expect(textsOf(call.transcript())).toEqual(["A van, please.", "Is that all?", "Yes.", "Good."]);
  expect(call.conversation.isAtRest).toBe(true);
});

test("a silent caller is prompted twice, and a word starts the count again", async () => {
  const handling = { idle_prompt_ms: 2000, idle_end_ms: 0, idle_instruction: "Ask if they are there." };
  const call = await startCall({ script: () => ({ text: "Hello?" }), handling });

  await call.wait(60_000);
  expect(call.requests).toHaveLength(2);
  expect(call.requests[0].messages).toEqual([{ role: "system", text: "Ask if they are there." }]);
  await call.say("Sorry.");
  await call.wait(60_000);

  expect(call.requests).toHaveLength(5);
  expect(call.conversation.ended).toBe(false);
});

test("at its maximum duration the call says goodbye and ends, leaving no timer or stream", async () => {
  const handling = { max_duration_seconds: 5, max_duration_instruction: "Time is up.", record: true };
  const call = await startCall({ script: [{ text: "I have to go." }], handling });

  await call.wait(6000);
  call.cancelLimit();

  expect(call.played()).toMatchObject([{ text: "I have to go.", from: 5000, until: 5650 }]);
  expect(call.conversation.state.end_reason).toBe("max_duration");
  expect([call.clock.pending, call.listening.isOpen]).toEqual([0, false]);
});

test("a transcriber that gives up ends the call with a goodbye", async () => {
  const call = await startCall();
  const failure = new Error("The transcriber is down.");

  call.transcriber.onFailure(failure);
  await call.wait(1000);

  expect(call.faults.splice(0)).toEqual([failure]);
  expect(textsOf(call.played())).toEqual(["Goodbye."]);
  expect(call.conversation.state.end_reason).toBe("transcriber_failed");
});

test("hints go to the transcriber and rewrite its text, and pronunciations change only the audio", async () => {
  const handling = {
    endpoint_ms: 700,
    hints: ["Swiftline", { hint: "Acme", pattern: "ack ?me", replace: "Acme", ignore_case: true }],
    pronunciations: [{ replace: "ETA", with: "E T A" }],
  };
  const call = await startCall({ script: [{ text: "The **ETA** is in the details. 🚚" }], handling });

  await call.say("Is it with Ack me?");
  await call.wait(3000);

  expect(call.listening.options).toMatchObject({ hints: ["Swiftline", "Acme"], endpointMs: 700 });
  expect(call.synthesised).toEqual(["The E T A is in the details."]);
  expect(textsOf(call.transcript())).toEqual(["Is it with Acme?", "The **ETA** is in the details. 🚚"]);
});
