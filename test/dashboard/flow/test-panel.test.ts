import { expect, test } from "vitest";
import { convertAudio } from "../../../src/voice/audio/converter.ts";
import { retellAgent } from "../../moving-in/exports.ts";
import { startFakeDeepgram } from "../../support/providers/fake-deepgram.ts";
import { quiet, spoken, WIDEBAND, wordsIn } from "../../support/providers/fake-speech-audio.ts";
import { PATIENCE } from "../../web/harness.ts";
import { importDesk, openDashboard, startWorld } from "../harness.ts";

const KEYLESS_VOICE = { provider: "elevenlabs", name: "21m00Tcm4TlvDq8ikWAM" };

test("a test by text needs no speech service, even across a handoff, and one by voice says what is missing", async () => {
  const world = await startWorld({ env: { CALLWRIGHT_LOG_LEVEL: "silent" } });
  const { gateway } = world;
  const { id } = await gateway.call(
    "POST",
    "/api/v1/assistants/import",
    retellAgent({}, { voice_id: "11labs-Adrian" }),
  );
  await gateway.call("PATCH", `/api/v1/assistants/${id}`, {
    voice: KEYLESS_VOICE,
    tools: [{ name: "to_billing", description: "Invoices.", type: "handoff", config: { assistant: "Billing" } }],
    squad: [{ name: "Billing", first_message: "Billing here.", voice: KEYLESS_VOICE }],
  });
  const { tab, visit, tester, say } = await openDashboard(gateway, { microphone: quiet(1000) });
  await visit(`/agents/${id}`);
  await tester.press("Start by voice");
  await tester.sees(/elevenlabs.* is not set up/i);

  await tester.press("Start by text");
  await tester.sees("Parcel desk.");
  await say("to_billing {}");
  await tester.sees("Billing here.");
  await tester.sees("Now at Billing");

  await tester.press("Go on by voice");
  await tester.sees(/elevenlabs.* is not set up/i);
  await tab.getByRole("button", { name: "Go on by voice" }).waitFor();
  await say("Still there?");
  await tester.sees("Heard: Still there?");
  expect(await gateway.call("GET", "/api/v1/sessions")).toMatchObject([{ status: "active" }]);
});

test("a double click or a double Enter starts one conversation, and sends one message", async () => {
  const world = await startWorld();
  const { gateway } = world;
  const { id } = await importDesk(world, { caller_identity: { enabled: false } });
  const { tab, visit, tester } = await openDashboard(gateway);
  const button = (name) => tab.getByRole("button", { name, exact: true });
  const twiceAtOnce = (name) => button(name).evaluate((element) => [element.click(), element.click()]);
  await visit(`/agents/${id}`);
  await twiceAtOnce("Start by text");
  await tester.field("Message").fill("One");
  await twiceAtOnce("Send");
  await tester.sees("Heard: One");
  await button("End").dblclick();

  // The microphone's button comes to lie under the pointer, and this browser would refuse it aloud.
  const { width, height } = await button("Start by text").boundingBox();
  await button("Start by text").dblclick({ position: { x: width - 55, y: height / 2 } });
  await tester.field("Message").fill("Two");
  await tab.keyboard.press("Enter");
  await tab.keyboard.press("Enter");
  await tester.sees("Heard: Two");
  expect(await tab.getByRole("alert").allInnerTexts()).toEqual([]);
  expect(await gateway.call("GET", "/api/v1/sessions")).toHaveLength(2);
  expect(world.llm.requests.map(({ messages }) => messages.slice(1).map(({ content }) => content))).toEqual([
    ["One"],
    ["Two"],
  ]);
});

test("in a test by voice, the caller's speech is heard and the agent's answer reaches the loudspeaker", async () => {
  const deepgram = await startFakeDeepgram();
  const script = ({ messages }) => ({ text: /taxi/.test(messages.at(-1).content) ? "Certainly madam" : "Pardon" });
  const world = await startWorld({ script, env: deepgram.env });
  const { id } = await importDesk(world, { speaks_first: false, call_handling: { barge_in: false } });
  const microphone = Buffer.concat([quiet(2000), spoken("one taxi please"), quiet(3000)]);
  const { tab, visit, tester } = await openDashboard(world.gateway, { microphone });
  await visit(`/agents/${id}`);
  await tab.evaluate(() => {
    // Filtering, meant for a room, would take the fake speech's tones for noise.
    const { getUserMedia } = MediaDevices.prototype;
    const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
    MediaDevices.prototype.getUserMedia = function () {
      return getUserMedia.call(this, { audio });
    };
    window.played = [];
    const { connect } = AudioNode.prototype;
    AudioNode.prototype.connect = function (target) {
      if (!(target instanceof AudioDestinationNode)) return connect.call(this, target);
      const tap = this.context.createScriptProcessor(16_384, 1, 1);
      tap.onaudioprocess = ({ inputBuffer }) => played.push(...inputBuffer.getChannelData(0));
      window.playedRate = this.context.sampleRate;
      connect.call(this, tap);
      connect.call(tap, target);
      return connect.call(this, target);
    };
  });
  await tester.press("Start by voice");

  const log = tab.getByRole("log", { name: "Conversation" });
  await expect.poll(() => log.innerText(), PATIENCE).toMatch(/taxi.*Certainly madam/s);
  const wordsPlayed = async () => {
    const [base64, sampleRate] = await tab.evaluate(() => {
      const { buffer } = Int16Array.from(played, (sample) => sample * 32_767);
      return [btoa(Array.from(new Uint8Array(buffer), (byte) => String.fromCharCode(byte)).join("")), playedRate];
    });
    return wordsIn(convertAudio(Buffer.from(base64, "base64"), { encoding: "pcm16", sampleRate }, WIDEBAND));
  };
  await expect.poll(wordsPlayed, { ...PATIENCE, interval: 1000 }).toContain("Certainly madam");
}, 120_000);
