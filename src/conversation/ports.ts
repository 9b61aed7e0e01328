import type { Action } from "../definitions/action.ts";
import type { Json, JsonObject } from "../definitions/json.ts";
import type { Changes, Invocation } from "../definitions/record.ts";
import type { RiskLevel, ToolDefinition } from "../definitions/tool.ts";
import type { Attempt, FinalStatus } from "../definitions/tool-call.ts";
import type { LanguageModel, ModelTool } from "./model-port.ts";

export interface Clock {
  /** Epoch milliseconds. */
  now(): number;
  /** Returns a function that cancels the timer. */
  after(ms: number, run: () => void): () => void;
}

export interface Playback {
  write(text: string): void;
  end(): void;
  /** Resolves once it has been heard to its end, or stopped. */
  readonly heard: Promise<void>;
  /** Silences it at once, and returns the part of its text that was heard. */
  stop(): string;
}

/** Plays what is opened on it in that order, one at a time. */
export interface Speaker {
  open(kind: "answer" | "line" | "filler"): Playback;
}

/** What the engine knows of a tool, whatever its type. */
export interface ToolContract {
  definition: ToolDefinition;
  offer: ModelTool;
  risk: RiskLevel;
  isAsync: boolean;
  /** It only returns a terminal action, so there is nothing to record ahead or to repeat. */
  isTerminal: boolean;
  /** Its request depends on the conversation's state. */
  readsState: boolean;
  argumentNames: ReadonlySet<string>;
  sensitiveArguments: readonly string[];
  /** Drops whatever the model may not set, then says what is wrong with the rest. */
  accept(given: JsonObject): { arguments: JsonObject; problem?: string };
  /** The arguments with bound values laid over them, secrets left out. Throws a `ToolError` if one is missing. */
  bind(invocation: Invocation): JsonObject;
}

/** The one result of every tool. */
export interface ToolOutcome {
  status: FinalStatus;
  /** For the model. */
  text: string;
  /** The reply as JSON, for templates and `save`. */
  data?: Json;
  actions?: Action[];
  /** Speech and terminal actions wait until the model has answered. */
  afterReply?: boolean;
  /** Said to the caller in place of the tool's own message and the model's answer. */
  speak?: string;
  /** A request left and no answer came. */
  unanswered?: boolean;
  /** What was ignored in the reply, and why. */
  notes?: string[];
}

export interface RunControl {
  signal: AbortSignal;
  /** The tool calls this as its request leaves. Until then, it has provably had no effect. */
  onSent(): void;
  /** The tool adds each request that it makes, for the record. */
  attempts: Attempt[];
}

export interface Ports {
  model: LanguageModel;
  clock: Clock;
  speaker: Speaker;
  runTool(tool: ToolContract, invocation: Invocation, control: RunControl): Promise<ToolOutcome>;
  /** Resolves once the changes, and all passed earlier, would survive a crash of the process. */
  save(changes: Changes): Promise<void>;
  /** For faults that are ours, which no caller or model can act on. */
  reportFault(error: unknown): void;
}
