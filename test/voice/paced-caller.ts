import { startCall } from "./call-harness.ts";

const WORD_MS = 300;
const LAG_MS = 100;
const INTERIM_EVERY_MS = 1000;
const ENDPOINT_MS = 500;

/**
 * A call whose caller speaks in real time, through a transcriber with Nova's pace: an interim result each second, and
 * a final one when it is asked or at the endpoint. With `stalls`, no result is ever final. `floor` is the line's noise.
 */
export async function startPacedCall({ question, stalls = false, floor = 0, settings, ...options } = {}) {
  const call = await startCall({
    script: () => ({ text: "Thank you, that is noted." }),
    ...{ firstTokenMs: 300, tokenMs: 10, firstAudioMs: 150 },
    settings: { first_message: question, ...settings },
    ...options,
  });
  const { clock, transcriber } = call;
  let words = [];
  let reportedAt = 0;
  let lastWordAt = 0;
  const finish = (ending) => {
    const text = words.length > 0 ? `${words.join(" ")}.`.replace("?.", "?") : "";
    if (stalls) return;
    words = [];
    reportedAt = clock.now();
    clock.after(LAG_MS, () => transcriber.onFinal(text, ending));
  };
  call.listening.finalize = () => finish({ wasAsked: true }) ?? true;
  const play = async (ms, level, isSpeech) => {
    for (let played = 0; played < ms; played += 20) {
      await call.sound(20, Math.max(level, floor));
      const text = words.join(" ");
      if (text && !isSpeech && !stalls && clock.now() - lastWordAt >= ENDPOINT_MS) finish();
      if (clock.now() - reportedAt < INTERIM_EVERY_MS) continue;
      reportedAt = clock.now();
      if (text) clock.after(LAG_MS, () => transcriber.onInterim(text, false));
    }
  };
  /** A number is a pause in milliseconds. Returns when the speech ended. */
  const talk = async (parts, level = 4000) => {
    for (const part of parts) {
      if (typeof part === "number") await play(part, 0);
      for (const word of typeof part === "number" ? [] : part.split(" ")) {
        await play(WORD_MS - 20, level, true);
        words.push(word);
        await play(20, level, true);
        lastWordAt = clock.now();
      }
    }
    return clock.now();
  };
  return {
    ...call,
    talk,
    noise: (ms) => play(ms, 4000),
    pause: (ms) => play(ms, 0),
    /** Goes on until that long before the end of what the agent is saying; negative for after it. */
    async untilAgentEnds(beforeMs = -400) {
      await play(1500, 0);
      await play(call.played().at(-1).until - beforeMs - clock.now(), 0);
    },
    firstAudioAfter: (ms) => call.audio.find(({ from }) => from > ms)?.from,
    callerLines: () => call.transcript().flatMap(({ role, text }) => (role === "user" ? text : [])),
  };
}
