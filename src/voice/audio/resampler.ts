import { clampSample } from "./samples.ts";

/** A windowed-sinc low-pass filter, worked out for each place that an output can have between two inputs. */
interface Filter {
  phases: number;
  /** How far the input moves for each output, in phases. */
  step: number;
  taps: number;
  weights: Float32Array;
}

const ZERO_CROSSINGS = 16;
/** As a share of the lower rate's Nyquist frequency. At 8 kHz it keeps the telephone band. */
const CUTOFF = 0.92;
/** Only odd rates need more; theirs are rounded to the nearest phase, which moves the pitch by under 0.1%. */
const MAX_PHASES = 640;
const MAX_KEPT_FILTERS = 32;

const filters = new Map<string, Filter>();

function greatestDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestDivisor(b, a % b);
}

function designFilter(fromRate: number, toRate: number): Filter {
  const phases = Math.min(toRate / greatestDivisor(fromRate, toRate), MAX_PHASES);
  const band = Math.min(1, toRate / fromRate);
  const reach = Math.ceil(ZERO_CROSSINGS / band);
  const taps = 2 * reach;
  const weights = new Float32Array(phases * taps);
  for (let phase = 0; phase < phases; phase++) {
    const row = Array.from({ length: taps }, (_, tap) => {
      const distance = tap - (reach - 1) - phase / phases;
      const angle = Math.PI * distance * band * CUTOFF;
      const edge = (Math.PI * distance) / reach;
      const blackman = 0.42 + 0.5 * Math.cos(edge) + 0.08 * Math.cos(2 * edge);
      return (angle === 0 ? 1 : Math.sin(angle) / angle) * blackman;
    });
    const gain = row.reduce((sum, weight) => sum + weight);
    weights.set(
      row.map((weight) => weight / gain),
      phase * taps,
    );
  }
  return { phases, step: Math.round((phases * fromRate) / toRate), taps, weights };
}

/** Changes the rate of a stream. The output is the same however the input is cut, and lags it by about 2 ms. */
export class Resampler {
  readonly #filter: Filter;
  #held: Int16Array;
  /** Where the next output's first tap lies in `#held`, in phases. */
  #position = 0;

  constructor(fromRate: number, toRate: number) {
    const key = `${fromRate}>${toRate}`;
    this.#filter = filters.get(key) ?? designFilter(fromRate, toRate);
    if (filters.size < MAX_KEPT_FILTERS) filters.set(key, this.#filter);
    this.#held = new Int16Array(this.#filter.taps / 2 - 1);
  }

  push(samples: Int16Array): Int16Array {
    const { phases, step, taps, weights } = this.#filter;
    const input = new Int16Array(this.#held.length + samples.length);
    input.set(this.#held);
    input.set(samples, this.#held.length);
    let position = this.#position;
    const output = new Int16Array(Math.max(0, Math.ceil(((input.length - taps + 1) * phases - position) / step)));
    for (let at = 0; at < output.length; at++, position += step) {
      const first = Math.floor(position / phases);
      const row = (position - first * phases) * taps;
      let sum = 0;
      for (let tap = 0; tap < taps; tap++) sum += (input[first + tap] as number) * (weights[row + tap] as number);
      output[at] = clampSample(sum);
    }
    const used = Math.floor(position / phases);
    this.#held = input.slice(used);
    this.#position = position - used * phases;
    return output;
  }

  /** The end of the stream, which the filter was holding back. */
  flush(): Int16Array {
    return this.push(new Int16Array(this.#filter.taps / 2));
  }
}
