import { isMessagingApp, isSpoken } from "../definitions/caller.ts";
import type { Entry, TranscriptLine } from "../definitions/record.ts";
import { GatewayError, sessionEnded } from "../lib/errors.ts";
import type { TurnResult } from "./channel-types.ts";
import { dropHeldCall } from "./confirmation/confirmation.ts";
import type { Dialogue } from "./dialogue.ts";
import type { FirstStep } from "./turn/respond.ts";
import type { TurnRunner } from "./turn/turn-runner.ts";

const TOOK_OVER = "A supervisor took over from the agent.";
const HANDED_BACK = "The supervisor handed the conversation back to the agent.";
const LEFT = "The supervisor was disconnected, and the agent has the conversation again.";

export interface HandBack {
  /** Absent if nobody chose to hand back: the supervisor's socket or node was lost. */
  by?: string;
  /** For the model alone. */
  note?: string;
  /** Whether the agent speaks at once. Unless given, it does on a call, and wherever the caller is waiting. */
  respond?: boolean;
}

/** What a person can do to a conversation: guide the agent, or take its place for a while. */
export class Supervision {
  readonly #dialogue: Dialogue;
  readonly #turns: TurnRunner;
  /** Lets the agent speak, if it is due to and there is a pause. */
  readonly offerFloor: () => void;

  constructor(dialogue: Dialogue, turns: TurnRunner, offerFloor: () => void) {
    this.#dialogue = dialogue;
    this.#turns = turns;
    this.offerFloor = offerFloor;
    // The conversation has been resumed from its record, and a takeover does not outlive its process.
    if (dialogue.isTakenOver) this.#giveBack({});
  }

  /** Tells of each line that is whole when it is added, masked as in the record. There is one listener at a time. */
  watchLines(listener: ((line: TranscriptLine) => void) | undefined): void {
    const { ledger } = this.#dialogue;
    ledger.onAppend = listener && ((entry) => entry.text === "" || listener(this.#shown(entry)));
  }

  /** The latest lines, masked as in the record. */
  recentLines(count: number): TranscriptLine[] {
    return this.#dialogue.ledger
      .transcript()
      .slice(-count)
      .map((entry) => this.#shown(entry));
  }

  /** The model sees it from its next request on. It is no word of the caller's, so it confirms nothing. */
  whisper(text: string, by: string, respond: boolean): Promise<void> {
    const { ledger, isTakenOver } = this.#dialogue;
    this.#assertOpen();
    this.assertModelTakesNotes();
    ledger.append("system", text, "whisper", by);
    if (respond && !isTakenOver && this.#hasBegun) {
      ledger.state.is_agent_due = true;
      this.offerFloor();
    }
    return ledger.save();
  }

  /** The agent stops at once. Writes that have started finish, and are reported after the hand-back. */
  takeOver(by: string): void {
    const dialogue = this.#dialogue;
    const { ledger, session } = dialogue;
    const { turn } = this.#turns;
    this.assertAgentHasIt();
    if (!this.#hasBegun) throw conflict("This conversation has not begun.", "Try again once the caller is there.");
    if (turn && !turn.over && !turn.isInterruptible)
      throw conflict("The agent is starting, transferring or ending this conversation.", "Try again if it goes on.");

    Object.assign(ledger.state, { supervisor: by, is_agent_due: undefined });
    dialogue.takeovers++;
    const isCutOff = turn?.over === false && turn.text !== "";
    turn?.interrupt();
    dialogue.speech.stop("all");
    dialogue.lookahead.discard();
    const last = ledger.transcript().at(-1);
    // A messaging app's contact has seen none of it, and half a sentence must not be sent.
    if (isCutOff && last?.interrupted && isMessagingApp(session.caller.channel)) ledger.updateEntry(last, { text: "" });
    // A yes that is said to the supervisor must release nothing.
    dropHeldCall(dialogue, "a supervisor took over. If the caller still wants it, call it again.");
    this.#mark("takeover", TOOK_OVER, by);
  }

  /** A typed line. On a call, the agent's voice reads it to its end. `onBegun` is called once it is in the record. */
  say(text: string, onBegun?: () => void): Promise<TurnResult> {
    const by = this.#dialogue.ledger.state.supervisor;
    const { takeovers } = this.#dialogue;
    this.#assertOpen();
    const firstStep: FirstStep = async (turn) => {
      // It waited while its author left and someone took over, who must not have it said for them.
      if (this.#dialogue.takeovers !== takeovers) {
        turn.interrupt();
        return "over" as const;
      }
      const heard = turn.say(text, { kind: "supervisor", by });
      onBegun?.();
      await heard;
      turn.releaseFloor();
      return "over" as const;
    };
    // After a crash, a yes to this line must not find the call that the takeover cancelled still held.
    const result = this.#turns.begin(firstStep, { expiresReadBack: true });
    // Held while it waits too, or a caller who spoke over the line before would cancel this one.
    this.#turns.turn?.holdFloor();
    return result;
  }

  /** Records words that the caller has heard in the supervisor's own voice. */
  noteSpoken(text: string, by: string): void {
    this.#dialogue.ledger.append("assistant", text, "supervisor", by);
    this.#dialogue.wake();
  }

  handBack(handBack: HandBack): Promise<void> {
    if (!this.#dialogue.isTakenOver) return Promise.resolve();
    this.#giveBack(handBack);
    // The caller may speak over a typed line that is still being read.
    this.#turns.turn?.releaseFloor();
    this.offerFloor();
    return this.#dialogue.ledger.save();
  }

  /** The latest read-back has not reached the caller, so a yes has it put again. */
  markReadBackUnheard(): void {
    const { held } = this.#dialogue.ledger.state;
    if (!held) return;
    held.heard_at = undefined;
    this.#dialogue.wake();
  }

  /** Throws if the conversation has ended, or been taken over. */
  assertAgentHasIt(): void {
    const { supervisor } = this.#dialogue.ledger.state;
    this.#assertOpen();
    if (supervisor !== undefined) throw takenOverBy(supervisor);
  }

  assertModelTakesNotes(): void {
    if (!this.#dialogue.ports.model.keepsHistory) return;
    throw conflict(
      "This agent's model is sent only the caller's words, so it cannot be given guidance.",
      "Take the conversation over instead, and hand it back without a note.",
    );
  }

  #giveBack({ by, note, respond }: HandBack): void {
    const { ledger, session } = this.#dialogue;
    const isCallerWaiting = !by || isSpoken(session.caller.channel) || ledger.transcript().at(-1)?.role === "user";
    this.#mark("hand_back", by ? HANDED_BACK : LEFT, by ?? ledger.state.supervisor);
    if (note) ledger.append("system", note, "whisper", by);
    Object.assign(ledger.state, { supervisor: undefined, is_agent_due: (respond ?? isCallerWaiting) || undefined });
  }

  #mark(kind: "takeover" | "hand_back", text: string, by: string | undefined): void {
    const { ledger, ports } = this.#dialogue;
    const recording_ms = Math.round(ports.speaker.recordedMs?.() ?? 0) || undefined;
    ledger.updateEntry(ledger.append("system", text, kind, by), { recording_ms });
  }

  /** A turn before the opening would take the greeting's place. */
  get #hasBegun(): boolean {
    const { ledger, session, agent } = this.#dialogue;
    return ledger.state.turns > 0 || !(isSpoken(session.caller.channel) || agent.hasOpening);
  }

  #shown(entry: Entry): TranscriptLine {
    const { role, text, at, kind, by } = this.#dialogue.ledger.shown(entry);
    return { role, text, at, kind, by };
  }

  #assertOpen(): void {
    if (this.#dialogue.ended) throw sessionEnded();
  }
}

export function takenOverBy(name: string): GatewayError {
  return conflict(`${name} has taken this conversation over.`, "Try again once it has been handed back.");
}

function conflict(problem: string, fix: string): GatewayError {
  return new GatewayError("conflict", { problem, fix });
}
