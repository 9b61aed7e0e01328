import type { Clock } from "../conversation/ports.ts";
import { inPlainWords } from "../conversation/yes-no.ts";
import { countWords, soundsUnfinished } from "./listening-words.ts";
import type { SoundLevel } from "./sound-level.ts";

/** Longer than the gaps inside a word, and most of those between words. */
const PAUSE_MS = 90;
/** Longer than most words take, so a transcript that stays the same for this long has stopped growing. */
const SETTLED_MS = 350;
/** A caller who has been silent this long, yet yields words, is on a line whose level says nothing. */
const LEVEL_IS_STALE_MS = 2000;
/** More sound than a click or a breath. */
const RESUMED_MS = 120;
const WATCH_INTERVAL_MS = 40;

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
    // A service that reports several words at a time will not report again soon, so waiting would tell nothing.
    const isBatch = countWords(words) > countWords(this.#words) + 1;
    if (words !== this.#words && this.#words !== "") this.#anticipate("");
    this.reset();
    this.#words = words;
    if (soundsUnfinished(text)) return;
    const quietMs = this.#quietMs();
    const isLevelKnown = quietMs < LEVEL_IS_STALE_MS;
    // Transcribers put a full stop after half a sentence too, so it counts only when nothing better is known.
    const hasEnded = isLevelKnown
      ? quietMs >= PAUSE_MS || /[?？]$/.test(text)
      : isStable || isBatch || /[.!?。！？।]$/.test(text);
    if (hasEnded) this.#guess(text);
    else if (isLevelKnown) this.#ifQuietAfter(PAUSE_MS - quietMs, text, () => this.#ifSettled(text, isStable));
    else this.#ifQuietAfter(SETTLED_MS, text);
  }

  reset(): void {
    this.#cancelTimer?.();
    this.#words = "";
  }

  #guess(text: string): void {
    this.#anticipate(text);
    const quietMs = this.#quietMs();
    if (quietMs >= PAUSE_MS && quietMs < LEVEL_IS_STALE_MS) this.#withdrawIfResumed(this.#level.soundMs);
  }

  /** The level shows that a pause is over well before the next word does, by when a second request would be out. */
  #withdrawIfResumed(soundMs: number): void {
    this.#cancelTimer = this.#clock.after(WATCH_INTERVAL_MS, () => {
      if (this.#level.soundMs - soundMs >= RESUMED_MS) this.#anticipate("");
      else this.#withdrawIfResumed(soundMs);
    });
  }

  /** The sound went on after this transcript. If no other follows, it was noise. */
  #ifSettled(text: string, isStable: boolean): void {
    if (isStable) this.#cancelTimer = this.#clock.after(SETTLED_MS - PAUSE_MS, () => this.#guess(text));
    else this.#ifQuietAfter(SETTLED_MS, text);
  }

  #ifQuietAfter(ms: number, text: string, otherwise?: () => void): void {
    const soundedAt = this.#level.lastSoundAt;
    this.#cancelTimer = this.#clock.after(ms, () => {
      if (this.#level.lastSoundAt === soundedAt || this.#quietMs() >= SETTLED_MS / 2) this.#guess(text);
      else otherwise?.();
    });
  }

  #quietMs(): number {
    return this.#clock.now() - this.#level.lastSoundAt;
  }
}
