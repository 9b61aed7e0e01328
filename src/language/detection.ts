import { vocabularyOf } from "./vocabulary.ts";
import { localeOf } from "./wording.ts";
import { countWords, inPlainWords } from "./words.ts";

/** A name or a borrowed word must not change the call's language. */
const LEAD_TO_SWITCH = 2;
/** The "de la" of "Maria de la Cruz", and what is spelled, belong to no language. */
const NAME_OR_LETTER =
  /(?<=\p{Lu}\p{Ll}+ )(?:(?:de|del|la|las|los|da|do|du|der|le) )+(?=\p{Lu})|(?<!\S)[A-HJ-Za-z](?![\p{L}'’])/gu;
const SCRIPT_CLASSES: Record<string, string> = {
  Hans: "\\p{sc=Han}",
  Hant: "\\p{sc=Han}",
  Jpan: "\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Han}",
  Kore: "\\p{sc=Hangul}",
};

function scriptOf(language: string): string {
  return localeOf(language).maximize().script ?? "Latn";
}

/** It has a word list, or a script of its own. */
export function isDetectable(language: string): boolean {
  return vocabularyOf(language) !== undefined || scriptOf(language) !== "Latn";
}

function evidenceFor(language: string, words: string): number {
  const script = scriptOf(language);
  const inScript =
    script === "Latn" ? [] : words.match(new RegExp(`[${SCRIPT_CLASSES[script] ?? `\\p{sc=${script}}`}]+`, "gu"));
  const vocabulary = vocabularyOf(language);
  const common = words.split(" ").filter((word) => vocabulary?.is(word, "common"));
  return countWords(inScript?.join(" ") ?? "") + common.length;
}

/** The one of `languages` that the text is clearly in, or else `current`. */
export function languageOf(text: string, languages: readonly string[], current: string): string {
  const words = inPlainWords(text.slice(0, 1000).replace(NAME_OR_LETTER, " "));
  const scores = languages.map((language) => evidenceFor(language, words));
  const best = Math.max(...scores);
  const present = scores[languages.indexOf(current)] ?? 0;
  // "Hola" or "español" by itself is all the evidence that there can be.
  const lead = present === 0 && countWords(text) === 1 && words.length > 3 ? 1 : LEAD_TO_SWITCH;
  return best - present >= lead ? (languages[scores.indexOf(best)] as string) : current;
}
