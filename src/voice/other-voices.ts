import { VOCABULARIES } from "../language/vocabulary.ts";
import { countWords, inPlainWords } from "../language/words.ts";
import { isPartOf, splitEcho } from "./echo.ts";
import type { SoundLevel } from "./sound-level.ts";
import type { VoiceSpeaker } from "./voice-speaker.ts";

/** A loudspeaker's echo has come back by then, over the slowest line. */
const ECHO_DELAY_MS = 700;
const SHORTEST_ECHO_WORDS = 3;
/** Longer than the option that a caller picks from a question. */
const SHORTEST_ECHOED_QUESTION_WORDS = 6;
const SHORTEST_BACKGROUND_MS = 150;

/** Tells the caller's words from the agent's own, echoed, and from those of people further from the microphone. */
export class OtherVoices {
  /** The latest words that were let through were much fainter than the caller's have been. */
  wereFaint = false;
  readonly #level: SoundLevel;
  readonly #speaker: VoiceSpeaker;
  /** Undefined until the line has shown whether it does. */
  #hasEcho: boolean | undefined;
  /** When the latest speech began whose start the caller's line answered with a sound, as an echo would. */
  #answeredSpeechAt: number | undefined;
  #utteranceStartedAt = 0;
  /** The level's totals at the last final transcript. */
  #soundMs = 0;
  #backgroundMs = 0;

  constructor(level: SoundLevel, speaker: VoiceSpeaker) {
    this.#level = level;
    this.#speaker = speaker;
  }

  /** The present sound may be an echo, so only its words can interrupt. */
  get isSoundSuspect(): boolean {
    return this.#hasEcho ?? this.#isEchoLikely;
  }

  utteranceBegan(startedAt: number): void {
    const { speechBeganAt } = this.#speaker;
    this.#utteranceStartedAt = startedAt;
    if (startedAt >= speechBeganAt && startedAt - speechBeganAt < ECHO_DELAY_MS) this.#answeredSpeechAt = speechBeganAt;
  }

  /** A line that stayed silent under the agent's speech has no echo. */
  speechEnded(): void {
    const { speechBeganAt, speechEndsAt } = this.#speaker;
    if (speechEndsAt - speechBeganAt > ECHO_DELAY_MS && this.#level.lastSoundAt < speechBeganAt) this.#hasEcho = false;
  }

  /** Too short to tell yet: they may be the start of an echo. */
  mayBeEcho(text: string): boolean {
    const { isSpeaking, recentText } = this.#speaker;
    return isSpeaking && countWords(text) < SHORTEST_ECHOED_QUESTION_WORDS && isPartOf(text, recentText);
  }

  /** `isAwaited`: nobody else has the floor, so even faint words are taken, as the caller may have moved away. */
  callersPart(text: string, { isFinal, isAwaited }: { isFinal: boolean; isAwaited: boolean }): string {
    const level = this.#level;
    const isLoud = level.soundMs > this.#soundMs;
    const isFaint = !isLoud && level.backgroundMs - this.#backgroundMs >= SHORTEST_BACKGROUND_MS;
    if (isFinal) [this.#soundMs, this.#backgroundMs] = [level.soundMs, level.backgroundMs];
    if (text === "" || (isFaint && !isAwaited && !objects(text))) return "";
    const isOverAgent = this.#utteranceStartedAt < this.#speaker.speechEndsAt;
    this.wereFaint = isFaint;
    if (isFaint && isFinal) level.forgetVoice();
    else if (isLoud && !isOverAgent) level.takeAsVoice();
    return isOverAgent ? this.#withoutEcho(text) : text;
  }

  get #isEchoLikely(): boolean {
    return this.#hasEcho === true || this.#answeredSpeechAt === this.#speaker.speechBeganAt;
  }

  #withoutEcho(text: string): string {
    const { recentText, isSpeaking } = this.#speaker;
    const likelyRun = this.#hasEcho ? Math.min(2, countWords(text)) : 2;
    let split = splitEcho(text, recentText, this.#isEchoLikely ? likelyRun : SHORTEST_ECHOED_QUESTION_WORDS);
    if (split.echoed === 0) split = splitEcho(text, recentText.replace(/[^.!?]*[?？]/g, ""), SHORTEST_ECHO_WORDS);
    if (split.echoed >= SHORTEST_ECHO_WORDS) this.#hasEcho = true;
    // A word or two after an echo are more likely its misheard end, unless the agent has stopped.
    return split.echoed > 0 && isSpeaking && countWords(split.rest) < SHORTEST_ECHO_WORDS ? "" : split.rest;
  }
}

/** "No, wait" must not be missed, whoever may have said it. */
function objects(text: string): boolean {
  const words = inPlainWords(text);
  return VOCABULARIES.some((each) => each.search(words, "refusal") === 0 || each.search(words, "change") === 0);
}
