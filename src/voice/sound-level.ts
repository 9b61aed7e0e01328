import { MULAW_SAMPLES } from "./audio/mulaw.ts";
import { bytesPerMs } from "./audio/samples.ts";
import type { AudioFormat } from "./ports.ts";

/** The mean size of a sample, out of 32,768, below which nothing is speech. */
const QUIETEST_SPEECH = 200;
const TIMES_THE_NOISE = 3;
const NOISE_RISE_MS = 20_000;
/** A shorter gap is part of the same stretch of sound. */
const LONGEST_GAP_MS = 200;
// A prime number of samples, so that no common tone is read at the same phase each time.
const STRIDE = 7;

/** Whether the caller is making a sound, known well before a transcriber says so. It cannot tell speech from a bang. */
export class SoundLevel {
  lastSoundAt = Number.NEGATIVE_INFINITY;
  /** How much of the call so far was sound. */
  soundMs = 0;
  #stretchStartedAt = 0;
  #noise = 0;
  readonly #isMulaw: boolean;
  readonly #bytesPerMs: number;

  constructor(format: AudioFormat) {
    this.#isMulaw = format.encoding === "mulaw";
    this.#bytesPerMs = bytesPerMs(format);
  }

  /** How long the sound has gone on, or 0 if it has stopped. */
  stretchMs(now: number): number {
    return now - this.lastSoundAt > LONGEST_GAP_MS ? 0 : this.lastSoundAt - this.#stretchStartedAt;
  }

  hear(audio: Uint8Array, now: number): void {
    const step = this.#isMulaw ? STRIDE : STRIDE * 2;
    let sum = 0;
    let count = 0;
    for (let at = 0; at + 1 < audio.length; at += step, count++) {
      const first = audio[at] as number;
      sum += Math.abs(
        this.#isMulaw ? (MULAW_SAMPLES[first] as number) : first | (((audio[at + 1] as number) << 24) >> 16),
      );
    }
    if (count === 0) return;
    const level = sum / count;
    // The noise estimate falls at once and rises slowly, so that speech, with its gaps, does not become noise.
    const ms = audio.length / this.#bytesPerMs;
    const rise = Math.min(1, ms / NOISE_RISE_MS);
    this.#noise = level < this.#noise ? level : this.#noise + (level - this.#noise) * rise;
    if (level < QUIETEST_SPEECH || level < this.#noise * TIMES_THE_NOISE) return;
    if (now - this.lastSoundAt > LONGEST_GAP_MS) this.#stretchStartedAt = now;
    this.lastSoundAt = now;
    this.soundMs += ms;
  }
}
