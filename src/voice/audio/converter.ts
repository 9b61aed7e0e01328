import { Resampler } from "./resampler.ts";
import { fromSamples, type SampleFormat, toSamples } from "./samples.ts";

const NOTHING = new Uint8Array(0);

/** Turns a stream, cut anywhere, into whole samples of another format. Audio already in that format is not copied. */
export class AudioConverter {
  readonly #from: SampleFormat["encoding"];
  readonly #to: SampleFormat["encoding"];
  readonly #resampler: Resampler | undefined;
  #halfSample: number | undefined;

  constructor(from: SampleFormat, to: SampleFormat) {
    this.#from = from.encoding;
    this.#to = to.encoding;
    this.#resampler = from.sampleRate === to.sampleRate ? undefined : new Resampler(from.sampleRate, to.sampleRate);
  }

  /** The result may be empty. */
  push(chunk: Uint8Array): Uint8Array {
    const audio = this.#from === "pcm16" ? this.#wholeSamples(chunk) : chunk;
    if (!this.#resampler && this.#from === this.#to) return audio;
    const samples = toSamples(audio, this.#from);
    return fromSamples(this.#resampler?.push(samples) ?? samples, this.#to);
  }

  flush(): Uint8Array {
    return this.#resampler ? fromSamples(this.#resampler.flush(), this.#to) : NOTHING;
  }

  #wholeSamples(chunk: Uint8Array): Uint8Array {
    const audio = this.#halfSample === undefined ? chunk : Buffer.concat([Uint8Array.of(this.#halfSample), chunk]);
    this.#halfSample = audio.length % 2 === 0 ? undefined : audio[audio.length - 1];
    return this.#halfSample === undefined ? audio : audio.subarray(0, -1);
  }
}

export function convertAudio(audio: Uint8Array, from: SampleFormat, to: SampleFormat): Uint8Array {
  const converter = new AudioConverter(from, to);
  const body = converter.push(audio);
  const end = converter.flush();
  return end.length === 0 ? body : Buffer.concat([body, end]);
}
