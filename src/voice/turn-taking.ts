import type { Conversation } from "../conversation/conversation.ts";
import type { Clock } from "../conversation/ports.ts";
import type { CallHandling } from "../definitions/call-handling.ts";
import { MAX_UTTERANCE_CHARACTERS } from "../definitions/record.ts";
import { Guesser } from "./guesser.ts";
import { Keypad } from "./keypad.ts";
import { countWords, isBackchannel, isMurmur } from "./listening-words.ts";
import type { SoundLevel } from "./sound-level.ts";
import type { VoiceSpeaker } from "./voice-speaker.ts";

const CHECK_INTERVAL_MS = 100;
/** Longer than a cough or an "mm-hm". For transcribers whose words come late, such a sound interrupts by itself. */
const INTERRUPTING_SOUND_MS = 800;
/** How long after its last sign an utterance is given up on, with no words, and with words but no final transcript. */
const WORDLESS_PATIENCE_MS = 1200;
const FINAL_PATIENCE_MS = 6000;

export interface TurnTakingOptions {
  conversation: Conversation;
  speaker: VoiceSpeaker;
  level: SoundLevel;
  clock: Clock;
  handling(): CallHandling;
  endpointMs(): number;
  /** The caller has said or keyed something. */
  onActivity(): void;
  reportFault(error: unknown): void;
}

interface Utterance {
  startedAt: number;
  beganOverAgent: boolean;
  lastSignAt: number;
  /** Empty while it is only a sound. */
  text: string;
}

/** Decides, from transcripts and key presses, when the caller has the floor and what they have said. */
export class TurnTaking {
  readonly keypad: Keypad;
  readonly #options: TurnTakingOptions;
  readonly #guesser: Guesser;
  /** Kept after it has been given up on, so that late words are still dated from its start. */
  #utterance: Utterance | undefined;
  /** Set while the utterance is open. */
  #cancelCheck: (() => void) | undefined;
  #hasFloor = false;
  /** Final words and keypad entries that wait for each other, or for the agent to finish. */
  #pending: { parts: string[]; startedAt: number } | undefined;
  #waitsForTurnEnd = false;

  constructor(options: TurnTakingOptions) {
    this.#options = options;
    const { conversation, level, clock } = options;
    this.#guesser = new Guesser((text) => conversation.anticipate(text), level, clock);
    this.keypad = new Keypad(clock, (digits) => {
      this.#add(`[Keypad: ${digits}]`, clock.now());
      this.#deliver();
    });
  }

  get callerIsActive(): boolean {
    return this.#cancelCheck !== undefined || this.#pending !== undefined;
  }

  soundBegan(): void {
    if (!this.#utterance?.text) this.#utterance = undefined;
    this.#open();
  }

  interim(text: string, isStable: boolean): void {
    if (text === "") return;
    const utterance = this.#open();
    if (text !== utterance.text) this.#options.conversation.announce({ type: "transcript", text, final: false });
    utterance.text = text;
    if (!this.#hasFloor && !this.#isAside(text)) this.#takeFloor();
    if (this.#hasFloor && !this.#pending) this.#guesser.consider(text, isStable);
  }

  final(text: string): void {
    const { conversation, speaker, onActivity } = this.#options;
    const { startedAt, beganOverAgent, text: shown } = this.#open();
    this.#utterance = undefined;
    this.#close();
    const isAside = text === "" || (!this.#hasFloor && this.#isAside(text)) || (beganOverAgent && isMurmur(text));
    const isEarlyAnswer = isAside && text !== "" && !isMurmur(text) && speaker.hasJustAsked && !conversation.state.held;
    const counts = !isAside || isEarlyAnswer;
    if (counts || shown) conversation.announce({ type: "transcript", text: counts ? text : "", final: true });
    if (text !== "") onActivity();
    if (counts) this.#add(text, startedAt);
    this.#waitsForTurnEnd ||= isEarlyAnswer;
    this.#deliver();
  }

  press(key: string): void {
    const { clock, onActivity } = this.#options;
    onActivity();
    this.keypad.press(key);
    if (!this.keypad.isGathering) return;
    this.#pending ??= { parts: [], startedAt: clock.now() };
    this.#takeFloor();
  }

  turnEnded(): void {
    this.#waitsForTurnEnd = false;
    if (this.#pending) this.#deliver();
  }

  /** The agent has been given the floor from outside, so further speech has to take it anew. */
  yieldFloor(): void {
    this.#hasFloor = false;
  }

  /** Forgets what the caller was in the middle of. */
  reset(): void {
    this.#utterance = undefined;
    this.#pending = undefined;
    this.#hasFloor = false;
    this.#close();
    this.keypad.close();
  }

  #open(): Utterance {
    const { clock, speaker } = this.#options;
    const now = clock.now();
    if (this.#utterance && now - this.#utterance.lastSignAt > FINAL_PATIENCE_MS && !this.#cancelCheck)
      this.#utterance = undefined;
    this.#utterance ??= { startedAt: now, beganOverAgent: speaker.isSpeaking, lastSignAt: now, text: "" };
    this.#utterance.lastSignAt = now;
    this.#cancelCheck ??= clock.after(CHECK_INTERVAL_MS, () => this.#check());
    speaker.setCallerSpeaking(true);
    return this.#utterance;
  }

  #close(): void {
    this.#cancelCheck?.();
    this.#cancelCheck = undefined;
    this.#guesser.reset();
    this.#options.speaker.setCallerSpeaking(false);
  }

  #check(): void {
    const { clock, level, speaker, handling, endpointMs } = this.#options;
    const utterance = this.#utterance as Utterance;
    const now = clock.now();
    utterance.lastSignAt = Math.max(utterance.lastSignAt, level.lastSoundAt);
    const isLongSound = utterance.text === "" && level.stretchMs(now) >= INTERRUPTING_SOUND_MS;
    if (isLongSound && speaker.isSpeaking && (handling().barge_in_min_words ?? 1) === 1) this.#takeFloor();
    const patienceMs = utterance.text ? FINAL_PATIENCE_MS : WORDLESS_PATIENCE_MS;
    if (now - utterance.lastSignAt < patienceMs + (this.#hasFloor ? endpointMs() : 0)) {
      this.#cancelCheck = clock.after(CHECK_INTERVAL_MS, () => this.#check());
      return;
    }
    this.#close();
    this.#deliver();
  }

  /** Said while the agent has the floor, and not meant to take it. */
  #isAside(text: string): boolean {
    const { conversation, speaker, handling } = this.#options;
    if (!conversation.isTakingTurn) return false;
    return isBackchannel(text) || (speaker.isSpeaking && countWords(text) < (handling().barge_in_min_words ?? 1));
  }

  #mustWait(): boolean {
    const { conversation, handling } = this.#options;
    if (conversation.isSavingReadBack) return true;
    return conversation.isTakingTurn && (this.#waitsForTurnEnd || handling().barge_in === false);
  }

  #takeFloor(): void {
    const { conversation } = this.#options;
    if (this.#hasFloor || this.#mustWait() || !conversation.isInterruptible) return;
    this.#hasFloor = true;
    conversation.interrupt();
  }

  #add(part: string, startedAt: number): void {
    this.#pending ??= { parts: [], startedAt };
    this.#pending.startedAt = Math.min(this.#pending.startedAt, startedAt);
    if (this.#pending.parts.join(" ").length < MAX_UTTERANCE_CHARACTERS) this.#pending.parts.push(part);
  }

  /** Hands over what the caller has said, or else the floor, unless more is on its way. */
  #deliver(): void {
    const { conversation, level, clock, reportFault } = this.#options;
    const isMidSentence = this.#cancelCheck !== undefined && Boolean(this.#utterance?.text);
    if (conversation.ended || isMidSentence || this.keypad.isGathering || this.#mustWait()) return;
    const pending = this.#pending;
    const hadFloor = this.#hasFloor;
    this.#pending = undefined;
    this.#hasFloor = false;
    if (!pending?.parts.length) {
      if (hadFloor) conversation.resume();
      return;
    }
    const { parts, startedAt } = pending;
    conversation.hear(parts.join(" ").slice(0, MAX_UTTERANCE_CHARACTERS), { startedAt }).catch(reportFault);
    const endpoint_ms = clock.now() - level.lastSoundAt;
    if (level.lastSoundAt > startedAt - WORDLESS_PATIENCE_MS) conversation.measure({ stages: { endpoint_ms } });
  }
}
