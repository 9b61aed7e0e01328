import type { Clock } from "../conversation/ports.ts";
import { inPlainWords } from "../conversation/yes-no.ts";
import { soundsUnfinished } from "./listening-words.ts";
import type { SoundLevel } from "./sound-level.ts";

/** Longer than the gaps inside a word, and most of those between words. */
const PAUSE_MS = 90;
/** Longer than most words take, so a transcript that stays the same for this long has stopped growing. */
const SETTLED_MS = 350;
/** A caller who has been silent this long, yet yields words, is on a line whose level says nothing. */
const LEVEL_IS_STALE_MS = 2000;

/** Picks the interim transcripts that are worth starting the model on. A wrong guess costs a request, so most are not. */
export class Guesser {
  readonly #anticipate: (text: string) => void;
  readonly #level: SoundLevel;
  readonly #clock: Clock;
  #words = "";
  #cancelTimer: (() => void) | undefined;

  constructor(anticipate: (text: string) => void, level: SoundLevel, clock: Clock) {
    this.#anticipate = anticipate;
    this.#level = level;
    this.#clock = clock;
  }

  consider(text: string, isStable: boolean): void {
    const words = inPlainWords(text);
    if (words !== this.#words && this.#words !== "") this.#anticipate("");
    this.reset();
    this.#words = words;
    if (soundsUnfinished(text)) return;
    const quietMs = this.#quietMs();
    const isLevelKnown = quietMs < LEVEL_IS_STALE_MS;
    // Transcribers put a full stop after half a sentence too, so it counts only when nothing better is known.
    const hasEnded = isLevelKnown ? quietMs >= PAUSE_MS || /[?？]$/.test(text) : isStable || /[.!?。！？।]$/.test(text);
    if (hasEnded) this.#anticipate(text);
    else if (isLevelKnown) this.#ifQuietAfter(PAUSE_MS - quietMs, text, () => this.#ifSettled(text, isStable));
    else this.#ifQuietAfter(SETTLED_MS, text);
  }

  reset(): void {
    this.#cancelTimer?.();
    this.#words = "";
  }

  /** The sound went on after this transcript. If no other follows, it was noise. */
  #ifSettled(text: string, isStable: boolean): void {
    if (isStable) this.#cancelTimer = this.#clock.after(SETTLED_MS - PAUSE_MS, () => this.#anticipate(text));
    else this.#ifQuietAfter(SETTLED_MS, text);
  }

  #ifQuietAfter(ms: number, text: string, otherwise?: () => void): void {
    const soundedAt = this.#level.lastSoundAt;
    this.#cancelTimer = this.#clock.after(ms, () => {
      if (this.#level.lastSoundAt === soundedAt || this.#quietMs() >= SETTLED_MS / 2) this.#anticipate(text);
      else otherwise?.();
    });
  }

  #quietMs(): number {
    return this.#clock.now() - this.#level.lastSoundAt;
  }
}
