// The child process of local-speech.ts. It does one job at a time, in the order in which they came.
import { setImmediate as nextTurn } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { serveJobs } from "../../../lib/serve-jobs.ts";
import { WorkQueue } from "../../../lib/work-queue.ts";
import { AudioConverter, convertAudio } from "../../../voice/audio/converter.ts";
import { fromSamples, toSamples } from "../../../voice/audio/samples.ts";
import type { OnAudio } from "../../tts/voice.ts";
import type { Clip, Job } from "./messages.ts";
import type { Voice } from "./piper.ts";
import type { Recognise } from "./recogniser.ts";
import type { ScoreTurn } from "./smart-turn.ts";

const LOADED_MODELS = 4;
const RECOGNITION_FORMAT = { encoding: "pcm16", sampleRate: 16_000 } as const;

const voices = new LRUCache<string, Voice>({ max: LOADED_MODELS });
const recognisers = new LRUCache<string, Recognise>({ max: LOADED_MODELS });
const turnModels = new LRUCache<string, ScoreTurn>({ max: LOADED_MODELS });
const queue = new WorkQueue();

function samplesOf({ audio, format }: Clip): Float32Array {
  const samples = toSamples(convertAudio(audio, format, RECOGNITION_FORMAT), "pcm16");
  return new Float32Array(samples).map((sample) => sample / 32_768);
}

async function recognise({ files, clip, expected }: Job & { type: "recognise" }, signal: AbortSignal): Promise<string> {
  const model = recognisers.get(files.folder) ?? (await (await import("./recogniser.ts")).loadRecogniser(files));
  recognisers.set(files.folder, model);
  return clip ? model(samplesOf(clip), expected, signal) : "";
}

async function score({ model, clip }: Job & { type: "score" }): Promise<number> {
  const scoreTurn = turnModels.get(model) ?? (await (await import("./smart-turn.ts")).loadSmartTurn(model));
  turnModels.set(model, scoreTurn);
  return clip ? scoreTurn(samplesOf(clip)) : 0;
}

async function speak({ model, speech }: Job & { type: "speak" }, signal: AbortSignal, send: OnAudio): Promise<string> {
  const voice = voices.get(model) ?? (await (await import("./piper.ts")).loadVoice(model));
  voices.set(model, voice);
  if (!speech) return "";
  const converter = new AudioConverter({ encoding: "pcm16", sampleRate: voice.sampleRate }, speech.format);
  for await (const samples of voice.speak(speech.text)) {
    send(converter.push(fromSamples(samples, "pcm16")));
    await nextTurn();
    signal.throwIfAborted();
  }
  return "";
}

serveJobs((job: Job, signal, send: OnAudio) =>
  queue.run(async (): Promise<string | number> => {
    // A cancellation may be waiting to be read.
    await nextTurn();
    signal.throwIfAborted();
    if (job.type === "score") return score(job);
    return job.type === "speak" ? speak(job, signal, send) : recognise(job, signal);
  }),
);
// A terminal's signals reach the whole process group, but the gateway may still have farewells to speak.
for (const signal of ["SIGINT", "SIGHUP"]) process.on(signal, () => {});
