import type { AudioFormat } from "../../../voice/ports.ts";
import type { RecognitionModel } from "./catalogue.ts";

export interface RecognitionFiles {
  family: RecognitionModel["family"];
  /** Holds the repository's files. */
  folder: string;
  detector: string;
}

/** What a clip is likely to hold. */
export interface Expected {
  /** Such as `de`. Empty if it may be any. */
  languages: readonly string[];
  hints: readonly string[];
  expectsDigits?: boolean;
}

export interface Clip {
  audio: Uint8Array;
  format: AudioFormat;
}

/** Without its clip or speech, a job only loads the model. */
export type Job =
  | { type: "recognise"; files: RecognitionFiles; expected: Expected; clip?: Clip }
  | { type: "score"; model: string; clip?: Clip }
  | { type: "speak"; model: string; speech?: { text: string; format: AudioFormat } };
