import { expect, test } from "vitest";
import { toSamples } from "../../src/voice/audio/samples.ts";
import { MULAW, PCM, startCall, tool } from "./call-harness.ts";

/** Each channel of the recording, as the length in milliseconds of each stretch of sound or silence. */
function stretches(recorded, { sampleRate }) {
  const samples = toSamples(Buffer.concat(recorded), "pcm16");
  return [0, 1].map((channel) => {
    const found = [];
    for (let at = channel; at < samples.length; at += 2) {
      const kind = samples[at] === 0 ? "silence" : "sound";
      if (found.at(-1)?.[0] !== kind) found.push([kind, 0]);
      found.at(-1)[1]++;
    }
    return found.map(([kind, count]) => `${kind} ${Math.round((count * 1000) / sampleRate)}`);
  });
}

const performing = (operation, options) =>
  startCall({
    script: [{ call: "act" }, { text: "Done." }, { text: "Yes?" }],
    tools: [tool("act", 0, { metadata: { ms: 0, actions: [{ type: "control", operation }] } })],
    ...options,
  });

test.each([PCM, MULAW])("a $encoding recording holds what each side heard, and nothing of a pause", async (format) => {
  const call = await startCall({ script: [{ text: "A rather long answer." }], format });
  await call.sound(1000);
  expect(call.recorded).toEqual([]);

  await call.call.control({ type: "record", state: "on" });
  await call.sound(400);
  await call.say("Hello.");
  await call.sound(600, 0);
  call.transcriber.onInterim("stop it", false);
  await call.sound(200, 0);
  await call.call.control({ type: "record", state: "paused" });
  await call.sound(3000);
  await call.call.control({ type: "record", state: "on" });
  await call.sound(500, 0);
  await call.conversation.end("caller_ended");

  expect(stretches(call.recorded, format)).toEqual([
    ["sound 400", "silence 1300"],
    ["silence 400", "sound 600", "silence 700"],
  ]);
});

test("a recording is played before the agent goes on, and the caller can talk over it", async () => {
  const whole = await performing({ type: "play", url: "notice.wav" });
  const cut = await performing({ type: "play", url: "notice.wav" });

  for (const call of [whole, cut]) await call.say("Go.");
  await whole.wait(3000);
  await cut.wait(500);
  cut.transcriber.onInterim("skip this", false);

  expect(whole.played()).toMatchObject([
    { text: "notice.wav", until: 2000 },
    { text: "Done.", from: 2000 },
  ]);
  expect(cut.played()).toMatchObject([{ text: "notice.wav", until: 500 }]);
});

test("background audio is mixed under speech, and goes on after it", async () => {
  const call = await performing({ type: "background_audio", url: "cafe.wav" });

  await call.say("Go.");
  await call.wait(3000);

  const levels = call.audio.filter(({ from, until }) => until > from).map(({ audio }) => toSamples(audio, "pcm16")[0]);
  expect([...new Set(levels)]).toEqual([4350, 1000]);
  expect(call.played().at(-1).until).toBe(2000);
});

test("on hold the caller hears the music and is not listened to", async () => {
  const call = await performing({ type: "hold", seconds: 5, url: "music.wav" });

  await call.say("Go.");
  await call.say("Anyone there?");
  await call.wait(6000);

  expect(call.played()).toMatchObject([{ text: "music.wav", from: 0, until: 5000 }, { text: "Done." }]);
  expect(call.requests).toHaveLength(2);
});

test("digits that a script collects do not reach the model", async () => {
  const call = await startCall();

  const collected = call.call.control({ type: "collect_digits", max_digits: 3 });
  for (const key of "429") call.call.receiveKey(key);

  expect(await collected).toEqual({ status: "done", value: "429" });
  expect(call.requests).toEqual([]);
  expect(await call.call.control({ type: "sip_refer", to: "sip:a@b.example" })).toEqual({ status: "not_applicable" });
});

test("hints and the endpoint can be changed during the call", async () => {
  const call = await startCall({ handling: { hints: ["Acme"] } });

  await call.call.control({ type: "add_hints", hints: ["Zed"] });
  await call.call.control({ type: "set_listening", endpoint_ms: 1500 });
  expect(call.listening.options).toMatchObject({ hints: ["Acme", "Zed"], endpointMs: 1500 });
  await call.call.control({ type: "clear_hints" });

  expect(call.listening.options.hints).toEqual(["Acme"]);
});
