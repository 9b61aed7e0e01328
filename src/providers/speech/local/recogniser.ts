import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Tensor } from "onnxruntime-node";
import { floatsOf, integers, openSession } from "../../onnx.ts";
import { primaryLanguage } from "../voice-names.ts";
import { RECOGNITION_FILES } from "./catalogue.ts";
import { logMel, MEL_BANDS, MEL_FRAMES } from "./log-mel.ts";
import type { RecognitionFiles } from "./messages.ts";
import { loadSpeechDetector } from "./speech-detector.ts";
import { loadVocabulary } from "./vocabulary.ts";

const RECOGNITION_RATE = 16_000;

export type Recognise = (samples: Float32Array, language: string, signal: AbortSignal) => Promise<string>;

interface Config {
  decoder_start_token_id: number;
  eos_token_id: number;
  /** Moonshine's name, then Whisper's. */
  decoder_num_key_value_heads?: number;
  decoder_attention_heads?: number;
  /** Whisper's tokens for notes such as "[music]". */
  suppress_tokens?: number[];
}

/** Above what fast speech needs, digit by digit too. It ends a model that has begun to repeat itself. */
const TOKENS_A_SECOND = 12;
const SPARE_TOKENS = 8;

function lastScores(logits: Tensor | undefined): Float32Array {
  return floatsOf(logits).subarray(-(logits?.dims.at(-1) ?? 0));
}

function bestOf(scores: Float32Array): number {
  let best = 0;
  for (let id = 1; id < scores.length; id++) if ((scores[id] as number) > (scores[best] as number)) best = id;
  return best;
}

/** Moonshine and Whisper are both an encoder and a decoder, here run greedily. */
export async function loadRecogniser({ family, folder, detector }: RecognitionFiles): Promise<Recognise> {
  const config: Config = JSON.parse(await readFile(join(folder, RECOGNITION_FILES.config), "utf8"));
  const vocabulary = await loadVocabulary(join(folder, RECOGNITION_FILES.tokenizer));
  const holdsSpeech = await loadSpeechDetector(detector);
  const encoder = await openSession(join(folder, RECOGNITION_FILES.encoder));
  const decoder = await openSession(join(folder, RECOGNITION_FILES.decoder));
  const cacheNames = decoder.inputNames.filter((name) => name.startsWith("past_key_values"));
  const heads = config.decoder_num_key_value_heads ?? config.decoder_attention_heads ?? 1;

  async function encode(samples: Float32Array): Promise<Tensor> {
    const input: Record<string, Tensor> =
      family === "whisper"
        ? { input_features: new Tensor(logMel(samples), [1, MEL_BANDS, MEL_FRAMES]) }
        : { input_values: new Tensor(samples, [1, samples.length]) };
    return (await encoder.run(input)).last_hidden_state as Tensor;
  }

  /** Each call of the result goes on from the tokens of the last, and gives the scores for the next one. */
  function decoding(encoded: Tensor): (ids: readonly number[]) => Promise<Float32Array> {
    const headSize = (encoded.dims[2] ?? 0) / heads;
    const unread = new Tensor(new Float32Array(heads * headSize), [1, heads, 1, headSize]);
    const cache: Record<string, Tensor> = Object.fromEntries(cacheNames.map((name) => [name, unread]));
    let hasCache = false;
    return async (ids) => {
      const use_cache_branch = new Tensor("bool", [hasCache], [1]);
      const inputs = { ...cache, input_ids: integers(ids), encoder_hidden_states: encoded, use_cache_branch };
      const outputs = await decoder.run(inputs);
      // What it works out about the audio is given by the first step only.
      for (const name of cacheNames.filter((name) => !hasCache || name.includes(".decoder."))) {
        cache[name] = outputs[name.replace("past_key_values", "present")] as Tensor;
      }
      hasCache = true;
      return lastScores(outputs.logits);
    };
  }

  async function promptFor(language: string, encoded: Tensor): Promise<number[]> {
    const start = config.decoder_start_token_id;
    if (family === "moonshine") return [start];
    // Whisper's first token is its own guess at the language.
    const spoken = vocabulary.controlId(`<|${primaryLanguage(language)}|>`) ?? bestOf(await decoding(encoded)([start]));
    return [
      start,
      spoken,
      ...["<|transcribe|>", "<|notimestamps|>"].flatMap((name) => vocabulary.controlId(name) ?? []),
    ];
  }

  return async (samples, language, signal) => {
    if (!(await holdsSpeech(samples))) return "";
    signal.throwIfAborted();
    const encoded = await encode(samples);
    const next = decoding(encoded);
    const mostTokens = SPARE_TOKENS + (samples.length / RECOGNITION_RATE) * TOKENS_A_SECOND;
    const tokens: number[] = [];
    for (let ids = await promptFor(language, encoded); tokens.length < mostTokens; ids = tokens.slice(-1)) {
      signal.throwIfAborted();
      const scores = await next(ids);
      for (const id of config.suppress_tokens ?? []) scores[id] = -Infinity;
      // Someone has spoken, but Moonshine is apt to make nothing of a single short word.
      if (tokens.length === 0) scores[config.eos_token_id] = -Infinity;
      const token = bestOf(scores);
      if (token === config.eos_token_id) break;
      tokens.push(token);
    }
    return vocabulary.decode(tokens);
  };
}
