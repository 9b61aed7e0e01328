import * as z from "zod";
import type { ClientCall, ConversationEvent, ToolCallSummary } from "../../definitions/event.ts";
import { utteranceSchema } from "../../definitions/record.ts";
import { GatewayError } from "../../lib/errors.ts";
import { checkWith, describeFinding } from "../../lib/finding.ts";
import { type Json, jsonObjectSchema, jsonSchema, parseJson } from "../../lib/json.ts";

export const SOCKET_AUDIO = { encoding: "pcm16", sampleRate: 16_000 } as const;
export const MAX_ID_LENGTH = 64;
const MAX_SCHEMA_CHARACTERS = 8000;

const browserToolSchema = z.object({
  name: z.string().max(64),
  description: z.string().trim().max(2000).nullish(),
  parameters: jsonObjectSchema
    .refine(
      (schema) => JSON.stringify(schema).length <= MAX_SCHEMA_CHARACTERS,
      `Use at most ${MAX_SCHEMA_CHARACTERS} characters.`,
    )
    .nullish(),
});
export type BrowserTool = z.infer<typeof browserToolSchema>;

const registrationSchema = z.object({
  type: z.literal("register_tools"),
  tools: z.array(browserToolSchema).max(128),
  /** The page also answers each name in the agent's `browser_tools`. */
  all_listed: z.boolean().optional(),
});
export type Registration = z.infer<typeof registrationSchema>;

const textSchema = z.object({
  type: z.literal("text"),
  text: utteranceSchema,
  /** On a socket that catches up: it is taken once however often it is sent, and is answered with a receipt. */
  id: z.string().max(MAX_ID_LENGTH).optional().catch(undefined),
  /** The `seq` of the last frame that its writer had had. */
  seen: z.int().optional(),
  /** It is a button's answer to the confirmation of the tool call `to`. */
  answer: z.object({ to: z.string(), yes: z.boolean() }).optional(),
});
export type TextFrame = z.infer<typeof textSchema>;

const frameSchema = z.discriminatedUnion(
  "type",
  [
    textSchema,
    z.object({ type: z.literal("ping"), id: z.int().optional() }),
    z.object({ type: z.literal("mark"), name: z.string() }),
    z.object({
      type: z.literal("client_tool_result"),
      id: z.string(),
      result: jsonSchema.optional(),
      error: jsonSchema.optional(),
    }),
    registrationSchema,
    z.object({ type: z.literal("end") }),
  ],
  "Use the type text, mark, client_tool_result, register_tools, ping or end.",
);
export type BrowserFrame = z.infer<typeof frameSchema>;

export type GatewayFrame =
  | Exclude<ConversationEvent, ToolCallSummary>
  | { type: Extract<ConversationEvent, ToolCallSummary>["type"] | "clear_audio" }
  | ({ type: "client_tool" } & ClientCall)
  | { type: "client_event"; event: Json }
  | { type: "mark"; name: string }
  | { type: "pong"; id?: number }
  | { type: "delivered"; id: string; text: string }
  | { type: "refused"; id: string }
  | { type: "caught_up"; seq: number; grace_ms: number; missed: GatewayFrame[] };

export const oddAudioFrame = (): GatewayError =>
  badFrame("An audio frame has an odd number of bytes.", "Send whole 16-bit samples, mono, at 16 kHz.");

export function badFrame(problem: string, fix: string): GatewayError {
  return new GatewayError("bad_request", { problem, fix });
}

export const readFrame = (text: string): BrowserFrame => readFrameWith(frameSchema, text);

/** Throws an error that says what is wrong with it. */
export function readFrameWith<Frame>(schema: z.ZodType<Frame>, text: string): Frame {
  const json = parseJson(text);
  if (json === undefined)
    throw badFrame("The frame is not JSON.", "Send audio in binary frames, and JSON objects in text frames.");
  const { value, findings } = checkWith(schema, json);
  if (value) return value;
  throw badFrame("The frame was not understood.", findings.slice(0, 3).map(describeFinding).join(" "));
}

/** A browser is the caller's, so it sees neither tools' data nor the operator's errors. */
export function forCaller(event: ConversationEvent): GatewayFrame {
  if (event.type === "error") return { ...event, message: "The assistant ran into a problem. Please try again." };
  if (!("arguments" in event)) return event;
  const { arguments: given, result, ...rest } = event;
  return rest;
}
