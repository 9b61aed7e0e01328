import { decodeMulaw, encodeMulaw, MULAW_SILENCE } from "./mulaw.ts";

/** Mono audio at any rate. An `AudioFormat` is one. */
export interface SampleFormat {
  encoding: "pcm16" | "mulaw";
  sampleRate: number;
}

export function bytesPerSample({ encoding }: SampleFormat): number {
  return encoding === "pcm16" ? 2 : 1;
}

export function bytesPerMs(format: SampleFormat): number {
  return (bytesPerSample(format) * format.sampleRate) / 1000;
}

/** The size of that much audio, in whole samples. */
export function bytesIn(ms: number, format: SampleFormat): number {
  return Math.round((ms * format.sampleRate) / 1000) * bytesPerSample(format);
}

export function silence(ms: number, format: SampleFormat): Uint8Array {
  return Buffer.alloc(bytesIn(ms, format), format.encoding === "mulaw" ? MULAW_SILENCE : 0);
}

/** May share memory with `audio`. A last odd byte is left out. */
export function toSamples(audio: Uint8Array, encoding: SampleFormat["encoding"]): Int16Array {
  if (encoding === "mulaw") return decodeMulaw(audio);
  const aligned = audio.byteOffset % 2 === 0 ? audio : new Uint8Array(audio);
  return new Int16Array(aligned.buffer, aligned.byteOffset, aligned.length >> 1);
}

export function copySamples(
  audio: Uint8Array,
  encoding: SampleFormat["encoding"],
  into: Int16Array,
  offset: number,
): void {
  if (encoding === "mulaw") decodeMulaw(audio, into, offset);
  else into.set(toSamples(audio, encoding), offset);
}

/** May share memory with `samples`. */
export function fromSamples(samples: Int16Array, encoding: SampleFormat["encoding"]): Uint8Array {
  return encoding === "mulaw"
    ? encodeMulaw(samples)
    : Buffer.from(samples.buffer, samples.byteOffset, samples.byteLength);
}

export function clampSample(value: number): number {
  return value > 32_767 ? 32_767 : value < -32_768 ? -32_768 : Math.round(value);
}
