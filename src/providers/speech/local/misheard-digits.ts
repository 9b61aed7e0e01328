import { numbersAmong } from "../../../language/numbers.ts";
import type { Vocabulary } from "../../../language/vocabulary.ts";
import { inPlainWords, tokensOf } from "../../../language/words.ts";

/** What people do say in place of a number, or in the middle of one. */
const SAID_AMONG_DIGITS = [
  "hesitation",
  "correction",
  "reservation",
  "agreement",
  "introduction",
  "holdOn",
  "openQuestion",
  "and",
  "dash",
  "plus",
  "code",
] as const;

/** Whether words that were heard when a number was due make no sense there, as "Keep, all, take" does not. */
export function mayBeMisheardDigits(text: string, vocabulary: Vocabulary): boolean {
  const tokens = tokensOf(text);
  const inNumbers = numbersAmong(tokens, vocabulary).reduce((count, { from, until }) => count + until - from, 0);
  const words = inPlainWords(text);
  return inNumbers < tokens.length && !SAID_AMONG_DIGITS.some((list) => vocabulary.has(words, list));
}
