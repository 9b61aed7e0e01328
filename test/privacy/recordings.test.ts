import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { silencesOf } from "../../src/sessions/recordings/silences.ts";
import { openBrowser } from "../support/browser.ts";
import { API_KEY } from "../support/client.ts";
import { startScene } from "../support/gateway.ts";
import { startFakeDeepgram } from "../support/providers/fake-deepgram.ts";
import { inFrames, quiet, spoken, wordsIn } from "../support/providers/fake-speech-audio.ts";

async function startCall(settings, script) {
  const speech = { voice: { provider: "deepgram" }, transcriber: { provider: "deepgram" } };
  const { gateway, chat } = await startScene({
    script,
    session: { channel: "web" },
    env: (await startFakeDeepgram()).env,
    agent: () => ({ name: "Desk", first_message: "Desk.", ...speech, call_handling: { record: true }, ...settings }),
  });
  // It plays audio in real time, as the recording does, so the gateway's own clock ends each turn.
  const browser = await openBrowser(chat.socket_url, { acknowledges: false });
  await browser.next("turn_end");
  const speak = async (audio) => {
    const start = performance.now();
    for (const [at, frame] of inFrames(audio).entries()) {
      await sleep(Math.max(0, start + (at + 1) * 20 - performance.now()));
      browser.socket.send(frame);
    }
  };
  const say = async (text, afterMs = 0) => {
    const turns = browser.ofType("turn_end").length;
    await speak(Buffer.concat([quiet(afterMs), spoken(text)]));
    while (browser.ofType("turn_end").length === turns) await speak(quiet(100));
    await speak(quiet(400));
  };
  const sides = async () => {
    const reply = await fetch(`${gateway.url}/api/v1/sessions/${chat.id}/recording`, {
      headers: { "x-api-key": API_KEY },
    });
    const frames = Buffer.from(await reply.arrayBuffer()).subarray(44);
    return reply.ok ? [0, 1].map((side) => wordsIn(frames.filter((_, at) => (at % 4) >> 1 === side))) : reply.status;
  };
  const files = () => readdirSync(gateway.dataDir, { recursive: true }).filter((name) => name.includes(chat.id));
  return { chat, browser, say, speak, sides, files };
}

test("a redacted recording is silent where the record is redacted, and where nothing was transcribed", async () => {
  const { chat, browser, say, speak, sides, files } = await startCall({ privacy: "redacted" }, [
    { text: "Phone?" },
    { text: "Got 4155550134." },
    { text: "Bye." },
  ]);
  for (const text of ["hello", "4155550134", "thanks"]) await say(text);
  expect(await sides()).toBe(404);
  await speak(spoken("532").subarray(0, 6400));
  await chat.end();

  expect(browser.heard()).toContain("4155550134");
  expect(await sides()).toEqual(["hello thanks", "Desk. Phone? Bye."]);
  expect(files().filter((name) => !name.endsWith(".wav"))).toEqual([]);
}, 40_000);

test("a client that sends and plays its audio faster than the clock still has it silenced", async () => {
  const { chat, browser, say, sides } = await startCall({ privacy: "redacted" }, [
    { text: "So I have you down as 4155550134." },
    { text: "Bye." },
  ]);
  browser.acknowledges = true;
  browser.speak("my number is 4155550134");
  await browser.next("turn_end", 2);
  await say("thanks", 2500);
  await chat.end();

  expect(await sides()).toEqual(["thanks", "Desk. Bye."]);
}, 40_000);

test("a number that came in one burst with earlier words is silenced, although it was transcribed after them", () => {
  const said = (ms, text) => ({ role: "user", text, at: new Date(ms).toISOString() });
  const caller = { at: [1000], audioEnd: [6000] };

  const [silence] = silencesOf([said(2000, "Hello."), said(4000, "[redacted]")], { caller, turnEnds: [], heardAt: [] });

  expect(silence).toMatchObject({ from: 0, until: 6100 });
});

test.each([
  ["none", 404],
  ["redacted", ["thanks", expect.stringContaining("Bye.")]],
])(
  "a handoff to an agent with privacy %s removes what was recorded before it",
  async (privacy, left) => {
    const tools = [{ name: "next", description: "Hands over.", type: "handoff", config: { assistant: "Nurse" } }];
    const { chat, browser, say, sides, files } = await startCall({ tools, squad: [{ name: "Nurse", privacy }] }, [
      { toolCall: { name: "next", arguments: {} } },
      { text: "Nurse." },
      { text: "Bye." },
    ]);
    await browser.type("My number is 4155550134.");
    await say("thanks");
    await chat.end();

    expect(await sides()).toEqual(left);
    if (privacy === "none") expect(files()).toEqual([]);
    else expect((await sides())[1]).not.toContain("Desk.");
  },
  40_000,
);
