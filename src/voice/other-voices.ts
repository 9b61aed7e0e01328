import { countWords } from "../language/words.ts";
import { mayBeEcho, withoutEcho } from "./echo.ts";
import type { SoundLevel } from "./sound-level.ts";
import type { VoiceSpeaker } from "./voice-speaker.ts";

/** A loudspeaker's echo has come back by then, over the slowest line. */
const ECHO_DELAY_MS = 700;
const SHORTEST_ECHO_WORDS = 3;
const SHORTEST_BACKGROUND_MS = 150;

/** Tells the caller's words from the agent's own, echoed, and from those of people further from the microphone. */
export class OtherVoices {
  readonly #level: SoundLevel;
  readonly #speaker: VoiceSpeaker;
  /** Undefined until the line has shown whether it does. */
  #hasEcho: boolean | undefined;
  /** The level's totals at the last final transcript. */
  #soundMs = 0;
  #backgroundMs = 0;

  constructor(level: SoundLevel, speaker: VoiceSpeaker) {
    this.#level = level;
    this.#speaker = speaker;
  }

  /** The present sound may be an echo, so only its words can interrupt. */
  get isSoundSuspect(): boolean {
    const delayMs = this.#level.stretchStartedAt - this.#speaker.speechBeganAt;
    return this.#hasEcho ?? (delayMs >= 0 && delayMs < ECHO_DELAY_MS);
  }

  /** A line that stayed silent under the agent's speech has no echo. */
  speechEnded(): void {
    const { speechBeganAt, speechEndsAt } = this.#speaker;
    if (speechEndsAt - speechBeganAt > ECHO_DELAY_MS && this.#level.lastSoundAt < speechBeganAt) this.#hasEcho = false;
  }

  mayBeEcho(text: string): boolean {
    return (
      this.#speaker.isSpeaking && countWords(text) < SHORTEST_ECHO_WORDS && mayBeEcho(text, this.#speaker.recentText)
    );
  }

  /** `isAwaited`: nobody else has the floor, so even faint words are taken, as the caller may have moved away. */
  callersPart(
    text: string,
    { isFinal, isOverAgent, isAwaited }: Record<"isFinal" | "isOverAgent" | "isAwaited", boolean>,
  ): string {
    const level = this.#level;
    const isLoud = level.soundMs > this.#soundMs;
    const isFaint = !isLoud && level.backgroundMs - this.#backgroundMs >= SHORTEST_BACKGROUND_MS;
    if (isFinal) [this.#soundMs, this.#backgroundMs] = [level.soundMs, level.backgroundMs];
    if (text === "" || (isFaint && !isAwaited)) return "";
    const shortestRun = this.#hasEcho ? Math.min(2, countWords(text)) : SHORTEST_ECHO_WORDS;
    const own = isOverAgent ? withoutEcho(text, this.#speaker.recentText, shortestRun) : text;
    if (own !== text) this.#hasEcho = true;
    if (isFaint) level.forgetVoice();
    else if (isLoud && !isOverAgent) level.takeAsVoice();
    // A word or two after an echo are more likely its misheard end, unless the agent has stopped.
    const isRemnant = own !== text && countWords(own) < SHORTEST_ECHO_WORDS && this.#speaker.isSpeaking;
    return isRemnant ? "" : own;
  }
}
