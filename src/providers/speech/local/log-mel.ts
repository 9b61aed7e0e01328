// Whisper's input, which Smart Turn shares: 80 mel bands of 25 ms windows every 10 ms, at 16 kHz.
export const MEL_BANDS = 80;

const WINDOW = 400;
const HOP = 160;
const BINS = WINDOW / 2 + 1;
const BIN_HZ = 40;
const FLOOR = -10;
const RANGE = 8;
/** A window is transformed as a square of this side, by Cooley and Tukey's method. */
const SIDE = 20;

/** Slaney's scale: linear to 1 kHz, which is mel 15, and logarithmic above. */
const LOG_STEP = Math.log(6.4) / 27;
const TOP_MEL = 15 + Math.log(8) / LOG_STEP;

function edgeHz(edge: number): number {
  const mel = (edge * TOP_MEL) / (MEL_BANDS + 1);
  return mel < 15 ? (mel * 200) / 3 : 1000 * Math.exp(LOG_STEP * (mel - 15));
}

const FILTERS = Array.from({ length: MEL_BANDS }, (_, band) => {
  const [low, peak, high] = [edgeHz(band), edgeHz(band + 1), edgeHz(band + 2)];
  const firstBin = Math.ceil(low / BIN_HZ);
  const weights = Float64Array.from({ length: Math.min(BINS, Math.ceil(high / BIN_HZ)) - firstBin }, (_, at) => {
    const hz = (firstBin + at) * BIN_HZ;
    return (Math.min((hz - low) / (peak - low), (high - hz) / (high - peak)) * 2) / (high - low);
  });
  return { firstBin, weights };
});

const tableOf = (length: number, wave: (angle: number) => number, stepsAt: (at: number) => number): Float64Array =>
  Float64Array.from({ length }, (_, at) => wave((2 * Math.PI * stepsAt(at)) / WINDOW));
const HANN = tableOf(WINDOW, (angle) => 0.5 - 0.5 * Math.cos(angle), Number);
/** For each bin, the turn of its first `SIDE` samples. */
const [COSINES, SINES] = [Math.cos, Math.sin].map((wave) =>
  tableOf(WINDOW * SIDE, wave, (at) => Math.floor(at / SIDE) * (at % SIDE)),
) as [Float64Array, Float64Array];
const [real, imaginary] = [new Float64Array(SIDE), new Float64Array(SIDE)];

function powerSpectrum(window: Float64Array, power: Float64Array): void {
  // The spectrum of real samples is symmetrical, so half of the rows give all bins.
  for (let row = 0; row <= SIDE / 2; row++) {
    for (let column = 0; column < SIDE; column++) {
      let re = 0;
      let im = 0;
      for (let at = column, turn = row * WINDOW; at < WINDOW; at += SIDE, turn++) {
        re += (window[at] as number) * (COSINES[turn] as number);
        im += (window[at] as number) * (SINES[turn] as number);
      }
      real[column] = re;
      imaginary[column] = im;
    }
    for (let bin = row; bin < WINDOW; bin += SIDE) {
      let re = 0;
      let im = 0;
      for (let column = 0, turn = bin * SIDE; column < SIDE; column++, turn++) {
        const cosine = COSINES[turn] as number;
        const sine = SINES[turn] as number;
        re += (real[column] as number) * cosine - (imaginary[column] as number) * sine;
        im += (real[column] as number) * sine + (imaginary[column] as number) * cosine;
      }
      power[Math.min(bin, WINDOW - bin)] = re * re + im * im;
    }
  }
}

/** Band by band. Frames past the end of the audio are silence, and are not computed. */
export function logMel(samples: Float32Array, frames: number): Float32Array {
  const last = frames * HOP - 1;
  const features = new Float32Array(MEL_BANDS * frames).fill(FLOOR);
  const [window, power] = [new Float64Array(WINDOW), new Float64Array(BINS)];
  let loudest = FLOOR;
  for (let frame = 0; frame < Math.min(frames, samples.length / HOP + 2); frame++) {
    for (let at = 0; at < WINDOW; at++) {
      // A window that overhangs either end sees the audio mirrored.
      const position = last - Math.abs(last - Math.abs(frame * HOP + at - WINDOW / 2));
      window[at] = (samples[position] ?? 0) * (HANN[at] as number);
    }
    powerSpectrum(window, power);
    for (const [band, { firstBin, weights }] of FILTERS.entries()) {
      let sum = 0;
      for (let at = 0; at < weights.length; at++) sum += (weights[at] as number) * (power[firstBin + at] as number);
      const level = Math.max(FLOOR, Math.log10(sum));
      features[band * frames + frame] = level;
      loudest = Math.max(loudest, level);
    }
  }
  return features.map((level) => (Math.max(level, loudest - RANGE) + 4) / 4);
}
