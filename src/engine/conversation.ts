import { isSpoken } from "../definitions/caller.ts";
import type { ConversationEvent } from "../definitions/event.ts";
import type { ConversationState, Snapshot } from "../definitions/record.ts";
import { isOpen } from "../definitions/tool-call.ts";
import { GatewayError, sessionEnded } from "../lib/errors.ts";
import { type Agent, languageFor } from "./agent.ts";
import { initialiseAgent } from "./agent-start.ts";
import type { HearOptions, Injection, Listener, Measurements, TurnResult } from "./channel-types.ts";
import { claimAnswer, dropHeldCall, resolveAnswer } from "./confirmation/confirmation.ts";
import { Dialogue } from "./dialogue.ts";
import { openUtterance, withdrawUtterance } from "./history/continued-utterance.ts";
import { noteAbandonedCall, noteSpeechFailure, noteTalkedOver } from "./history/incidents.ts";
import { maskedListener } from "./history/masked-listener.ts";
import type { ModelTool } from "./model-port.ts";
import type { Ports } from "./ports.ts";
import type { SessionInfo } from "./scope.ts";
import { Supervision } from "./supervision.ts";
import { settleAfterCrash } from "./tools/call-state.ts";
import { backgroundDriver } from "./tools/driver.ts";
import { offeredTools } from "./tools/policy.ts";
import { changeState } from "./tools/state-changes.ts";
import { runHooks } from "./tools/tool-run.ts";
import { openAgent } from "./turn/actions.ts";
import type { FirstStep } from "./turn/respond.ts";
import { TurnRunner } from "./turn/turn-runner.ts";

export type { Injection, Listener, TurnResult };

const ENDED_BY_CALLER = ["caller_ended", "connection_lost", "api_ended"];

/** Decides who has the floor. At most one turn is active; every promise resolves only once its turn is saved. */
export class Conversation {
  readonly supervision: Supervision;
  readonly #dialogue: Dialogue;
  readonly #turns: TurnRunner;
  /** Turns that wait for a pause. */
  readonly #waiting: (() => void)[] = [];
  #callerHasFloor = false;
  #wasCutOff = false;
  /** When the caller had heard the read-back that their latest utterance answered. */
  #readBackHeardAt: number | undefined;
  #ending: Promise<void> | undefined;

  constructor(agent: Agent, session: SessionInfo, snapshot: Snapshot, ports: Ports) {
    const usePause = (): void => this.#usePause();
    this.#dialogue = new Dialogue(agent, session, snapshot, ports, usePause);
    this.#turns = new TurnRunner(this.#dialogue, { close: (reason) => this.#close(reason), afterTurn: usePause });
    if (!snapshot.state.is_seated) initialiseAgent(this.#dialogue);
    snapshot.state.is_seated = true;
    settleAfterCrash(this.#dialogue);
    this.supervision = new Supervision(this.#dialogue, this.#turns, () => {
      // In a chat, only a client that went away in the middle of a turn has left the floor taken.
      if (!isSpoken(session.caller.channel)) this.#callerHasFloor = false;
      usePause();
    });
  }

  get state(): Readonly<ConversationState> {
    return this.#dialogue.ledger.state;
  }

  /** The current agent, in the language being spoken. */
  get agent(): Agent {
    return this.#dialogue.agent;
  }

  /** The same array for as long as the offer is unchanged. */
  get offeredTools(): readonly ModelTool[] {
    return offeredTools(this.#dialogue);
  }

  /** What the agent said last before the caller's next words, or before the utterance that those continue. */
  lastSaid(continues: boolean = false): string {
    const { ledger } = this.#dialogue;
    const before = (continues && openUtterance(ledger)?.seq) || Number.POSITIVE_INFINITY;
    return ledger.transcript().findLast(({ role, seq }) => role === "assistant" && seq < before)?.text ?? "";
  }

  get ended(): boolean {
    return this.#dialogue.ended;
  }

  /** Nothing is in flight, so the conversation can be dropped from memory and resumed from its record. */
  get isAtRest(): boolean {
    return !this.#turns.turn && !this.#dialogue.ledger.findCall((call) => call.status === "running");
  }

  /** A turn is active, a tool is pending, or a supervisor has taken over. */
  get isBusy(): boolean {
    return !this.isAtRest || this.isTakenOver;
  }

  get isTakenOver(): boolean {
    return this.#dialogue.isTakenOver;
  }

  /** The agent is speaking, thinking or waiting for a tool. */
  get isTakingTurn(): boolean {
    return this.#turns.turn?.over === false;
  }

  /** A read-back has been heard, but its turn is still being saved. An answer counts only after `turn_end`. */
  get isSavingReadBack(): boolean {
    return this.#turns.isSaving && this.state.held?.heard_at !== undefined;
  }

  /** False while the agent is closing the call, or saying something that must be heard whole. */
  get isInterruptible(): boolean {
    return (this.#turns.turn?.isInterruptible ?? true) && this.#dialogue.speech.isInterruptible;
  }

  /** Returns a function that unsubscribes. */
  subscribe(listener: Listener): () => void {
    return this.#dialogue.subscribe(listener);
  }

  /** As `subscribe`, for an outside observer: sensitive values are masked. `isWanted` saves masking the rest. */
  watch(listener: Listener, isWanted: (event: ConversationEvent) => boolean = () => true): () => void {
    const masked = maskedListener(this.#dialogue.ledger.masking, listener);
    return this.subscribe((event) => {
      if (isWanted(event)) masked(event);
    });
  }

  /** Stored rows, masked afresh. Some may have left the history before the privacy became stricter. */
  maskAgain(log: Omit<Snapshot, "state">): Omit<Snapshot, "state"> {
    return this.#dialogue.ledger.masking.log(log);
  }

  /** Adds an event that only the channel knows of to the stream. */
  announce(event: Extract<ConversationEvent, { type: "transcript" | "error" }>): void {
    this.#dialogue.emit(event);
  }

  /** `agent` is the current one, with tools of this conversation's own. */
  extendAgent(agent: Agent): void {
    this.#dialogue.useAgent(agent);
  }

  /** The part of the record that is in memory, whatever the privacy setting. Nothing is masked. */
  log(): Omit<Snapshot, "state"> {
    return this.#dialogue.ledger.log();
  }

  /** As `log`, with sensitive values masked, and without requests and replies. */
  maskedLog(): Omit<Snapshot, "state"> {
    return this.#dialogue.ledger.masking.withoutSensitive(this.log());
  }

  /** Adds a line to the record, which the model does not see. */
  note(text: string): void {
    this.#dialogue.ledger.append("system", text, "log");
  }

  save(): Promise<void> {
    return this.#dialogue.ledger.save();
  }

  /** Opens a conversation that has not begun. With no first message, the model speaks if `modelMayOpen`. */
  async greet(modelMayOpen: boolean): Promise<TurnResult> {
    if (this.#turns.turn || this.state.turns > 0 || this.ended) return this.#nothingSaid();
    return this.#turns.begin(openAgent, { modelMayOpen });
  }

  /** Takes a final utterance of the caller's, interrupting whatever the agent was doing. */
  hear(part: string, { continues, isUnsure = false, startedAt, listener }: HearOptions = {}): Promise<TurnResult> {
    this.#assertOpen();
    const dialogue = this.#dialogue;
    const { ledger, ports } = dialogue;
    this.#callerHasFloor = false;
    if (this.isTakenOver) return this.#hearForSupervisor(part, listener);
    ledger.state.is_agent_due = undefined;
    if (this.#turns.turn?.isInterruptible === false) return this.#hearWithoutInterrupting(part, listener);

    const { held } = ledger.state;
    // A chat's read-back is sent only once it is saved.
    if (held && this.#turns.isSaving) held.heard_at = undefined;
    this.#turns.turn?.interrupt();
    this.#wasCutOff = false;
    dialogue.lookahead.settle(part);
    const earlier = continues && withdrawUtterance(ledger);
    const text = earlier ? `${earlier} ${part}` : part;
    // The two parts are one answer, so it is still the first.
    if (earlier && held) held.heard_at ??= this.#readBackHeardAt;
    this.#readBackHeardAt = held?.heard_at;
    if (this.agent.languages.length > 1) dialogue.switchLanguage(languageFor(this.agent, text));
    dialogue.isUnsureOfCaller = isUnsure;
    const claim = claimAnswer(dialogue, text, startedAt ?? ports.clock.now());
    if (!ledger.state.held) this.#readBackHeardAt = undefined;
    if (!earlier) ledger.state.caller_turns++;
    ledger.append("user", text);
    const firstStep: FirstStep = (turn) => (claim ? resolveAnswer(turn, claim) : "model");
    return this.#turns.begin(firstStep, { listener, expiresReadBack: held !== undefined });
  }

  /** The caller's utterance may turn out to be `text`. The model and reads start on it; nothing else does. */
  anticipate(text: string, continues?: boolean): void {
    const { agent, session, ledger, ports, lookahead, lateResults } = this.#dialogue;
    if (agent.definition.call_handling?.speculate === false || ports.model.keepsHistory || this.isTakenOver) return;
    if (this.ended || this.isTakingTurn || ledger.state.held || lateResults.length > 0 || ledger.findCall(isOpen))
      return;
    lookahead.guess(text, (copyPorts) => {
      const copy = new Conversation(agent, session, ledger.copy(), copyPorts);
      void copy.hear(text, { continues });
      return () => copy.#turns.turn?.interrupt();
    });
  }

  /** The caller has begun to speak. The agent stays quiet until `hear` or `resume`. */
  interrupt(): void {
    const { turn, isSaving } = this.#turns;
    if (turn && !turn.isInterruptible) return;
    this.#callerHasFloor = true;
    // A chat's reply is sent only once it is saved.
    if (isSaving && !isSpoken(this.#dialogue.session.caller.channel)) {
      this.#turns.markUnheard();
      this.#dialogue.wake();
    }
    if (!turn || turn.over) return;
    this.#wasCutOff = true;
    turn.interrupt();
  }

  /** The interruption came to no words: the agent takes up what it was doing. */
  resume(): void {
    this.#dialogue.lookahead.discard();
    if (this.ended || !this.#callerHasFloor) return;
    this.#callerHasFloor = false;
    const goesOn = this.#wasCutOff && !this.isTakenOver;
    this.#wasCutOff = false;
    if (goesOn) this.#beginUnprompted(() => (this.state.held ? "caller" : "model"));
    this.#usePause();
  }

  /** Adds to the conversation from outside. State changes at once; speech waits for a pause. */
  async inject({ variables, context, say, userText, respond, end }: Injection): Promise<TurnResult | undefined> {
    this.#assertOpen();
    const { ledger } = this.#dialogue;
    const [refusal] = variables
      ? changeState(this.#dialogue, [{ type: "set_variables", values: variables }], { trusted: true })
      : [];
    if (refusal) throw new GatewayError("payload_too_large", { problem: refusal, fix: "" });
    if (context) ledger.append("system", context, "injected");
    if (!say && !userText && !respond && !end) return this.save().then(() => undefined);

    const firstStep: FirstStep = (turn) => {
      if (say) void turn.say(say);
      if (userText) ledger.append("user", userText, "injected");
      if (end) turn.close({ type: "hang_up", reason: end });
      return userText || respond ? "model" : "caller";
    };
    return new Promise((resolve) => {
      this.#waiting.push(() => resolve(this.ended ? undefined : this.#beginUnprompted(firstStep)));
      this.#usePause();
    });
  }

  /** At the next pause: says `line`, and has `act` use the call undisturbed. It resolves to how the conversation goes on. */
  takeOver(line: string, act: () => Promise<{ end: string } | { context: string }>): void {
    this.supervision.assertAgentHasIt();
    const firstStep: FirstStep = async (turn) => {
      const outcome = (await turn.takeFloor(line)) && (await act());
      turn.releaseFloor();
      if (!outcome) return "caller";
      if ("end" in outcome) turn.close({ type: "hang_up", reason: outcome.end });
      else this.#dialogue.ledger.append("system", outcome.context, "injected");
      return turn.terminal ? "caller" : "model";
    };
    this.#waiting.push(() => this.ended || this.#beginUnprompted(firstStep));
    this.#usePause();
  }

  /** Says a last line and ends, without waiting for the caller to finish. */
  closeWith(line: string, reason: string): Promise<unknown> {
    const closing = this.inject({ say: line, end: reason });
    this.#wasCutOff = false;
    this.resume();
    return closing;
  }

  measure({ usage = {}, stages }: Measurements): void {
    const total = this.state.usage;
    for (const name of ["transcribed_ms", "synthesised_characters"] as const) {
      if (usage[name]) total[name] = (total[name] ?? 0) + Math.round(usage[name]);
    }
    if (!this.isTakenOver) this.#turns.addTimings(stages);
  }

  /** The line is about to carry sound again. */
  endSilence(): void {
    this.#turns.turn?.endSilence();
  }

  /** The agent's latest words were spoken over the caller's. */
  noteTalkedOver(): void {
    if (!this.isTakenOver) noteTalkedOver(this.#dialogue.ledger);
  }

  noteSpeechFailure(service: "voice" | "transcriber", error: string): void {
    if (!this.ended) noteSpeechFailure(this.#dialogue.ledger, `The ${service} failed.`, error);
  }

  /** Ends it once, whoever asks and however often. Writes in flight still finish, and are recorded. */
  end(reason: string): Promise<void> {
    const { turn, result } = this.#turns;
    if (this.ended) return this.#ending ?? result?.then(() => {}) ?? Promise.resolve();
    if (ENDED_BY_CALLER.includes(reason)) noteAbandonedCall(this.#dialogue.ledger, this.agent);
    turn?.interrupt();
    this.#close(reason);
    // An active turn saves as it ends, and then emits `session_end`.
    const saved = result
      ? result.then(() => this.save())
      : this.save().finally(() => this.#dialogue.emit({ type: "session_end", reason }));
    this.#ending = saved.catch((error: unknown) => {
      this.#ending = undefined;
      throw error;
    });
    return this.#ending;
  }

  #close(reason: string): void {
    const dialogue = this.#dialogue;
    Object.assign(dialogue.ledger.state, { end_reason: reason, supervisor: undefined });
    dialogue.speech.stop("all");
    dropHeldCall(dialogue, "the conversation ended.");
    dialogue.lookahead.discard();
    for (const start of this.#waiting.splice(0)) start();
    runHooks(backgroundDriver(dialogue), "end").catch(dialogue.ports.reportFault);
  }

  #assertOpen(): void {
    if (this.ended) throw sessionEnded();
  }

  #nothingSaid(): TurnResult {
    return { text: "", tool_calls: [], interrupted: false, ended: this.ended };
  }

  /** Words spoken over a farewell or a transfer are recorded. They are answered only if the agent has the call back. */
  async #hearWithoutInterrupting(text: string, listener: Listener | undefined): Promise<TurnResult> {
    const { ledger } = this.#dialogue;
    ledger.append("user", text);
    const requests = this.state.usage.model_requests;
    await this.#turns.result?.catch(() => {});
    const isUnanswered = !this.ended && !this.#turns.turn && this.state.usage.model_requests === requests;
    if (isUnanswered) {
      ledger.state.caller_turns++;
      return this.#beginUnprompted(() => "model", listener);
    }
    await this.save();
    listener?.({ type: "turn_end", interrupted: false });
    if (this.ended) listener?.({ type: "session_end", reason: this.state.end_reason ?? "" });
    return this.#nothingSaid();
  }

  /** The words are recorded, and a person answers them. */
  async #hearForSupervisor(text: string, listener: Listener | undefined): Promise<TurnResult> {
    const { ledger } = this.#dialogue;
    this.#wasCutOff = false;
    ledger.state.caller_turns++;
    ledger.append("user", text);
    await this.save();
    const event = { type: "turn_end", interrupted: false } as const;
    if (!this.#turns.turn) this.#dialogue.emit(event);
    listener?.(event);
    return this.#nothingSaid();
  }

  #usePause(): void {
    if (this.#turns.turn || this.#callerHasFloor || this.ended || this.isTakenOver) return;
    const { lateResults, pendingTerminal } = this.#dialogue;
    const start = this.#waiting.shift();
    if (start) start();
    else if (this.state.is_agent_due) this.#beginUnprompted(() => "model");
    // After a read-back, any other news would leave it unclear what a "yes" answers.
    else if (pendingTerminal || (lateResults.length > 0 && !this.state.held)) this.#beginUnprompted(() => "caller");
  }

  #beginUnprompted(firstStep: FirstStep, listener?: Listener): Promise<TurnResult> {
    const { held } = this.state;
    // The turn ends by reading the held call back again, and only an answer to that counts.
    if (held) held.heard_at = undefined;
    this.#readBackHeardAt = undefined;
    this.#dialogue.ledger.state.is_agent_due = undefined;
    this.#dialogue.lookahead.discard();
    const result = this.#turns.begin(firstStep, { listener, expiresReadBack: held !== undefined });
    result.catch(this.#dialogue.ports.reportFault);
    return result;
  }
}
