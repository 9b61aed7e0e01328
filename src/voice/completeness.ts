import type { ModelTool } from "../conversation/model-port.ts";
import { plainAnswer } from "../language/answers.ts";
import { monthOf } from "../language/calendar.ts";
import { isCardNumber } from "../language/check-digits.ts";
import { charactersOf, type Dictated, emailOf, readDictation, readingsOf } from "../language/dictation.ts";
import { digitsOf, numbersAmong, runsAmong } from "../language/numbers.ts";
import { type Vocabulary, vocabularyOf } from "../language/vocabulary.ts";
import { endsInQuestion, inPlainWords, tokensOf } from "../language/words.ts";
import { type Expectation, expectationOf, type Topic, topicOf } from "./expectation.ts";

/** What an utterance's words say of whether it is over. `unknown`: they say nothing. */
export type Completeness = "whole" | "unknown" | "doubtful" | "unfinished" | "on hold";

export interface Situation {
  /** The agent's latest speech. */
  said: string;
  tools: readonly ModelTool[];
  language: string;
}

interface Answer {
  text: string;
  words: string;
  vocabulary: Vocabulary;
  expectation: Expectation;
}

/** Only the end of a long utterance bears on whether it is over. */
const LONGEST_JUDGED = 300;
const SELF_NAMED: readonly (Topic | undefined)[] = ["email", "phone", "postcode", "card", "address", "code"];

export function completenessOf(utterance: string, { said, tools, language }: Situation): Completeness {
  const vocabulary = vocabularyOf(language);
  if (!vocabulary) return "unknown";
  const text = utterance.slice(-LONGEST_JUDGED);
  const words = inPlainWords(text);
  if (vocabulary.endsWith(vocabulary.replace(words, "courtesy"), "holdOn")) return "on hold";
  const named =
    /\d/.test(text) || runsAmong(tokensOf(text), vocabulary).length > 0 ? topicOf(words, vocabulary) : undefined;
  const expectation = expectationOf(
    said,
    tools,
    { vocabulary, language },
    SELF_NAMED.includes(named) ? named : undefined,
  );
  const answer = { text, words, vocabulary, expectation };
  const { topic } = expectation;

  if (plainAnswer(text, said, language)) return isOnlyPrelude(answer) ? "unfinished" : "whole";
  const ofValue = topic && BY_TOPIC[topic]?.(answer);
  // Transcribers put a question mark on a rising voice, which people also use between the groups of a number.
  if (ofValue === "unfinished") return ofValue;
  if (endsInQuestion(text)) return "unknown";
  const isDangling =
    /(?:[,–—-]|\.\.|…)$/.test(text) ||
    vocabulary.endsWith(words, "dangling") ||
    vocabulary.endsWith(words, "hesitation");
  // A code may end in "a", and a farewell in "as well".
  const isClosed = vocabulary.endsWith(words, "idiom") || (ofValue === "whole" && /(?:^| )\S$/.test(words));
  if (isDangling && !isClosed) return "unfinished";
  if (said !== "" && topic !== "name" && topic !== "fullName" && isOnlyIntroduction(answer)) return "unfinished";
  if (expectation.choices.some((choice) => inPlainWords(choice) === words)) return "whole";
  return ofValue ?? "unknown";
}

/** "Yes" is no answer to "What is your address?", so the answer is still to come. */
function isOnlyPrelude({ words, vocabulary, expectation: { topic, question } }: Answer): boolean {
  const asksForValue = topic !== undefined && (topic === "offerOfHelp" || vocabulary.has(question, "openQuestion"));
  return asksForValue && vocabulary.has(words, "agreement") && !vocabulary.has(words, "refusal");
}

/** "Hi Ana, my name is Sam Okafor." */
function isOnlyIntroduction({ words, vocabulary }: Answer): boolean {
  const pattern = vocabulary.pattern("only introduction", () => {
    const [greeting, introduction] = [vocabulary.anyOf("greeting"), vocabulary.anyOf("introduction")];
    return `^(?:(?:${greeting} )+(?:\\S+ )?)?(?:${introduction} (?:\\S+ ){1,4})?$`;
  });
  const rest = vocabulary.replace(words, "hesitation");
  // Without a greeting, "it's" and "I'm" begin many sentences that are whole.
  const isGreeted = vocabulary.search(rest, "greeting") === 0 || vocabulary.has(rest.replace("my ", ""), "name");
  return isGreeted && pattern.test(`${rest} `) && !vocabulary.has(rest, "request") && !vocabulary.has(rest, "courtesy");
}

/** The number or code that the answer ends on. */
function endingCode({ text, vocabulary }: Answer, takesLetters: boolean): string {
  const dictated = readDictation(text, vocabulary);
  const isPart = (item: Dictated): boolean =>
    item.kind !== "word" ? takesLetters || item.kind !== "letter" : takesLetters && isSpelled(item);
  const isSpelled = (item: Dictated): boolean => /^[A-Z]+$/.test(item.text) || charactersOf(item)?.length === 1;
  return readingsOf(dictated.slice(dictated.findLastIndex((item) => !isPart(item)) + 1))[0] ?? "";
}

function ofCode(answer: Answer): Completeness | undefined {
  const { lengths, topic } = answer.expectation;
  const counts = lengths.map((length) => ({ ...length, code: endingCode(answer, length.takesLetters) }));
  const digits = endingCode(answer, false);
  if (topic === "card" && isCardNumber(digits)) return "whole";
  // A leading 1 or 0 is a trunk prefix, which is no part of ten digits in North America or India.
  const hasPrefix = topic === "phone" && /^1\d{9}$/.test(digits) && lengths.every(({ most }) => most === 10);
  if (hasPrefix) return "doubtful";
  const isShort = counts.some(({ code, least }) => code !== "" && code.length < least);
  if (counts.some(({ code, most }) => code.length === most)) return isShort ? "doubtful" : "whole";
  if (isShort) return "unfinished";
  if (counts.some(({ code, most }) => code !== "" && code.length < most)) return "doubtful";
  const spelled = endingCode(answer, true);
  if (lengths.length > 0 || spelled === "") return undefined;
  return topic === "spelling" || spelled.length < 5 ? "unfinished" : "doubtful";
}

function ofEmail({ text, words, vocabulary }: Answer): Completeness | undefined {
  const address = emailOf(readDictation(text, vocabulary));
  if (/@.+\.co$/.test(address)) return "doubtful";
  if (/@.+\.\p{L}{2,}$/u.test(address)) return "whole";
  return vocabulary.has(words, "reservation") && !address.includes("@") ? undefined : "unfinished";
}

/** People pause between the number, the street, the town and the postcode, and only the last shows the end. */
function ofAddress({ text, words, vocabulary }: Answer): Completeness | undefined {
  const runs = runsAmong(tokensOf(text), vocabulary);
  const last = runs.at(-1) ?? [];
  if (runs.length === 0) return vocabulary.has(words, "reservation") || endsInQuestion(text) ? undefined : "doubtful";
  if (runs.length > 1 && /\b[a-z]{1,2} ?\d[a-z\d]? ?\d ?[a-z] ?[a-z\d]$/.test(words)) return "unknown";
  if (digitsOf(last).length < 5 || runs.length === 1) return "unfinished";
  const isTownAfter = ["de", "fr", "es"].includes(vocabulary.language) && last.at(-1)?.until === tokensOf(text).length;
  return isTownAfter ? "doubtful" : "unknown";
}

function ofDate({ text, words, vocabulary, expectation: { topic, question } }: Answer): Completeness | undefined {
  const tokens = tokensOf(text);
  const numbers = numbersAmong(tokens, vocabulary);
  const hasMonth = tokens.some(({ word }) => word.length > 3 && monthOf(word, vocabulary)) || /\bMay\b/.test(text);
  if (topic === "birthDate") {
    const digits = digitsOf(numbers);
    const isCentury = /^(?:19|20|1900|2000|1000)$/.test(numbers.at(-1)?.digits ?? "");
    const hasYear = /(?:19|20)\d\d/.test(digits) || numbers.length >= (hasMonth ? 2 : 3);
    if (!hasMonth && numbers.length === 0) return undefined;
    if (!hasYear || isCentury) return "unfinished";
    // "Nineteen eighty" may yet become "eighty five".
    return /^[2-9]0$/.test(numbers.at(-1)?.digits ?? "") && !/\d$/.test(words) ? "doubtful" : "unknown";
  }
  if (hasMonth && numbers.length === 0) return "unfinished";
  const lacksTime = vocabulary.has(question, "time") && numbers.length <= Number(hasMonth);
  return lacksTime || /\b(?:next|this)$/.test(words) ? "doubtful" : undefined;
}

/** "One hundred" may yet become "one hundred and thirty two dollars". */
function ofAmount({ text, vocabulary }: Answer): Completeness | undefined {
  const tokens = tokensOf(text);
  const last = numbersAmong(tokens, vocabulary).at(-1);
  return last?.until === tokens.length && last.digits.endsWith("0") && !/\p{Sc}/u.test(text) ? "doubtful" : undefined;
}

function ofList({ words, vocabulary }: Answer): Completeness | undefined {
  return vocabulary.has(words, "and") || vocabulary.has(words, "refusal") || vocabulary.endsWith(words, "courtesy")
    ? undefined
    : "unfinished";
}

const BY_TOPIC: Partial<Record<Topic, (answer: Answer) => Completeness | undefined>> = {
  ...{ phone: ofCode, postcode: ofCode, card: ofCode, code: ofCode, spelling: ofCode },
  ...{ email: ofEmail, address: ofAddress, date: ofDate, birthDate: ofDate, amount: ofAmount, list: ofList },
  fullName: ({ words, vocabulary }) =>
    vocabulary.replace(words, "introduction").includes(" ") ? undefined : "unfinished",
  // "I lost my card" says what happened, and what the caller wants often follows.
  offerOfHelp: ({ text, words, vocabulary }) =>
    endsInQuestion(text) ||
    !words.includes(" ") ||
    vocabulary.has(words, "request") ||
    vocabulary.has(words, "question")
      ? undefined
      : "doubtful",
};
