import type { AudioFormat } from "../../../voice/ports.ts";
import type { RecognitionModel } from "./catalogue.ts";

export interface RecognitionFiles {
  family: RecognitionModel["family"];
  /** Holds the repository's files. */
  folder: string;
  detector: string;
}

/** Without its audio or text, a job only loads the model. */
export type Job =
  | { type: "recognise"; files: RecognitionFiles; format: AudioFormat; language: string; audio?: Uint8Array }
  | { type: "speak"; model: string; speech?: { text: string; format: AudioFormat } };
