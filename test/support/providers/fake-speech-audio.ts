// Audio that the fake speech services can both speak and understand: each word is a tone of its own pitch.
// It survives µ-law and resampling, so a test can read what a caller heard. The pitches hold within one process.
import {
  bytesIn,
  bytesPerSample,
  copySamples,
  fromSamples,
  type SampleFormat,
  silence,
} from "../../../src/voice/audio/samples.ts";

export const WIDEBAND = { encoding: "pcm16", sampleRate: 16_000 } as const;
export const PHONE = { encoding: "mulaw", sampleRate: 8000 } as const;
export const WORD_MS = 240;

const GAP_MS = 40;
const FRAME_MS = 10;
const LOWEST_HZ = 400;
const STEP_HZ = 4;
const PITCHES = 500;
const vocabulary: string[] = [];
let learnt = 0;

function pitchOf(word: string): number {
  if (!vocabulary.includes(word)) vocabulary[learnt++ % PITCHES] = word;
  return LOWEST_HZ + STEP_HZ * vocabulary.indexOf(word);
}

export function tone(hz: number, ms: number, format: SampleFormat = WIDEBAND): Uint8Array {
  const samples = new Int16Array(Math.round((ms * format.sampleRate) / 1000));
  for (let at = 0; at < samples.length; at++)
    samples[at] = 8000 * Math.sin((2 * Math.PI * hz * at) / format.sampleRate);
  return fromSamples(samples, format.encoding);
}

/** `wordMs` a word, of which the first 40 are silent. The audio ends exactly where the last word does. */
export function spoken(text: string, format: SampleFormat = WIDEBAND, wordMs: number = WORD_MS): Buffer {
  const words = text.split(/\s+/).filter(Boolean);
  return Buffer.concat(words.flatMap((word) => [quiet(GAP_MS, format), tone(pitchOf(word), wordMs - GAP_MS, format)]));
}

export function quiet(ms: number, format: SampleFormat = WIDEBAND): Uint8Array {
  return silence(ms, format);
}

/** A sound that is no word. */
export function cough(format: SampleFormat = WIDEBAND): Uint8Array {
  return tone(250, 200, format);
}

export function inFrames(audio: Uint8Array, format: SampleFormat = WIDEBAND, ms: number = 20): Uint8Array[] {
  const size = bytesIn(ms, format);
  return Array.from({ length: Math.ceil(audio.length / size) }, (_, at) => audio.subarray(at * size, (at + 1) * size));
}

export interface Word {
  text: string;
  startMs: number;
  endMs: number;
}

/** Follows a stream in steps of 10 ms. `onStep` learns whether there was sound, and of a word that has just ended. */
export class Ear {
  nowMs = 0;
  #format: SampleFormat;
  #onStep: (isLoud: boolean, word?: Word) => void;
  #frame: Int16Array;
  #samples = new Int16Array(0);
  #filled = 0;
  #halfSample: Uint8Array | undefined;
  #burst: Int16Array[] = [];

  constructor(format: SampleFormat, onStep: (isLoud: boolean, word?: Word) => void) {
    this.#format = format;
    this.#onStep = onStep;
    this.#frame = new Int16Array((FRAME_MS * format.sampleRate) / 1000);
  }

  /** Benchmarks have it hear hundreds of calls, so silence makes next to no garbage. */
  hear(given: Uint8Array): void {
    const audio = this.#halfSample ? Buffer.concat([this.#halfSample, given]) : given;
    const length = Math.floor(audio.length / bytesPerSample(this.#format));
    this.#halfSample = audio.length % bytesPerSample(this.#format) > 0 ? audio.subarray(-1) : undefined;
    if (length > this.#samples.length) this.#samples = new Int16Array(length);
    copySamples(audio, this.#format.encoding, this.#samples, 0);
    for (let at = 0; at < length; at++) {
      this.#frame[this.#filled++] = this.#samples[at];
      if (this.#filled === this.#frame.length) this.#step();
    }
  }

  #step(): void {
    const frame = this.#frame;
    let energy = 0;
    for (let at = 0; at < frame.length; at++) energy += frame[at] ** 2;
    const isLoud = energy / frame.length > 400 ** 2;
    const word = isLoud ? void this.#burst.push(frame.slice()) : this.endWord();
    this.#filled = 0;
    this.nowMs += FRAME_MS;
    this.#onStep(isLoud, word);
  }

  /** The word whose sound has reached up to now, if any. */
  endWord(): Word | undefined {
    if (this.#burst.length === 0) return undefined;
    const frames = this.#burst.splice(0);
    if (frames.length < 7) return undefined;
    const samples = new Int16Array((frames.length - 2) * this.#frame.length);
    for (const [index, frame] of frames.slice(1, -1).entries()) samples.set(frame, index * frame.length);
    const rises: number[] = [];
    for (let at = 1; at < samples.length; at++)
      if (samples[at - 1] < 0 && samples[at] >= 0) rises.push(at - samples[at] / (samples[at] - samples[at - 1]));
    const hz = ((rises.length - 1) * this.#format.sampleRate) / (rises.at(-1) - rises[0]);
    const text = vocabulary[Math.round((hz - LOWEST_HZ) / STEP_HZ)];
    return text ? { text, startMs: this.nowMs - frames.length * FRAME_MS, endMs: this.nowMs } : undefined;
  }
}

/** The words in audio that `spoken` or a fake voice made. */
export function wordsIn(audio: Uint8Array, format: SampleFormat = WIDEBAND): string {
  const words: string[] = [];
  const ear = new Ear(format, (_isLoud, word) => word && words.push(word.text));
  ear.hear(Buffer.concat([audio, quiet(GAP_MS, format)]));
  return words.join(" ");
}
