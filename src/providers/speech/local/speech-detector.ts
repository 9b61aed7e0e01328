import { Tensor } from "onnxruntime-node";
import { floatsOf, openSession } from "../../onnx.ts";

/** Each frame is scored for nobody speaking, and then for six sets of speakers. */
const CLASSES = 7;
const FRAME_MS = 17;
const SHORTEST_WORD_MS = 100;
/** The model was trained on ten seconds at a time. A longer clip is speech, or the recogniser can find that it is not. */
const LONGEST_JUDGED_SAMPLES = 10 * 16_000;

/** Whether anyone speaks in a clip at 16 kHz. Given other sound, a recogniser makes words up. */
export async function loadSpeechDetector(path: string): Promise<(samples: Float32Array) => Promise<boolean>> {
  const session = await openSession(path);
  return async (samples) => {
    if (samples.length > LONGEST_JUDGED_SAMPLES) return true;
    const outputs = await session.run({ input_values: new Tensor(samples, [1, 1, samples.length]) });
    const scores = floatsOf(outputs.logits);
    let speechMs = 0;
    // The scores are logarithms of probabilities.
    for (let at = 0; at < scores.length; at += CLASSES) if (Math.exp(scores[at] as number) < 0.5) speechMs += FRAME_MS;
    return speechMs >= SHORTEST_WORD_MS;
  };
}
