import { Tensor } from "onnxruntime-node";
import { floatsOf, openSession } from "../../onnx.ts";
import { logMel, MEL_BANDS } from "./log-mel.ts";

/** Eight seconds. */
const FRAMES = 800;
const SAMPLES = 8 * 16_000;
const LEAST_VARIANCE = 1e-7;

export type ScoreTurn = (samples: Float32Array) => Promise<number>;

/** The model was trained on audio that ends where its window does, with a mean of 0 and a variance of 1. */
function standardised(samples: Float32Array): Float32Array {
  const window = new Float32Array(SAMPLES);
  window.set(samples.subarray(-SAMPLES), Math.max(0, SAMPLES - samples.length));
  const mean = window.reduce((sum, sample) => sum + sample, 0) / SAMPLES;
  const variance = window.reduce((sum, sample) => sum + (sample - mean) ** 2, 0) / SAMPLES;
  const deviation = Math.sqrt(variance + LEAST_VARIANCE);
  return window.map((sample) => (sample - mean) / deviation);
}

/** Pipecat's Smart Turn v3: the probability that speech at 16 kHz is a finished turn. */
export async function loadSmartTurn(path: string): Promise<ScoreTurn> {
  const session = await openSession(path);
  return async (samples) => {
    const input_features = new Tensor(logMel(standardised(samples), FRAMES), [1, MEL_BANDS, FRAMES]);
    return floatsOf((await session.run({ input_features })).logits)[0] as number;
  };
}
