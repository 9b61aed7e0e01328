import type { TerminalAction } from "../definitions/action.ts";
import type { Caller } from "../definitions/caller.ts";
import type { ConversationEvent } from "../definitions/event.ts";
import type { JsonObject } from "../definitions/json.ts";
import type { CallRecord } from "../definitions/record.ts";
import type { Agent, AgentTool } from "./agent.ts";
import type { Ledger } from "./ledger.ts";
import type { Ports, ToolOutcome } from "./ports.ts";
import type { SpeechQueue, Utterance } from "./speech-queue.ts";

export interface SessionInfo {
  assistantId: string;
  caller: Caller;
}

export interface FinishedCall {
  call: CallRecord;
  tool: AgentTool | undefined;
  outcome: ToolOutcome;
}

/** What the parts of one conversation share. */
export interface Dialogue {
  readonly agent: Agent;
  readonly session: SessionInfo;
  readonly ports: Ports;
  readonly ledger: Ledger;
  readonly speech: SpeechQueue;
  /** Repeats that wait for a call to end. */
  readonly waiters: Map<CallRecord, (() => void)[]>;
  /** Calls that ended after their turn, and that the caller is still to be told of. */
  readonly late: FinishedCall[];
  emit(event: ConversationEvent): void;
  /** Saves a change made outside any turn, and tells late results if there is a pause. */
  wake(): void;
}

/** What prompts and spoken templates can read. Never a secret. */
export function scopeOf({ ledger, session }: Dialogue): JsonObject {
  const { caller, assistantId } = session;
  const call = { id: caller.session_id, channel: caller.channel, assistant_id: assistantId };
  return { variables: ledger.state.variables, caller, call, now: ledger.timestamp() };
}

/** One stretch in which the agent has the floor: what it says and calls, until it ends or is interrupted. */
export class Turn {
  readonly dialogue: Dialogue;
  readonly calls: CallRecord[] = [];
  /** Lines that wait until the model has answered. */
  readonly afterReply: string[] = [];
  /** All that was said, fillers apart. */
  text = "";
  needsModel = false;
  /** It ends on a read-back, or on the fallback line, so results have not been told. */
  leavesResultsUntold = false;
  /** Once set, the conversation is closing and cannot be interrupted. */
  terminal: TerminalAction | undefined;
  interrupted = false;
  over = false;
  readonly #fillers: string[] = [];
  readonly #aborter = new AbortController();
  readonly #onInterrupt = new Set<() => void>();

  constructor(dialogue: Dialogue) {
    this.dialogue = dialogue;
  }

  get signal(): AbortSignal {
    return this.#aborter.signal;
  }

  /** Returns a function that withdraws the listener. */
  onInterrupt(listener: () => void): () => void {
    this.#onInterrupt.add(listener);
    return () => this.#onInterrupt.delete(listener);
  }

  interrupt(): void {
    if (this.over) return;
    this.interrupted = true;
    this.over = true;
    this.dialogue.speech.stop("interruptible");
    this.#aborter.abort();
    for (const listener of this.#onInterrupt) listener();
  }

  write(utterance: Utterance, text: string): void {
    const needsSpace = utterance.entry.text === "" && /\S$/.test(this.text);
    const piece = needsSpace ? ` ${text}` : text;
    this.dialogue.speech.write(utterance, text);
    this.text += piece;
    this.dialogue.emit({ type: "text", text: piece });
  }

  /** Resolves once the line has been heard, or stopped. */
  say(text: string, options: { kind?: "line" | "read_back"; interruptible?: boolean } = {}): Promise<void> {
    const utterance = this.dialogue.speech.open(options.kind ?? "line", options.interruptible);
    this.write(utterance, text);
    utterance.playback.end();
    return utterance.playback.heard;
  }

  /** A phrase that only covers a wait is said once in a turn. */
  fill(text: string, blocking: boolean): Utterance | undefined {
    if (!blocking && this.#fillers.includes(text)) return undefined;
    this.#fillers.push(text);
    const utterance = this.dialogue.speech.open("filler", !blocking);
    this.dialogue.speech.write(utterance, text);
    utterance.playback.end();
    this.dialogue.emit({ type: "filler", text });
    return utterance;
  }
}
