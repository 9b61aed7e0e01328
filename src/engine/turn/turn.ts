import { once } from "node:events";
import { isTurnAction, type TerminalAction, type TurnAction, takesTheCall } from "../../definitions/action.ts";
import type { CallRecord, Entry, Timings } from "../../definitions/record.ts";
import type { ConfirmationDriver } from "../confirmation/confirmation.ts";
import type { Dialogue, FinishedCall } from "../dialogue.ts";
import type { Next } from "../next.ts";
import type { SayOptions, Utterance } from "../speech-queue.ts";
import { Fillers } from "../tools/fillers.ts";
import { resultSpeech } from "../tools/tool-speech.ts";

/** Something to say or do, and the call that asked for it. */
interface QueuedAction {
  action: TurnAction;
  call: CallRecord;
}

const DEAD_AIR_MS = 4000;

export type ActionQueue = "afterBatch" | "afterReply";

/** One stretch in which the agent has the floor: what it says and calls, until it ends or is interrupted. */
export class Turn implements ConfirmationDriver {
  readonly dialogue: Dialogue;
  readonly fillers: Fillers;
  readonly timings: Timings;
  /** Whether an agent that starts in this turn may open with the model. */
  readonly modelMayOpen: boolean;
  readonly #calls: CallRecord[] = [];
  readonly #actions: Record<ActionQueue, QueuedAction[]> = { afterBatch: [], afterReply: [] };
  readonly #aborter = new AbortController();
  readonly #onInterrupt = new Set<() => void>();
  readonly #startedAt: number;
  /** No silence before this is the turn's fault, or is still to be noted. */
  #silenceFrom: number;
  #status: "active" | "interrupted" | "finished" = "active";
  #terminal: TerminalAction | undefined;
  #holdsFloor = false;
  #text = "";
  #lastSaid: Entry | undefined;
  #failure: string | undefined;
  #reportsResults = true;

  constructor(dialogue: Dialogue, timings: Timings, modelMayOpen: boolean) {
    this.dialogue = dialogue;
    this.fillers = new Fillers(dialogue, this);
    this.timings = timings;
    this.modelMayOpen = modelMayOpen;
    this.#startedAt = dialogue.ports.clock.now();
    this.#silenceFrom = this.#startedAt;
  }

  get over(): boolean {
    return this.#status !== "active";
  }

  get interrupted(): boolean {
    return this.#status === "interrupted";
  }

  get isInterruptible(): boolean {
    return this.interrupted || (!this.#terminal && !this.#holdsFloor);
  }

  get signal(): AbortSignal {
    return this.#aborter.signal;
  }

  /** Once there is one, the conversation is closing. */
  get terminal(): TerminalAction | undefined {
    return this.#terminal;
  }

  /** All that was said, fillers apart. */
  get text(): string {
    return this.#text;
  }

  /** The latest line or answer. */
  get lastWords(): string {
    return this.#lastSaid?.text ?? "";
  }

  get calls(): readonly CallRecord[] {
    return this.#calls;
  }

  /** False after a read-back, an apology or a supervisor's line, which take the place of the answer. */
  get reportsResults(): boolean {
    return this.#reportsResults;
  }

  get hasActions(): boolean {
    return this.#actions.afterBatch.length + this.#actions.afterReply.length > 0;
  }

  addCall(call: CallRecord): void {
    this.#calls.push(call);
  }

  addTime(stage: "model_ms" | "tool_ms", startedAt: number): void {
    this.timings[stage] = (this.timings[stage] ?? 0) + this.dialogue.ports.clock.now() - startedAt;
  }

  nextAction(queue: ActionQueue): QueuedAction | undefined {
    return this.#actions[queue].shift();
  }

  /** The first terminal action wins. One that comes after the turn waits for the next pause. */
  close(terminal: TerminalAction): void {
    if (this.over) this.dialogue.pendingTerminal ??= terminal;
    else this.#terminal ??= terminal;
  }

  finish(): void {
    if (!this.over) this.#status = "finished";
    if (this.#lastSaid)
      this.dialogue.ledger.updateEntry(this.#lastSaid, {
        timings: { ...this.timings },
        ...(this.#failure && { error: this.#failure }),
      });
  }

  onInterrupt(listener: () => void): () => void {
    this.#onInterrupt.add(listener);
    return () => this.#onInterrupt.delete(listener);
  }

  interrupt(): void {
    if (this.over) return;
    this.endSilence();
    this.#status = "interrupted";
    this.dialogue.speech.stop("interruptible");
    this.dialogue.ports.speaker.setWaiting?.(false);
    this.#aborter.abort();
    for (const listener of this.#onInterrupt) listener();
  }

  /** Someone is about to be heard, or the caller has given up waiting. */
  endSilence(): void {
    const { ledger, ports } = this.dialogue;
    const since = ports.speaker.silentSince?.();
    // While a tool has the floor, the caller hears ringing or another party.
    if (since === undefined || this.over || this.#holdsFloor) return;
    const from = Math.max(since, this.#silenceFrom);
    this.#silenceFrom = ports.clock.now();
    const duration_ms = Math.round(this.#silenceFrom - from);
    if (duration_ms < DEAD_AIR_MS) return;
    const seq = ledger.log().entries.findLast(({ at, text }) => text !== "" && Date.parse(at) <= from)?.seq ?? -1;
    ledger.noteIncident("dead_air", { seq, at: new Date(from).toISOString(), duration_ms });
  }

  untilCallerIsQuiet(): Promise<unknown> | undefined {
    const quiet = this.isInterruptible ? this.dialogue.ports.speaker.untilCallerIsQuiet?.() : undefined;
    return quiet && Promise.race([quiet, once(this.signal, "abort")]);
  }

  /** Blocks interruptions until `releaseFloor`. */
  holdFloor(): void {
    this.#holdsFloor = true;
  }

  releaseFloor(): void {
    this.#holdsFloor = false;
    this.#silenceFrom = this.dialogue.ports.clock.now();
  }

  async takeFloor(line: string): Promise<boolean> {
    this.holdFloor();
    if (line !== "") void this.say(line);
    await this.dialogue.speech.drained();
    return !this.over;
  }

  write(utterance: Utterance, text: string): void {
    const needsSpace = utterance.entry.text === "" && /\S$/.test(this.#text);
    const shown = this.dialogue.speech.write(utterance, text);
    if (shown === "" && text !== "") return;
    const piece = needsSpace ? ` ${shown}` : shown;
    this.#text += piece;
    // A supervisor's line says nothing of the agent's speed.
    if (utterance.entry.kind !== "supervisor") {
      this.#lastSaid = utterance.entry;
      this.timings.first_text_ms ??= this.dialogue.ports.clock.now() - this.#startedAt;
    }
    this.dialogue.emit({ type: "text", text: piece });
  }

  say(text: string, { kind = "line", by, interruptible, whenHeard }: SayOptions = {}): Promise<void> {
    if (kind !== "line") this.#reportsResults = false;
    const utterance = this.dialogue.speech.open(kind, interruptible, by);
    if (whenHeard) utterance.playback.whenHeard?.(...whenHeard);
    this.write(utterance, text);
    utterance.playback.end();
    return utterance.playback.heard;
  }

  /** Says the fallback line, or a goodbye if the conversation is closing. `failure` goes on record. */
  apologise(failure?: string): void {
    const { lines } = this.dialogue.agent;
    this.#failure = failure ?? this.#failure;
    this.#reportsResults = false;
    if (!this.#terminal) void this.say(lines.fallback);
    else if (typeof this.#terminal.farewell !== "string") void this.say(lines.goodbye);
    // A model that has nothing to add to a hang-up has not failed.
    if (!failure && this.#terminal) return;
    this.#failure ??= "The model gave no answer.";
    this.dialogue.ledger.noteIncident("model_failed");
  }

  /** Queues a result's actions, and says its line if it has one. */
  report(finished: FinishedCall): Next {
    const { call, tool, outcome } = finished;
    // Of several calls that would end the agent's part, the first wins.
    const isAlreadyClosing = !this.isInterruptible && !tool?.definition.trigger;
    let closes = false;
    for (const action of outcome.actions ?? []) {
      const isClosing = action.type === "hang_up" || (isTurnAction(action) && takesTheCall(action));
      closes ||= isClosing;
      if (isClosing && isAlreadyClosing) continue;
      if (action.type === "hang_up") this.close(action);
      else if (isTurnAction(action)) {
        this.#actions[outcome.afterReply ? "afterReply" : "afterBatch"].push({ action, call });
        if (isClosing) this.holdFloor();
      }
    }
    if (tool?.definition.trigger) return "caller";
    const { line, next } = resultSpeech(this.dialogue, finished);
    if (line) void this.say(line.text, { interruptible: !line.blocking });
    if (line?.ends_call) this.close({ type: "hang_up" });
    if (outcome.afterReply) return "model";
    return closes ? "caller" : next;
  }
}
