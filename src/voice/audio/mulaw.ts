// ITU-T G.711: a sign, a three-bit exponent and a four-bit mantissa, all inverted.
const BIAS = 0x84;
const LOUDEST = 32_635;

export const MULAW_SILENCE = 0xff;

/** The 16-bit sample for each byte. */
export const MULAW_SAMPLES: Int16Array = Int16Array.from({ length: 256 }, (_, byte) => {
  const bits = ~byte;
  const magnitude = ((((bits & 0x0f) << 3) + BIAS) << ((bits >> 4) & 7)) - BIAS;
  return bits & 0x80 ? -magnitude : magnitude;
});

export function decodeMulaw(
  bytes: Uint8Array,
  samples: Int16Array = new Int16Array(bytes.length),
  offset: number = 0,
): Int16Array {
  for (let at = 0; at < bytes.length; at++) samples[offset + at] = MULAW_SAMPLES[bytes[at] as number] as number;
  return samples;
}

export function encodeMulaw(samples: Int16Array): Uint8Array {
  const bytes = Buffer.allocUnsafe(samples.length);
  for (let at = 0; at < samples.length; at++) {
    const sample = samples[at] as number;
    const biased = Math.min(Math.abs(sample), LOUDEST) + BIAS;
    const exponent = 24 - Math.clz32(biased);
    bytes[at] = ~((sample < 0 ? 0x80 : 0) | (exponent << 4) | ((biased >> (exponent + 3)) & 0x0f));
  }
  return bytes;
}
