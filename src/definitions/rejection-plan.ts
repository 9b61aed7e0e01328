import * as z from "zod";

const regexCondition = z.strictObject({
  type: z.literal("regex"),
  regex: z.string().min(1).max(2000),
  target: z.strictObject({ role: z.enum(["user", "assistant"]).optional(), position: z.int().optional() }).optional(),
  negate: z.boolean().optional(),
});
const liquidCondition = z.strictObject({ type: z.literal("liquid"), liquid: z.string().min(1).max(10_000) });

export type RejectionCondition =
  | z.infer<typeof regexCondition>
  | z.infer<typeof liquidCondition>
  | { type: "group"; operator: "AND" | "OR"; conditions: RejectionCondition[] };

const conditionSchema: z.ZodType<RejectionCondition, RejectionCondition> = z.discriminatedUnion("type", [
  regexCondition,
  liquidCondition,
  z.strictObject({
    type: z.literal("group"),
    operator: z.enum(["AND", "OR"]),
    get conditions(): z.ZodArray<typeof conditionSchema> {
      return z.array(conditionSchema).max(50);
    },
  }),
]);

export const rejectionPlanSchema = z
  .strictObject({
    /** Spoken whenever a call is refused: by these conditions, a rule, the risk ceiling or the caller. */
    message: z.string().max(2000).optional(),
    content: z.string().max(2000).optional(),
    /** The call is refused when all hold. */
    conditions: z.array(conditionSchema).max(50).optional(),
  })
  .overwrite(({ content, ...plan }) => (content === undefined ? plan : { message: content, ...plan }));
