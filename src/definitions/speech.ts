import * as z from "zod";

const serviceSchema = z.strictObject({
  /** Absent: the first that the operator has set up, or else the local one. */
  provider: z.string().toLowerCase().optional(),
  /** A transcriber's model, or a voice. */
  name: z.string().max(200).optional(),
  /** A voice's model, where the provider names the two apart. */
  model: z.string().max(200).optional(),
});
export type SpeechChoice = z.infer<typeof serviceSchema>;

export const speechServiceSchema = serviceSchema.extend({ fallbacks: z.array(serviceSchema).max(5).optional() });
export type SpeechService = z.infer<typeof speechServiceSchema>;
