import * as z from "zod";
import type { Topic } from "../language/personal/read-line.ts";
import type { JsonObject } from "../lib/json.ts";
import type { Span } from "../lib/redactor.ts";
import type { Caller } from "./caller.ts";
import type { CostRecord } from "./cost/cost.ts";
import type { AgentTime } from "./hours/status.ts";
import type { Sampling } from "./model.ts";
import type { Privacy } from "./privacy/privacy.ts";
import type { ToolCall } from "./tool-call.ts";

// A conversation's record is also its state: it resumes from exactly these rows.

/** Where a turn's time went. The stages overlap when work starts early, so they need not add up. */
export const timingsSchema = z
  .object({
    /** From the caller's last sound to the final transcript. */
    endpoint_ms: z.number(),
    model_ms: z.number(),
    tool_ms: z.number(),
    /** From the start of the turn to the first words that are no filler. */
    first_text_ms: z.number(),
    synthesis_ms: z.number(),
    playback_ms: z.number(),
  })
  .partial();
export type Timings = z.infer<typeof timingsSchema>;

export const transcriptLineSchema = z.object({
  role: z.enum(["user", "assistant", "system"]),
  text: z.string(),
  at: z.iso.datetime(),
  /** Absent for the caller's and the model's own words. A filler is kept from the model, as is a log line: a change of step, or a script's doing. */
  kind: z
    .enum(["line", "filler", "read_back", "injected", "log", "supervisor", "whisper", "takeover", "hand_back"])
    .optional(),
  /** The person behind a line of the last four kinds. A `supervisor` line was said to the caller, and a `whisper` to the model. */
  by: z.string().optional(),
  /** On a takeover or a hand-back: how far into the call's recording it came. */
  recording_ms: z.int().optional(),
  /** `text` is only what the caller heard. */
  interrupted: z.boolean().optional(),
  /** On the last line of a turn. */
  timings: timingsSchema.optional(),
  /** On the last line of a turn that failed, or the log line of a speech service that did: why. */
  error: z.string().optional(),
});
export type TranscriptLine = z.infer<typeof transcriptLineSchema>;

export interface Entry extends TranscriptLine {
  seq: number;
  /** Under a privacy setting: where its personal data stands, and what the talk is of after it. */
  personal?: { spans: Span[]; topic: Topic };
}

export interface Picture {
  media_type: "image/png";
  base64: string;
}

export interface CallRecord extends ToolCall {
  seq: number;
  /** The agent's entry under which the model sees the call and its result. */
  entry: number;
  /** The entry of the model response that made it. */
  response?: number;
  turn: number;
  provider_data?: JsonObject;
  /** The state that the call ran on, counting its own changes. */
  state_version?: number;
  /** How often the caller had spoken when the call ended. */
  caller_turn?: number;
  /** It may have happened, and no retry has succeeded since. */
  in_doubt?: boolean;
  /** The backend gave a 5xx or a reply that could not be read, perhaps having acted, so a repeat has the same key until one succeeds. */
  keeps_key?: boolean;
  /** A write whose outcome the caller has not heard. */
  untold?: boolean;
  /** What the model sees in place of the call once it has read it; `{}` for nothing. */
  condensed?: { result?: string; text?: string };
  /** The model has read it, or was never meant to. */
  is_read?: boolean;
  /** The turn in which the caller released or declined it. */
  answered_in?: number;
  /** Shown to the model with the result. Only the latest calls keep theirs, and it is never stored. */
  image?: Picture;
}

/** Everything that a tool's request is made from, so freezing this freezes the request. */
export type Invocation = {
  id: string;
  name: string;
  arguments: JsonObject;
  variables: JsonObject;
  set_by_tools: string[];
  scopes: Record<string, JsonObject>;
  /** The variables of the agent's script, apart from those that hold a secret. */
  script_variables?: JsonObject;
  /** Present only when the agent has caller identity on. */
  caller?: Caller;
  call: {
    id: string;
    channel: Caller["channel"];
    assistant_id: string;
    direction?: "inbound" | "outbound";
    /** The one being spoken. */
    language?: string;
    /** On a phone call, the agent's end of it. */
    own_number?: string;
  };
  now: string;
  /** The date and time where the agent is. */
  local: AgentTime;
  /** For a tool that asks for it: what the model still sees, oldest first. */
  history?: {
    role: string;
    text: string;
    at: string;
    calls: { id: string; name: string; arguments: JsonObject; result: string | null }[];
  }[];
  idempotency_key?: string;
};

export interface HeldCall {
  seq: number;
  invocation: Invocation;
  read_back?: string;
  /** Its last sentence, if that only asks whether to go ahead. */
  question?: string;
  /** When every detail of the read-back had been heard, in epoch milliseconds. */
  heard_at?: number;
}

export const usageSchema = z.object({
  model_requests: z.int(),
  input_tokens: z.int(),
  output_tokens: z.int(),
  cached_input_tokens: z.int(),
  /** Started on an interim transcript, and not used. */
  wasted_model_requests: z.int().optional(),
  wasted_tool_runs: z.int().optional(),
  transcribed_ms: z.int().optional(),
  synthesised_characters: z.int().optional(),
});
export type Usage = z.infer<typeof usageSchema>;

export interface FlowPosition {
  context: string;
  /** Absent in a context with no steps, and once steps no longer apply. */
  step?: string;
  /** Absent: every tool. */
  tools?: string[];
  /** The open question of a gathering step, and how often the caller had spoken when it came up. */
  question?: { index: number; caller_turn: number; is_asked?: boolean };
  /** Earlier steps' instructions that still apply. */
  kept?: string;
  /** The view to return to when an isolated step or question is left. */
  outer_view?: { from: number; calls_from: number };
}

/** What an agent's script keeps between its runs. The engine reads only `variables`. */
export interface ScriptMemory {
  variables: JsonObject;
  internal: JsonObject;
}

/** Something that went wrong, which the record would not show afterwards. */
export interface Incident {
  name: "model_failed" | "speech_failed" | "talked_over" | "dead_air" | "hung_up_mid_tool";
  /** The entry or call at which it happened. */
  seq: number;
  at: string;
  tool_call_id?: string;
  duration_ms?: number;
}

export interface ConversationState extends CostRecord {
  variables: JsonObject;
  /** Variables that a tool has written, and that may therefore hold the model's or the caller's words. */
  set_by_tools: string[];
  scopes: Record<string, JsonObject>;
  usage: Usage;
  /** Per tool: how often it was run, and how often it succeeded. */
  runs: Record<string, { started: number; succeeded: number }>;
  /** Rises whenever a call changes the state. */
  version: number;
  turns: number;
  caller_turns: number;
  next_seq: number;
  /** Entries before this one have been trimmed from the model's history. */
  window_start: number;
  sensitive_values: string[];
  /** The strictest of its agents' so far. Absent while everything is kept. */
  privacy?: Exclude<Privacy, "full">;
  /** Under a privacy setting: the personal data found so far, and the caller, whom the session's row then hides. */
  personal_values?: string[];
  caller?: Caller;
  held?: HeldCall;
  /** The seeded history and the first step are in place. */
  is_seated?: boolean;
  /** Where the conversation stands among its agent's steps. */
  flow?: FlowPosition;
  /** Tools toggled on or off, or their remaining uses. */
  toggles?: Record<string, boolean | number>;
  /** The instructions of the latest reset, already rendered. */
  instructions?: { text: string; replaces_prompt: boolean };
  /** The model sees no entry before `from`, and no call before `calls_from`. */
  view?: { from: number; calls_from: number };
  /** Hidden entries from this one on are to be summarised for the model. */
  summarise_from?: number;
  sampling?: Sampling;
  chain_limit?: number;
  protect_next_reply?: boolean;
  script?: ScriptMemory;
  /** An agent that took over without the history knows no entry before this one. */
  agent_since?: number;
  /** After a handoff: the agent that has the conversation. */
  agent_name?: string;
  /** After a handoff: the agent version whose squad the conversation is in. */
  squad_version?: string;
  /** The one of the agent's `languages` that the caller has gone over to. */
  language?: string;
  /** The time that the model's prompt gives, in epoch milliseconds. */
  prompt_time?: number;
  /** For each tool with `prefetch`: the step for which it was last run. */
  prefetched_in?: Record<string, string>;
  /** Who has taken the conversation over from the agent. */
  supervisor?: string;
  /** A supervisor has left the agent to speak at the next pause. */
  is_agent_due?: boolean;
  incidents?: Incident[];
  end_reason?: string;
}

export interface Snapshot {
  state: ConversationState;
  entries: Entry[];
  calls: CallRecord[];
}

/** Where `masked` is present, only it may be stored or shown in the clear. */
export interface Row<T> {
  value: T;
  masked?: T;
}

export interface Changes {
  state: Row<ConversationState>;
  entries: Row<Entry>[];
  calls: Row<CallRecord>[];
}

export type StartingValues = Pick<ConversationState, "variables" | "scopes" | "sensitive_values">;

export function initialSnapshot(start: StartingValues): Snapshot {
  const usage = { model_requests: 0, input_tokens: 0, output_tokens: 0, cached_input_tokens: 0 };
  const counters = { version: 0, turns: 0, caller_turns: 0, next_seq: 0, window_start: 0 };
  return { state: { ...start, set_by_tools: [], usage, runs: {}, ...counters }, entries: [], calls: [] };
}

export const MAX_UTTERANCE_CHARACTERS = 32_000;

export const utteranceSchema = z
  .string()
  .max(MAX_UTTERANCE_CHARACTERS, `Send at most ${MAX_UTTERANCE_CHARACTERS} characters.`)
  .regex(/\S/, "Send some text.");
