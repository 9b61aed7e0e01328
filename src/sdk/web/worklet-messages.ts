export const PROCESSOR_NAME = "callwright";

/** Samples at the context's rate, a mark to report once they have been played, or the order to drop both. */
export type ToWorklet = { samples: Int16Array } | { mark: string } | { clear: true };

export type FromWorklet =
  { captured: Int16Array; levels: { microphone: number; agent: number } } | { mark: string } | { speaking: boolean };
