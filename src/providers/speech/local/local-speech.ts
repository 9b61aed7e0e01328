import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { messageOf } from "../../../definitions/errors.ts";
import type { ListenOptions, Synthesiser } from "../../../voice/ports.ts";
import { inProcess, JobWorker, WorkerUnavailable } from "../../job-worker.ts";
import { cachePathOf, fetchFromHub, type HubFile } from "../../model-hub.ts";
import type { Role } from "../choice.ts";
import type { ClipRecogniser } from "../clip-link.ts";
import { SpeechFailure } from "../failure.ts";
import {
  DEFAULT_VOICE,
  DETECTOR,
  defaultRecognitionModel,
  RECOGNITION_FILES,
  type RecognitionModel,
  recognitionModel,
  voiceFile,
} from "./catalogue.ts";
import type { Job, RecognitionFiles } from "./messages.ts";

export interface LocalOptions {
  modelDir: string;
  notify(line: string): void;
  /** Shows downloads. */
  progress?: NodeJS.WriteStream;
}

const PACKAGES: Record<Role, readonly string[]> = {
  transcriber: ["onnxruntime-node"],
  voice: ["onnxruntime-node", "phonemizer"],
};

// Every version shares the models. The two have a process each, so that an answer being spoken never delays hearing.
const newWorker = (): JobWorker<Job, string, Uint8Array> => new JobWorker(inProcess("worker", import.meta.url));
const workers = { transcriber: newWorker(), voice: newWorker() };
const downloads = new Map<string, Promise<void>>();
let shutdown = new AbortController();

/** Ends the workers and any download. A later use starts them again. */
export function closeLocalSpeech(): void {
  shutdown.abort();
  shutdown = new AbortController();
  downloads.clear();
  for (const worker of Object.values(workers)) worker.close();
}

function failure(role: Role, error: unknown): SpeechFailure {
  const kind = error instanceof WorkerUnavailable ? "silent" : "refused";
  const fix = "Put that right, or set DEEPGRAM_API_KEY to use a hosted service.";
  return new SpeechFailure(kind, `The local ${role} cannot be used: ${messageOf(error)}.`, fix);
}

function requirePackages(role: Role): void {
  try {
    for (const name of PACKAGES[role]) createRequire(import.meta.url).resolve(name);
  } catch {
    throw new Error(
      `its runtime is missing (install it beside Callwright with "npm install ${PACKAGES[role].join(" ")}")`,
    );
  }
}

function obtain(role: Role, name: string, files: readonly HubFile[], options: LocalOptions): Promise<void> {
  const key = join(options.modelDir, name);
  const download = async (): Promise<void> => {
    requirePackages(role);
    const hub = { cacheDir: options.modelDir, progress: options.progress, signal: shutdown.signal };
    const missing = files.filter((file) => !existsSync(cachePathOf(file, hub.cacheDir)));
    if (missing.length > 0)
      options.notify(`Fetching the local ${role} ${name} into ${hub.cacheDir}. This happens once.`);
    for (const file of missing) await fetchFromHub(file, hub);
  };
  const started = downloads.get(key);
  if (started) return started;
  const obtained = download();
  downloads.set(key, obtained);
  obtained.catch(() => downloads.delete(key));
  return obtained;
}

/** A download goes on for the next caller, though this one has stopped waiting. */
function unlessAborted(work: Promise<void>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

async function obtainRecogniser(
  chosen: string | undefined,
  language: string,
  options: LocalOptions,
): Promise<RecognitionFiles> {
  const name = chosen ?? defaultRecognitionModel(language);
  const { family, repository } = recognitionModel(name) as RecognitionModel;
  const wanted = [DETECTOR, ...Object.values(RECOGNITION_FILES).map((path) => ({ repository, path }))];
  await obtain("transcriber", name, wanted, options);
  return { family, folder: join(options.modelDir, repository), detector: cachePathOf(DETECTOR, options.modelDir) };
}

function obtainVoice(name: string, options: LocalOptions): Promise<void> {
  const file = voiceFile(name);
  return obtain("voice", name, [{ ...file, path: `${file.path}.json` }, file], options);
}

/** Downloads what a first call would otherwise wait for. */
export async function fetchLocalModel(
  role: Role,
  name: string | undefined,
  language: string,
  options: LocalOptions,
): Promise<void> {
  try {
    await (role === "voice" ? obtainVoice(name ?? DEFAULT_VOICE, options) : obtainRecogniser(name, language, options));
  } catch (error) {
    throw failure(role, error);
  }
}

export function localRecogniser(chosen: string | undefined, options: LocalOptions): ClipRecogniser {
  const run = async (
    { format, language }: ListenOptions,
    audio?: Uint8Array,
    signal?: AbortSignal,
  ): Promise<string> => {
    try {
      const files = await obtainRecogniser(chosen, language, options);
      return await workers.transcriber.run({ type: "recognise", files, format, language, audio }, signal);
    } catch (error) {
      throw failure("transcriber", error);
    }
  };
  return {
    prepare: async (listenOptions) => void (await run(listenOptions)),
    transcribe: (audio, listenOptions, signal) => run(listenOptions, audio, signal),
  };
}

export function localVoice(name: string = DEFAULT_VOICE, options: LocalOptions): Synthesiser {
  const model = cachePathOf(voiceFile(name), options.modelDir);
  return {
    voiceKey: `local ${name}`,
    warm() {
      obtainVoice(name, options)
        .then(() => workers.voice.run({ type: "speak", model }))
        .catch(() => {});
    },
    async synthesise({ text, format }, onAudio, signal) {
      try {
        await unlessAborted(obtainVoice(name, options), signal);
        await workers.voice.run({ type: "speak", model, speech: { text, format } }, signal, onAudio);
      } catch (error) {
        signal.throwIfAborted();
        throw failure("voice", error);
      }
    },
  };
}
