// Scripted services that every contestant talks to: Deepgram's wire for speech, and OpenAI's for the model.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { fromSamples } from "../../src/voice/audio/samples.ts";
import type { AudioFormat } from "../../src/voice/ports.ts";
import { createFakeDeepgram } from "../../test/support/providers/fake-deepgram.ts";
import { createFakeOpenAi } from "../../test/support/providers/fake-openai.ts";
import { speakOverSocket } from "./speak-socket.ts";

export const DELAYS_MS = { transcribe: 100, endpoint: 500, firstToken: 300, token: 10, firstAudio: 150 };
export const FILLER = "One moment.";
/** The voice's audio is a constant level that says what kind of text it was made from, and survives resampling. */
export const LEVELS = { other: 2000, filler: 4000, result: 6000 };

const ANALYSIS = {
  summary: "The caller asked about a parcel.",
  verdicts: { told: { reason: "It was.", result: "pass" } },
};
const STATUS = "shipped";
const VOICE_MS_PER_CHARACTER = 25;

function audioOf(text: string, format: AudioFormat): Uint8Array {
  const level = text.includes(STATUS) ? LEVELS.result : text.includes(FILLER) ? LEVELS.filler : LEVELS.other;
  const samples = new Int16Array((text.length * VOICE_MS_PER_CHARACTER * format.sampleRate) / 1000).fill(level);
  return fromSamples(samples, format.encoding);
}

export async function startServices(toolMs: number, onAudio?: (connection: object, totalMs: number) => void) {
  const seen = { modelRequests: 0, toolAskedAt: 0 };
  // The answer depends on the tool's result, so a contestant that skipped the tool could not give it.
  const script = ({ messages, tools, response_format }) => {
    if (response_format) return { text: JSON.stringify(ANALYSIS) };
    seen.modelRequests++;
    const last = messages.findLast(({ role }) => role === "user" || role === "tool");
    const firstWords = messages.findIndex(({ role }) => role === "user");
    // A result from before the caller's first words was fetched ahead, and answers every question.
    const isFetchedAhead = JSON.stringify(messages.slice(0, firstWords)).includes(STATUS);
    if (last.role === "user" && tools?.length && !isFetchedAhead)
      return { toolCall: { name: "find_parcel", arguments: { reference: "P-100000" } } };
    const status = last.role === "user" || JSON.stringify(last.content).includes(STATUS) ? STATUS : "vanished";
    return {
      text: `That parcel has ${status} and is due on Friday in the early afternoon. Anything more?`.split(/(?= )/),
    };
  };
  const { server } = createFakeOpenAi(script, {
    firstTokenMs: DELAYS_MS.firstToken,
    tokenMs: DELAYS_MS.token,
    record: false,
    async otherwise(_url, _body, response) {
      seen.toolAskedAt = performance.now();
      await sleep(toolMs);
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ status: STATUS }));
    },
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const deepgram = await createFakeDeepgram({
    onAudio,
    latencyMs: DELAYS_MS.transcribe,
    firstAudioMs: DELAYS_MS.firstAudio,
    onSpeak({ text, format }) {
      // The fake keeps each request for tests to read.
      deepgram.speeches.length = 0;
      return { audio: audioOf(text, format) };
    },
    onSpeakSocket: (socket, format) => speakOverSocket(socket, format, DELAYS_MS.firstAudio, audioOf),
  });
  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    seen,
    toolUrl: `${url}/tool`,
    env: { ...deepgram.env, OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: "scripted" },
    close() {
      deepgram.close();
      server.closeAllConnections();
      server.close();
    },
  };
}

export type Services = Awaited<ReturnType<typeof startServices>>;
