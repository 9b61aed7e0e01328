// Whisper's input: 80 mel bands of 25 ms windows every 10 ms, over exactly 30 seconds at 16 kHz.
export const MEL_BANDS = 80;
export const MEL_FRAMES = 3000;

const WINDOW = 400;
const HOP = 160;
const BINS = WINDOW / 2 + 1;
const BIN_HZ = 40;
const FLOOR = -10;
const RANGE = 8;

/** Slaney's scale: linear to 1 kHz, which is mel 15, and logarithmic above. */
const LOG_STEP = Math.log(6.4) / 27;
const TOP_MEL = 15 + Math.log(8) / LOG_STEP;

function edgeHz(edge: number): number {
  const mel = (edge * TOP_MEL) / (MEL_BANDS + 1);
  return mel < 15 ? (mel * 200) / 3 : 1000 * Math.exp(LOG_STEP * (mel - 15));
}

const FILTERS = Array.from({ length: MEL_BANDS }, (_, band) => {
  const [low, peak, high] = [edgeHz(band), edgeHz(band + 1), edgeHz(band + 2)];
  return Float32Array.from({ length: BINS }, (_, bin) => {
    const height = Math.min((bin * BIN_HZ - low) / (peak - low), (high - bin * BIN_HZ) / (high - peak));
    return (Math.max(0, height) * 2) / (high - low);
  });
});

/** The Fourier basis, with the Hann window worked in. */
function basis(wave: (angle: number) => number): Float32Array[] {
  const turn = (2 * Math.PI) / WINDOW;
  return Array.from({ length: BINS }, (_, bin) =>
    Float32Array.from({ length: WINDOW }, (_, at) => wave(turn * bin * at) * (0.5 - 0.5 * Math.cos(turn * at))),
  );
}
const COSINES = basis(Math.cos);
const SINES = basis(Math.sin);

function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += (a[at] as number) * (b[at] as number);
  return sum;
}

/** Band by band. Only the frames that hold audio are computed. */
export function logMel(samples: Float32Array): Float32Array {
  const padded = new Float32Array(samples.length + 2 * WINDOW);
  padded.set(samples, WINDOW / 2);
  const features = new Float32Array(MEL_BANDS * MEL_FRAMES).fill(FLOOR);
  let loudest = FLOOR;
  for (let frame = 0; frame < Math.min(MEL_FRAMES, samples.length / HOP + 2); frame++) {
    const window = padded.subarray(frame * HOP, frame * HOP + WINDOW);
    const power = Float32Array.from(
      COSINES,
      (cosine, bin) => dot(window, cosine) ** 2 + dot(window, SINES[bin] as Float32Array) ** 2,
    );
    for (const [band, filter] of FILTERS.entries()) {
      const level = Math.max(FLOOR, Math.log10(dot(power, filter)));
      features[band * MEL_FRAMES + frame] = level;
      loudest = Math.max(loudest, level);
    }
  }
  return features.map((level) => (Math.max(level, loudest - RANGE) + 4) / 4);
}
