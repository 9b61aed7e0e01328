import * as z from "zod";

const serviceSchema = z.strictObject({
  /** Absent: the first that the operator has set up, or else the local one. */
  provider: z.string().toLowerCase().optional(),
  /** A transcriber's model, or a voice. */
  name: z.string().max(200).optional(),
  /** A voice's model, where the provider names the two apart. */
  model: z.string().max(200).optional(),
  /** A `{{secret.NAME}}` reference, used in place of the operator's key. A literal key is moved into a credential. */
  api_key: z.string().min(1).max(8000).optional(),
});

const share = z.number().min(0).max(1).optional();

/** Each voice has some of these, in a range of its own. */
const tuningSchema = z.object({
  /** Times the voice's own pace. */
  speed: z.number().positive().max(4).optional(),
  /** Times the voice's own loudness. */
  volume: z.number().min(0).max(4).optional(),
  /** Higher is steadier, and lower more expressive. */
  stability: share,
  /** How closely it keeps to the recordings that it was made from. */
  similarity: share,
  /** How much it exaggerates the speaker's style. */
  style: share,
});
export type Tuning = z.infer<typeof tuningSchema>;

export const voiceChoiceSchema = serviceSchema.extend(tuningSchema.shape);
export type SpeechChoice = z.infer<typeof voiceChoiceSchema>;

export const transcriberSchema = serviceSchema.extend({ fallbacks: z.array(serviceSchema).max(5).optional() });
export const voiceSchema = voiceChoiceSchema.extend({ fallbacks: z.array(voiceChoiceSchema).max(5).optional() });
/** A transcriber is the same without the tuning. */
export type SpeechService = z.infer<typeof voiceSchema>;
