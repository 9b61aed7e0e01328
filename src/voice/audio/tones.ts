import { fromSamples, type SampleFormat, silence } from "./samples.ts";

const KEYS = "123A456B789C*0#D";
const ROW_HZ = [697, 770, 852, 941];
const COLUMN_HZ = [1209, 1336, 1477, 1633];
const KEY_MS = 100;
const PAUSES_MS: Record<string, number> = { w: 500, W: 1000 };

function chord(
  frequencies: readonly number[],
  ms: number,
  size: number,
  { sampleRate, encoding }: SampleFormat,
): Uint8Array {
  const samples = Int16Array.from({ length: (ms * sampleRate) / 1000 }, (_, at) =>
    frequencies.reduce((sum, hz) => sum + size * Math.sin((2 * Math.PI * hz * at) / sampleRate), 0),
  );
  return fromSamples(samples, encoding);
}

/** Key presses as sound, for a line that has no other way to send them. */
export function keyTones(digits: string, format: SampleFormat): Uint8Array {
  const parts = [...digits].flatMap((key) => {
    const at = KEYS.indexOf(key);
    if (at < 0) return silence(PAUSES_MS[key] ?? 0, format);
    return [chord([ROW_HZ[at >> 2] ?? 0, COLUMN_HZ[at & 3] ?? 0], KEY_MS, 8000, format), silence(KEY_MS, format)];
  });
  return Buffer.concat(parts);
}

/** One cycle of the ringing tone of most countries. */
export function ringingTone(format: SampleFormat): Uint8Array {
  return Buffer.concat([chord([425], 1000, 3000, format), silence(3000, format)]);
}

/** Whether the samples are one loud sine wave, in the range that answering machines use. */
export function isPureTone(samples: Int16Array, sampleRate: number): boolean {
  // In a sine wave, each sample's two neighbours add up to the same multiple of it.
  let [power, neighbourPower, product] = [0, 0, 0];
  for (let at = 1; at < samples.length - 1; at++) {
    const sample = samples[at] as number;
    const neighbours = (samples[at - 1] as number) + (samples[at + 1] as number);
    power += sample * sample;
    neighbourPower += neighbours * neighbours;
    product += sample * neighbours;
  }
  if (power < samples.length * 500 ** 2) return false;
  const multiple = product / power;
  const hz = (Math.acos(multiple / 2) * sampleRate) / (2 * Math.PI);
  return hz > 400 && hz < 2200 && neighbourPower - multiple * product < power * 0.005;
}
