import * as z from "zod";
import { comparisonsSchema } from "./comparison.ts";

const template = z.string().max(200_000);
const name = z.string().min(1).max(200);
const names = z.array(name).max(512);

/** Phrases of one language are variants. */
export const phrasesSchema = z
  .array(z.strictObject({ content: z.string().min(1).max(2000), language: z.string().max(35).optional() }))
  .max(200);
export type Phrases = z.infer<typeof phrasesSchema>;

/** Starts the dialogue afresh, under new instructions. */
export const resetSchema = z.strictObject({
  system_prompt: template.optional(),
  /** Added as the caller's words. */
  user_prompt: template.optional(),
  /** A summary of what was said is carried over. */
  consolidate: z.boolean().optional(),
  /** `system_prompt` replaces the agent's own, where otherwise it is added. */
  full_reset: z.boolean().optional(),
});
export type Reset = z.infer<typeof resetSchema>;

/**
 * What the model still sees on entering a step. `default`: the dialogue. `keep`: that and the last step's instructions.
 * `hide`: neither. `isolate`: neither, until the step is left. `spoken`: the dialogue without tool calls.
 */
const historySchema = z.enum(["default", "keep", "hide", "isolate", "spoken"]);

const questionSchema = z.strictObject({
  key: name,
  question: template,
  type: z.enum(["string", "integer", "number", "boolean"]).default("string"),
  /** The model must read the answer back first. */
  confirm: z.boolean().optional(),
  prompt: template.optional(),
  tools: names.optional(),
  /** The model does not see the other answers. */
  isolated: z.boolean().optional(),
  /** The question is spoken word for word. */
  say: z.boolean().optional(),
});
export type Question = z.infer<typeof questionSchema>;

const gatherSchema = z.strictObject({
  questions: z.array(questionSchema).min(1).max(200),
  prompt: template.optional(),
  /** The variable that holds the answers. Without it, each is a variable of its own. */
  output_key: name.optional(),
  /** A step's name, or "next". Without it, the step's own prompt takes over. */
  then_step: name.optional(),
});

/** A move that the gateway makes, where `valid_steps` are moves that the model may choose. */
const branchSchema = z.strictObject({
  step: name,
  when: comparisonsSchema.optional(),
  /** Only after a tool that ended so. */
  outcome: z.enum(["succeeded", "failed"]).optional(),
});
export type Branch = z.infer<typeof branchSchema>;

export const stepSchema = z.strictObject({
  name: name.refine((given) => given.toLowerCase() !== "next", '"next" means the following step. Choose another name.'),
  prompt: template.default(""),
  /** Tells the model when the step is done. */
  criteria: template.optional(),
  /** The tools on offer: an empty list is none. Without it, those of the step before stay. */
  tools: z.union([names, z.literal("all")], 'Use a list of tools, [] for none, or "all".').optional(),
  /** Where the model may go: steps' names, or "next", which is the default. */
  valid_steps: names.optional(),
  valid_contexts: names.optional(),
  /** The first that holds is taken. */
  branches: z.array(branchSchema).max(200).optional(),
  /** When they are tried: on entry, once a tool has run (the default), or once the model has answered. */
  branch_on: z.enum(["entry", "tool", "answer"]).optional(),
  /** Once the model has answered in this step, steps no longer apply. */
  end: z.boolean().optional(),
  /** Once the model has spoken, the next step begins without waiting for the caller. */
  advance_after_speaking: z.boolean().optional(),
  history: historySchema.optional(),
  /** Applied on entry, in place of the step's prompt. Implies `end`. */
  reset: resetSchema.optional(),
  gather: gatherSchema.optional(),
});
export type Step = z.infer<typeof stepSchema>;

export const contextSchema = z.strictObject({
  prompt: template.optional(),
  steps: z.array(stepSchema).max(500).default([]),
  initial_step: name.optional(),
  /** These three hold until a step gives its own. */
  valid_steps: names.optional(),
  valid_contexts: names.optional(),
  history: historySchema.optional(),
  /** The history is cleared on entry. */
  isolated: z.boolean().optional(),
  reset: resetSchema.optional(),
  /** Replaces the agent's `post_prompt.prompt` while the context is active. */
  post_prompt: template.optional(),
  enter_fillers: phrasesSchema.optional(),
  exit_fillers: phrasesSchema.optional(),
});
export type Context = z.infer<typeof contextSchema>;

/** The fields of an agent that give its conversation stages. Names match whatever their case. */
export const flowShape = {
  /** It starts in "default", or else in the first. */
  contexts: z.record(name, contextSchema).optional(),
  /** Short for one context, "default", with these steps. */
  steps: z.array(stepSchema).max(500).optional(),
  navigation_fillers: z
    .strictObject({ next_step: phrasesSchema.optional(), change_context: phrasesSchema.optional() })
    .optional(),
};
