import { GatewayError } from "../definitions/errors.ts";
import type { ConversationEvent, ToolCallSummary } from "../definitions/event.ts";
import type { JsonObject } from "../definitions/json.ts";
import type { ConversationState, Snapshot } from "../definitions/record.ts";
import { render } from "../definitions/template/render.ts";
import { isOpen } from "../definitions/tool-call.ts";
import type { Agent } from "./agent.ts";
import { settleAfterCrash, summaryOf } from "./call-endings.ts";
import { answerConfirmation, claimAnswer, dropHeldCall } from "./confirmation.ts";
import { Ledger } from "./ledger.ts";
import type { Ports } from "./ports.ts";
import { reportAndApologise, respond } from "./respond.ts";
import { SpeechQueue } from "./speech-queue.ts";
import { changeState } from "./state-changes.ts";
import { type Dialogue, type SessionInfo, scopeOf, Turn } from "./turn.ts";

export type Listener = (event: ConversationEvent) => void;

export interface TurnResult {
  text: string;
  tool_calls: ToolCallSummary[];
  interrupted: boolean;
  ended: boolean;
}

export interface Injection {
  variables?: JsonObject;
  /** Background for the model, which the caller does not hear. */
  context?: string;
  /** Spoken word for word. */
  say?: string;
  /** Answered as though the caller had said it, except that it confirms nothing. */
  userText?: string;
  /** Has the model speak, even with no `userText`. */
  respond?: boolean;
}

type Opening = (turn: Turn) => Promise<void> | void;

const askModel: Opening = (turn) => {
  turn.needsModel = true;
};

/** Decides who has the floor. At most one turn is active; every promise resolves only once its turn is saved. */
export class Conversation {
  readonly #dialogue: Dialogue;
  readonly #listeners = new Set<Listener>();
  /** Turns that wait for a pause. */
  readonly #waiting: (() => void)[] = [];
  #active: { turn: Turn; result: Promise<TurnResult> } | undefined;
  #callerHasFloor = false;
  #wasCutOff = false;
  #ending: Promise<void> | undefined;

  constructor(agent: Agent, session: SessionInfo, snapshot: Snapshot, ports: Ports) {
    const ledger = new Ledger(agent, snapshot, ports);
    this.#dialogue = {
      agent,
      session,
      ports,
      ledger,
      speech: new SpeechQueue(ports.speaker, ledger),
      waiters: new Map(),
      late: [],
      emit: (event) => {
        for (const listener of this.#listeners) listener(event);
      },
      wake: () => {
        ledger.save().catch(ports.reportFault);
        // The call that woke us may be one of several that its batch is about to end.
        queueMicrotask(() => this.#usePause());
      },
    };
    settleAfterCrash(this.#dialogue);
  }

  get state(): Readonly<ConversationState> {
    return this.#dialogue.ledger.state;
  }

  get ended(): boolean {
    return this.state.end_reason !== undefined;
  }

  /** Nothing is in flight, so the conversation can be dropped from memory and resumed from its record. */
  get isAtRest(): boolean {
    return !this.#active && !this.#dialogue.ledger.findCall((call) => call.status === "running");
  }

  /** Returns a function that unsubscribes. */
  subscribe(listener: Listener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  save(): Promise<void> {
    return this.#dialogue.ledger.save();
  }

  /** Says the first message. Without one, the model opens if `modelMayOpen`. */
  greet(modelMayOpen: boolean): Promise<TurnResult> {
    const { firstMessage, definition } = this.#dialogue.agent;
    return this.#begin((turn) => {
      const text = firstMessage && render(firstMessage, scopeOf(this.#dialogue)).trim();
      if (text) void turn.say(text);
      else turn.needsModel = modelMayOpen && definition.speaks_first === true;
    });
  }

  /**
   * Takes a final utterance of the caller's, interrupting whatever the agent was doing.
   * `startedAt` is when they began to speak; `listener` gets the events of this turn alone.
   */
  hear(text: string, options: { startedAt?: number; listener?: Listener } = {}): Promise<TurnResult> {
    this.#assertOpen();
    const { ledger, ports } = this.#dialogue;
    if (this.#active?.turn.terminal) return this.#overhear(text, this.#active.result, options.listener);

    // A read-back whose turn has not ended has not reached the caller.
    if (this.#active && ledger.state.held) ledger.state.held.heard_at = undefined;
    this.#active?.turn.interrupt();
    this.#callerHasFloor = false;
    this.#wasCutOff = false;
    const held = claimAnswer(this.#dialogue, options.startedAt ?? ports.clock.now());
    ledger.state.caller_turns++;
    ledger.append("user", text);
    return this.#begin(held ? (turn) => answerConfirmation(turn, held, text) : askModel, options.listener);
  }

  /** The caller has begun to speak. The agent stays quiet until `hear` or `resume`. */
  interrupt(): void {
    const turn = this.#active?.turn;
    if (turn?.terminal) return;
    this.#callerHasFloor = true;
    if (!turn || turn.over) return;
    this.#wasCutOff = true;
    turn.interrupt();
  }

  /** The interruption came to no words: the agent takes up what it was doing. */
  resume(): void {
    if (this.ended || !this.#callerHasFloor) return;
    this.#callerHasFloor = false;
    if (!this.#wasCutOff) {
      this.#usePause();
      return;
    }
    this.#wasCutOff = false;
    this.#beginUnprompted((turn) => {
      turn.needsModel = this.state.held === undefined;
    });
  }

  /** Adds to the conversation from outside. State changes at once; speech waits for a pause. */
  async inject({
    variables,
    context,
    say,
    userText,
    respond: wantsAnswer,
  }: Injection): Promise<TurnResult | undefined> {
    this.#assertOpen();
    const { ledger } = this.#dialogue;
    const refusal = variables && changeState(this.#dialogue, [{ type: "set_variables", values: variables }]);
    if (refusal) throw new GatewayError("payload_too_large", { problem: refusal, fix: "" });
    if (context) ledger.append("system", context, "injected");
    if (!say && !userText && !wantsAnswer) return this.save().then(() => undefined);

    const opening: Opening = (turn) => {
      if (say) void turn.say(say);
      if (userText) ledger.append("user", userText, "injected");
      turn.needsModel = Boolean(userText || wantsAnswer);
    };
    return new Promise((resolve) => {
      this.#waiting.push(() => resolve(this.ended ? undefined : this.#beginUnprompted(opening)));
      this.#usePause();
    });
  }

  /** Ends it once, whoever asks and however often. Writes in flight still finish, and are recorded. */
  end(reason: string): Promise<void> {
    if (this.ended) return this.#ending ?? Promise.resolve();
    const { ledger, speech, emit } = this.#dialogue;
    ledger.state.end_reason = reason;
    const active = this.#active;
    active?.turn.interrupt();
    speech.stop("all");
    dropHeldCall(this.#dialogue, "the conversation ended.");
    for (const start of this.#waiting.splice(0)) start();
    // An active turn saves as it ends, and then announces the end.
    this.#ending = active
      ? active.result.then(() => {})
      : this.save().finally(() => emit({ type: "session_end", reason }));
    return this.#ending;
  }

  #assertOpen(): void {
    if (!this.ended) return;
    throw new GatewayError("session_ended", { problem: "This session has ended.", fix: "Start a new one." });
  }

  /** Words spoken over a farewell are recorded, and change nothing. */
  async #overhear(text: string, closing: Promise<TurnResult>, listener: Listener | undefined): Promise<TurnResult> {
    this.#dialogue.ledger.append("user", text);
    await closing;
    listener?.({ type: "turn_end", interrupted: false });
    listener?.({ type: "session_end", reason: this.state.end_reason ?? "" });
    return { text: "", tool_calls: [], interrupted: false, ended: true };
  }

  #usePause(): void {
    if (this.#active || this.#callerHasFloor || this.ended) return;
    const start = this.#waiting.shift();
    if (start) start();
    // After a read-back, any other news would leave it unclear what a "yes" answers.
    else if (this.#dialogue.late.length > 0 && !this.state.held) this.#beginUnprompted(() => {});
  }

  #beginUnprompted(opening: Opening): Promise<TurnResult> {
    const { held } = this.#dialogue.ledger.state;
    // The turn ends by reading the held call back again, and only an answer to that counts.
    if (held) held.heard_at = undefined;
    const result = this.#begin(opening);
    result.catch(this.#dialogue.ports.reportFault);
    return result;
  }

  #begin(opening: Opening, listener?: Listener): Promise<TurnResult> {
    const turn = new Turn(this.#dialogue);
    const previous = this.#active?.result;
    const active = { turn, result: this.#play(turn, opening, previous, listener) };
    this.#active = active;
    return active.result;
  }

  async #play(turn: Turn, opening: Opening, previous?: Promise<unknown>, listener?: Listener): Promise<TurnResult> {
    const { ledger, emit } = this.#dialogue;
    // Listeners see the interrupted turn end before this one starts.
    await previous?.catch(() => {});
    const unsubscribe = listener && this.subscribe(listener);
    try {
      if (!turn.interrupted) await this.#work(turn, opening);
      turn.over = true;
      if (!turn.interrupted) this.#complete(turn);
      await ledger.save();
      const tool_calls = turn.calls.map((call) => summaryOf(ledger, call));
      return { text: turn.text, tool_calls, interrupted: turn.interrupted, ended: this.ended };
    } catch (error) {
      if (error instanceof GatewayError) emit({ type: "error", code: error.code, message: error.message });
      throw error;
    } finally {
      const isLatest = this.#active?.turn === turn;
      if (isLatest) this.#active = undefined;
      emit({ type: "turn_end", interrupted: turn.interrupted });
      const reason = ledger.state.end_reason;
      if (isLatest && reason !== undefined) emit({ type: "session_end", reason });
      unsubscribe?.();
      this.#usePause();
    }
  }

  /** Resolves when the turn's work is done, or at once when it is interrupted. */
  #work(turn: Turn, opening: Opening): Promise<void> {
    this.#dialogue.ledger.state.turns++;
    const work = async (): Promise<void> => {
      try {
        await opening(turn);
        await respond(turn);
      } catch (error) {
        if (!turn.interrupted) reportAndApologise(turn, error);
      }
    };
    return new Promise((resolve) => {
      turn.onInterrupt(resolve);
      void work().then(resolve);
    });
  }

  #complete(turn: Turn): void {
    const { ledger, late } = this.#dialogue;
    if (turn.terminal) {
      ledger.state.end_reason ??= "agent_ended";
      for (const start of this.#waiting.splice(0)) start();
    }
    if (turn.leavesResultsUntold) return;
    const told = ledger.filterCalls(
      (call) => call.untold === true && !isOpen(call) && !late.some((item) => item.call === call),
    );
    for (const call of told) ledger.updateCall(call, { untold: undefined });
  }
}
