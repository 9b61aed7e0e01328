import { availableParallelism } from "node:os";
import { InferenceSession, Tensor } from "onnxruntime-node";

/** These small models gain nothing from more, and the gateway and a local language model need cores too. */
const MAX_THREADS = 4;

export function openSession(path: string): Promise<InferenceSession> {
  const intraOpNumThreads = Math.min(MAX_THREADS, Math.ceil(availableParallelism() / 2));
  return InferenceSession.create(path, { intraOpNumThreads, logSeverityLevel: 4 }).catch((cause: unknown) => {
    throw new Error(`${path} is not a model that can be loaded (delete it to have it fetched again)`, { cause });
  });
}

export function integers(values: readonly number[], dimensions: readonly number[] = [1, values.length]): Tensor {
  return new Tensor("int64", BigInt64Array.from(values, BigInt), dimensions);
}

export function floatsOf(tensor: Tensor | undefined): Float32Array {
  return tensor?.data as Float32Array;
}
