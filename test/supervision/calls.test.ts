import { expect, test } from "vitest";
import { startPhones } from "../phone/scene.ts";
import { startPhoneCall, VENDORS } from "../realtime/scene.ts";
import { openBrowser } from "../support/browser.ts";
import { API_KEY } from "../support/client.ts";
import { gate } from "../support/http-server.ts";
import { quiet, spoken, wordsIn } from "../support/providers/fake-speech-audio.ts";
import { promptOf, supervise } from "./scene.ts";

/** What is said on the agent's channel of a phone call's WAV file, between two frames. */
function wordsOnRight(file, from = 0, to = file.readUInt32LE(40) / 4) {
  const samples = Int16Array.from({ length: to - from }, (_, at) => file.readInt16LE(46 + 4 * (from + at)));
  return wordsIn(Buffer.from(samples.buffer), { encoding: "pcm16", sampleRate: 8000 });
}

async function callScene(options, carrier = "twilio") {
  const scene = await startPhones(carrier, options);
  const phone = await scene.callIn();
  const [{ id }] = await scene.sessions();
  return { ...scene, id, phone, desk: supervise(scene.gateway, id) };
}

test.each(["twilio", "vonage"])(
  "%s: listeners hear both sides, though one of them has stopped reading",
  async (carrier) => {
    const heard = gate();
    const { phone, desk } = await callScene({ script: () => heard.opened.then(() => ({ text: "Left." })) }, carrier);
    const [stalled, ...listeners] = await Promise.all([desk.listen(), desk.listen(), desk.listen()]);
    stalled.socket.pause();

    // Listeners get the call at its own pace, and two tones at once would be no word.
    phone.play(quiet(600, phone.format));
    phone.speak("where parcel");
    await listeners[0].hears("where parcel");
    heard.open();

    await phone.hears("Left.");
    for (const listener of listeners) await listener.hears("where parcel Left.");
    await phone.hangUp();
    expect(await listeners[0].closed).toBe(1000);
  },
);

test("a listener who joins in mid-sentence hears the rest of it, but not what the caller never heard", async () => {
  const { phone, desk } = await callScene();
  phone.acknowledges = false;
  const words = Array.from({ length: 36 }, (_, at) => `w${"abcdef"[at % 6]}${"abcdef"[Math.floor(at / 6)]}`);
  const said = desk.post("inject", { say: words.join(" ") });
  await phone.hears("wff");
  const listener = await desk.listen();
  await expect.poll(listener.heard).toMatch(/w\w\w w\w\w/);

  await desk.post("takeover", {});
  await said;
  phone.acknowledges = true;
  await desk.post("say", { text: "One moment" });

  await listener.hears("moment");
  expect(phone.clears).toBe(1);
  expect(listener.heard()).not.toContain("wff");
});

test("a supervisor and a caller talk, both are transcribed, and the agent goes on from there", async () => {
  const { phone, desk, llm } = await callScene({ script: [{ text: "Anything else?" }] });
  const listener = await desk.listen();
  const supervisor = await desk.takeOver("voice");

  supervisor.speak("person speaking");
  await phone.hears("person speaking");
  await listener.hears("person speaking");
  phone.speak("lost parcel");
  await supervisor.hears("lost parcel");
  await supervisor.reads("lost parcel");
  expect(llm.requests).toEqual([]);
  // Nothing has ended this utterance when the call is handed back.
  supervisor.socket.send(spoken("new one tomorrow"));
  supervisor.send({ type: "hand_back", note: "Be brief." });

  await phone.hears("tomorrow Anything else?");
  expect(supervisor.heard()).toBe("lost parcel");
  expect(promptOf(llm)).toMatch(/"person speaking".*lost parcel.*"new one tomorrow".*handed.*Be brief/s);
  expect(await desk.lines()).toContain("supervisor: person speaking");
});

test("the recording marks where a person spoke, and a replay stops there", async () => {
  const { phone, desk, gateway, id, record, endsAs } = await callScene({
    settings: { call_handling: { record: true } },
  });
  const listener = await desk.listen();
  // The fake phone plays the greeting in no time, and the recording does not.
  await listener.hasPlayed(500);
  const supervisor = await desk.takeOver("voice");
  supervisor.socket.send(spoken("person speaking here"));
  await listener.hears("here");
  await desk.post("hand-back", { respond: false });
  await desk.post("inject", { say: "Bye for now" });
  await listener.hears("for");
  await phone.hangUp();
  await endsAs("caller_ended");

  const download = async (headers) => {
    const url = `${gateway.url}/api/v1/sessions/${id}/recording`;
    return Buffer.from(await (await fetch(url, { headers: { "x-api-key": API_KEY, ...headers } })).arrayBuffer());
  };
  await expect.poll(async () => wordsOnRight(await download())).toContain("Bye");
  const file = await download();
  const start = file.readUInt32LE(file.lastIndexOf("cue ") + 32);
  const length = file.readUInt32LE(file.lastIndexOf("ltxt") + 12);
  expect(wordsOnRight(file, start, start + length)).toMatch(/^person speaking( here)?$/);
  expect([file.includes("Supervisor: Operator\0"), file.readUInt32LE(4)]).toEqual([true, file.length - 8]);
  expect((await download({ range: "bytes=-200" })).equals(file.subarray(-200))).toBe(true);
  expect((await record()).transcript.find(({ kind }) => kind === "takeover").recording_ms).toBe(start / 8);
  expect(JSON.stringify(await desk.post("replay", {}))).not.toContain("person speaking");
});

test("no silence timer fires during a takeover, and the agent speaks when the socket drops", async () => {
  const call_handling = {
    idle_prompt_ms: 1000,
    idle_message: "Hello?",
    idle_end_ms: 0,
    max_idle_prompts: 10,
    background_sound: "office",
  };
  const { phone, desk } = await callScene({ script: [{ text: "I am back." }], settings: { call_handling } });
  const supervisor = await desk.takeOver("text");
  await supervisor.hasPlayed(1500);
  expect((await desk.lines()).at(-1)).toMatch(/^takeover/);

  supervisor.socket.terminate();

  await expect.poll(desk.lines).toContain("assistant: I am back.");
  await expect.poll(desk.lines).toContain("line: Hello?");
  expect(phone.isOver).toBe(false);
});

test("listeners get nothing while the recording is paused, or a secret is keyed in", async () => {
  const settings = { call_handling: { record: true } };
  const { phone, desk, gateway, id } = await callScene({ script: [{ text: "Noted." }], settings });
  const listener = await desk.listen();
  await desk.post("recording", { state: "paused" });
  await expect.poll(() => listener.ofType("supervision").at(-1).audio).toBe("private");
  phone.play(spoken("maiden name", phone.format));
  const supervisor = await desk.takeOver("voice");
  phone.speak("hush");
  await supervisor.hears("hush");
  await expect.poll(() => supervisor.ofType("line").at(-1).text).toContain("hush");
  await desk.post("hand-back", { respond: false });
  expect(JSON.stringify(listener.events)).not.toMatch(/maiden|hush/);
  await desk.post("recording", { state: "on" });

  const { line } = await gateway.internals.sessions.get(id);
  const secret = line.control({ type: "collect_digits", is_secret: true });
  phone.play(spoken("tones", phone.format));
  phone.press("7391#");
  expect((await secret).value).toBe("7391");
  phone.play(spoken("public", phone.format));

  await listener.hears("public");
  expect(listener.heard() + JSON.stringify(listener.ofType("line"))).not.toMatch(/tones|7391/);
});

test("a browser's call is followed from before its audio begins, and cannot be taken over until then", async () => {
  const { gateway, assistant } = await startPhones("twilio");
  const session = await gateway.startSession(assistant.id, { channel: "web" });
  const desk = supervise(gateway, session.id);
  const listener = await desk.listen();
  expect(await desk.refusal("takeover")).toMatch(/^409 This conversation has not begun/);

  await desk.post("whisper", { text: "Be brief.", respond: true });

  const caller = await openBrowser(session.socket_url);
  await listener.hears("Depot here.");
  const supervisor = await desk.takeOver("voice");
  supervisor.speak("good morning");

  await expect.poll(caller.heard).toContain("good morning");
  expect(
    listener
      .ofType("supervision")
      .map(({ audio }) => audio)
      .slice(0, 2),
  ).toEqual(["none", "on"]);
});

test.each(Object.keys(VENDORS))(
  "%s: a speech-to-speech model is whispered to, and learns of a takeover",
  async (name) => {
    const { phone, gateway, vendor, atRest } = await startPhoneCall(name, {
      script: [{ text: "It left." }, { text: "Anything else?" }],
    });
    const [{ id }] = await gateway.call("GET", "/api/v1/sessions");
    const desk = supervise(gateway, id);
    await desk.post("whisper", { text: "Mention the voucher." });
    phone.speak("where is it");
    await phone.hears("It left.");
    await atRest();
    expect(JSON.stringify(vendor.views[0])).toContain("Mention the voucher.");

    const supervisor = await desk.takeOver("voice");
    supervisor.speak("person speaking");
    await supervisor.reads("person speaking");
    phone.speak("lost parcel");
    await supervisor.reads("lost parcel");
    expect(vendor.views).toHaveLength(1);
    supervisor.send({ type: "hand_back" });

    await phone.hears("person speaking Anything else?");
    expect(JSON.stringify(vendor.views[1])).toMatch(/person speaking.*lost parcel/);
  },
);

test("a typed line that waits behind another is read before the hand-back, though the caller speaks", async () => {
  const { phone, desk } = await callScene({ script: () => ({ text: "Anything else?" }) });
  const supervisor = await desk.takeOver("text");
  phone.acknowledges = false;
  const first = "I have looked at your order and a new parcel will leave our depot today";

  supervisor.send({ type: "say", text: first });
  supervisor.send({ type: "say", text: "Keep the old one" });
  supervisor.send({ type: "hand_back" });
  await phone.hears("depot today");
  phone.press("1#");
  phone.acknowledges = true;

  await phone.hears("Keep the old one Anything else?");
  const kinds = (await desk.lines()).map((line) => line.split(":")[0]);
  expect(kinds.lastIndexOf("supervisor")).toBeLessThan(kinds.indexOf("hand_back"));
});

test("lines that a lost supervisor left waiting are not read once someone else has taken over", async () => {
  const { phone, desk } = await callScene({ script: () => ({ text: "Anything else?" }) });
  const lost = await desk.takeOver("text");
  phone.acknowledges = false;
  const first = "I have looked at your order and a new parcel will leave our depot today";
  for (const text of [first, "Old second", "Old third", "Old fourth"]) lost.send({ type: "say", text });
  await phone.hears("I have looked");

  lost.socket.terminate();
  await expect.poll(async () => (await desk.state()).takeover).toBe(null);
  await desk.takeOver("text");
  phone.acknowledges = true;
  await desk.post("say", { text: "Fresh start" });

  await phone.hears("Fresh start");
  expect((await desk.lines()).join("\n").split("takeover:").at(-1)).not.toContain("Old");
});
