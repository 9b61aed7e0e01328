import { type SampleFormat, toSamples } from "./samples.ts";

export const ACTIVITY_FRAME_MS = 20;

/** Levels are mean squares of 16-bit samples. This one is about -56 dBFS. */
const QUIETEST_VOICE = 50 ** 2;
/** 9 dB */
const ABOVE_NOISE = 8;
/** Until the room has been heard, it is taken to be no louder than this. */
const ASSUMED_NOISE = 300 ** 2;
/** The noise is the quietest frame of the last three seconds, in which even fluent speech has a gap. */
const NOISE_BLOCKS = 6;
const BLOCK_FRAMES = 25;
/** A high-pass filter at about 100 Hz keeps offsets and rumble from counting. */
const HIGH_PASS_HZ = 100;

/** Tells, frame by frame, whether the sound stands out from the room's own noise. It knows nothing of words. */
export class VoiceActivity {
  readonly #encoding: SampleFormat["encoding"];
  readonly #frameSamples: number;
  readonly #decay: number;
  readonly #blockLows: number[] = [ASSUMED_NOISE];
  #low = Infinity;
  #earlierLow = ASSUMED_NOISE;
  #frames = 0;
  #offset = 0;
  #energy = 0;
  #samples = 0;

  constructor({ encoding, sampleRate }: SampleFormat) {
    this.#encoding = encoding;
    this.#frameSamples = Math.round((sampleRate * ACTIVITY_FRAME_MS) / 1000);
    this.#decay = (2 * Math.PI * HIGH_PASS_HZ) / sampleRate;
  }

  /** Takes whole samples, and calls back for each frame that they complete. */
  push(audio: Uint8Array, onFrame: (isVoice: boolean) => void): void {
    for (const sample of toSamples(audio, this.#encoding)) {
      const filtered = sample - this.#offset;
      this.#offset += filtered * this.#decay;
      this.#energy += filtered * filtered;
      if (++this.#samples === this.#frameSamples) onFrame(this.#judge());
    }
  }

  #judge(): boolean {
    const level = this.#energy / this.#samples;
    this.#energy = this.#samples = 0;
    this.#low = Math.min(this.#low, level);
    const noise = Math.min(this.#low, this.#earlierLow);
    if (++this.#frames % BLOCK_FRAMES === 0) {
      if (this.#blockLows.push(this.#low) > NOISE_BLOCKS) this.#blockLows.shift();
      this.#earlierLow = Math.min(...this.#blockLows);
      this.#low = Infinity;
    }
    return level > Math.max(QUIETEST_VOICE, noise * ABOVE_NOISE);
  }
}
