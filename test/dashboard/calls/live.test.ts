import { expect, test } from "vitest";
import { CALLER, startPhones } from "../../phone/scene.ts";
import { openBrowser } from "../../support/browser.ts";
import { startFakeDeepgram } from "../../support/providers/fake-deepgram.ts";
import { quiet, wordsIn } from "../../support/providers/fake-speech-audio.ts";
import { importDesk, openDashboard, startWorld } from "../harness.ts";

test("a live conversation stays in view as it grows, until the reader scrolls up", async () => {
  const world = await startWorld();
  const chat = await world.gateway.startSession((await importDesk(world)).id);
  const { tab, visit, press, sees } = await openDashboard(world.gateway, { viewport: { width: 390, height: 700 } });
  const say = async (text) => {
    await chat.say(text);
    await sees(`Heard: ${text}`);
  };
  const isUncovered = (text) =>
    tab.getByText(`Heard: ${text}`).evaluate((line) => {
      const { x, y, width, height } = line.getBoundingClientRect();
      return document.elementFromPoint(x + width / 2, y + height / 2) === line;
    });
  for (let turn = 0; turn < 30; turn++) await chat.say(`Turn ${turn}`);

  await visit(`/calls/${chat.id}`);
  await say("First");
  await expect.poll(() => isUncovered("First")).toBe(true);

  await tab.evaluate(() => scrollTo(0, 200));
  await sees("Jump to the latest");
  await say("Second");
  expect(await tab.evaluate(() => scrollY)).toBe(200);

  await press("Jump to the latest");
  await say("Third");
  await expect.poll(() => isUncovered("Third")).toBe(true);

  await world.gateway.call("DELETE", `/api/v1/sessions/${chat.id}`);
  await sees("This conversation is not here");
});

test("a phone call is watched from the list to its end, and its recording then plays and seeks", async () => {
  const { gateway, callIn } = await startPhones("twilio", {
    script: () => ({ text: "It left today." }),
    settings: { call_handling: { record: true } },
  });
  const { tab, visit, follow, sees } = await openDashboard(gateway);
  await visit("/calls");
  const phone = await callIn();

  await follow(CALLER);
  await tab.getByRole("log").getByText("Depot here.").waitFor();
  phone.play(quiet(600, phone.format));
  phone.speak("where parcel");
  await tab.getByRole("log").getByText("where parcel").waitFor();
  await tab.getByRole("log").getByText("It left today.").waitFor();
  await phone.hears("It left today.");
  await phone.hangUp();
  await sees("Caller hung up");
  expect(await tab.getByRole("region", { name: "Supervise" }).count()).toBe(0);

  const audio = tab.locator("audio");
  const state = () => audio.evaluate(({ currentTime, duration, ended }) => ({ currentTime, duration, ended }));
  await expect.poll(async () => (await state()).duration).toBeGreaterThan(1);
  await audio.press("Space");
  await expect.poll(async () => (await state()).currentTime).toBeGreaterThan(0);
  await expect.poll(async () => (await state()).ended).toBe(true);
  const { duration } = await state();
  const reached = await audio.evaluate(async (player, to) => {
    player.currentTime = to;
    await new Promise((resolve) => player.addEventListener("seeked", resolve, { once: true }));
    return player.currentTime;
  }, duration / 2);
  expect(reached).toBeCloseTo(duration / 2, 1);
  await audio.press("Space");
  await expect.poll(async () => (await state()).ended).toBe(true);

  // What Chromium's own decoder makes of the file.
  const sides = await audio.evaluate(async ({ src }) => {
    const sound = await new OfflineAudioContext(2, 1, 16_000).decodeAudioData(await (await fetch(src)).arrayBuffer());
    const pcm = (side) => Int16Array.from(sound.getChannelData(side), (sample) => sample * 32_767);
    return [0, 1].map((side) => new Uint8Array(pcm(side).buffer).toBase64());
  });
  expect(sides.map((side) => wordsIn(Buffer.from(side, "base64")))).toEqual([
    "where parcel",
    expect.stringContaining("It left today."),
  ]);
});

test("a voice that fails is marked in the list, and its cause is on the page", async () => {
  const deepgram = await startFakeDeepgram({ onSpeak: () => ({ status: 401 }) });
  const world = await startWorld({ env: { ...deepgram.env, CALLWRIGHT_LOG_LEVEL: "silent" } });
  const { gateway } = world;
  const { id } = await importDesk(world, {
    first_message: "Hello.",
    voice: { provider: "deepgram" },
    transcriber: { provider: "deepgram" },
  });
  const session = await gateway.call("POST", "/api/v1/sessions", {
    assistant_id: id,
    channel: "web",
    identifier: "ann",
  });
  const caller = await openBrowser(session.socket_url);
  caller.socket.send(quiet(100));
  await caller.next("error");
  const { tab, visit, follow, sees } = await openDashboard(gateway);

  await visit("/calls");
  await tab.locator("tbody").getByText("Speech failed").waitFor();
  await follow("ann");
  await sees(/The voice failed, at .*DEEPGRAM_API_KEY/);
  await gateway.call("POST", `/api/v1/sessions/${session.id}/end`);
  await tab.getByRole("region", { name: "Checks" }).getByText("Speech failed").waitFor();
});
