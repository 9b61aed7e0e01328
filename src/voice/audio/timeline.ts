import { bytesPerSample, copySamples, type SampleFormat } from "./samples.ts";

/** Sound by its position in samples, silent where none was laid. It reuses one buffer, so a frame makes no garbage. */
export class Timeline {
  /** The position of the first sample that has not been taken. */
  start = 0;
  readonly #format: SampleFormat;
  #samples = new Int16Array(0);

  constructor(format: SampleFormat) {
    this.#format = format;
  }

  /** Gives the position of its end. What lies before `start` is dropped. */
  lay(audio: Uint8Array, position: number): number {
    const size = bytesPerSample(this.#format);
    const end = position + Math.floor(audio.length / size);
    if (end <= this.start) return end;
    if (end - this.start > this.#samples.length) {
      const former = this.#samples;
      this.#samples = new Int16Array(2 * (end - this.start));
      this.#samples.set(former);
    }
    const kept = position < this.start ? audio.subarray((this.start - position) * size) : audio;
    copySamples(kept, this.#format.encoding, this.#samples, Math.max(0, position - this.start));
    return end;
  }

  silenceFrom(position: number): void {
    this.#samples.fill(0, Math.max(0, position - this.start));
  }

  /** Moves its first samples into one channel of stereo frames. */
  takeInto(frames: Int16Array, channel: 0 | 1): void {
    const samples = this.#samples;
    const count = Math.min(frames.length / 2, samples.length);
    for (let at = 0; at < count; at++) frames[at * 2 + channel] = samples[at] as number;
    samples.copyWithin(0, count).fill(0, samples.length - count);
    this.start += frames.length / 2;
  }
}
