import type { ModelTool } from "../conversation/model-port.ts";
import { type Parameter, parametersOf, type ValueKind } from "../definitions/parameter.ts";
import type { Vocabulary } from "../language/vocabulary.ts";
import { localeOf } from "../language/wording.ts";
import { inPlainWords } from "../language/words.ts";

/** The more particular come first: "e-mail address" is no address, and "phone number" no other number. */
const TOPICS = [
  "offerOfHelp",
  "spelling",
  "email",
  "phone",
  "postcode",
  "card",
  "birthDate",
  "address",
  "amount",
  "code",
  "fullName",
  "list",
  "date",
  "time",
  "name",
] as const;
export type Topic = (typeof TOPICS)[number];
type Length = NonNullable<Parameter["length"]>;

const NUMBER_KINDS: readonly (ValueKind | Topic | undefined)[] = ["phone", "postcode", "card", "code"];
const PHONE_DIGITS: Record<string, number> = { ES: 9, PT: 9, GB: 11, BR: 11, DE: 11 };
const POSTCODE_DIGITS: Record<string, number> = { IN: 6, BR: 8, PT: 7, AU: 4, AT: 4, CH: 4, BE: 4, NZ: 4, ZA: 4 };
const MOST_HINTS = 100;

/** What the agent has asked for, and what the tools on offer would take as an answer. */
export interface Expectation {
  topic?: Topic;
  /** The question's plain words. */
  question: string;
  /** For a number or a code: the lengths that it may have. Empty if nothing says. */
  lengths: Length[];
  choices: string[];
}

export function topicOf(words: string, vocabulary: Vocabulary): Topic | undefined {
  return TOPICS.find((topic) => vocabulary.has(words, topic));
}

/** `said` is the agent's latest speech. `named` is a topic that the caller has named themselves. */
export function expectationOf(
  said: string,
  tools: readonly ModelTool[],
  { vocabulary, language }: { vocabulary: Vocabulary; language: string },
  named?: Topic,
): Expectation {
  // "I need your phone number. Can you give me that?" asks in its last sentence but one.
  const sentences = said
    .slice(-400)
    .split(/(?<=[.!?।])\s+/)
    .map(inPlainWords);
  const [last = "", before = ""] = sentences.reverse();
  const question = topicOf(last, vocabulary) || !vocabulary.has(before, "request") ? last : `${before} ${last}`;
  const parameters = tools.flatMap((tool) => parametersOf(tool.parameters));
  const closest = closestTo(question, parameters, vocabulary);
  const bySchema = closest.find(({ kind, length }) => kind === "list" || (length && NUMBER_KINDS.includes(kind)));
  const asked = topicOf(question, vocabulary) ?? (bySchema?.kind as Topic | undefined);
  const topic = named === "code" && NUMBER_KINDS.includes(asked) ? asked : (named ?? asked);
  const choices = parameters.flatMap((parameter) => (parameter.kind === "choice" ? parameter.choices : []));
  const isCode = NUMBER_KINDS.includes(topic) || topic === "spelling";
  return { topic, question, choices, lengths: isCode ? lengthsOf(topic, question, parameters, closest, language) : [] };
}

/** The parameters whose names share most words with the question. */
function closestTo(question: string, parameters: readonly Parameter[], vocabulary: Vocabulary): Parameter[] {
  const asked = question
    .split(" ")
    .filter((word) => word.length > 2 && !vocabulary.is(word, "common") && !vocabulary.is(word, "code"));
  const scores = parameters.map(({ words }) => words.split(" ").filter((word) => asked.includes(word)).length);
  const best = Math.max(1, ...scores);
  return parameters.filter((_, index) => scores[index] === best);
}

function lengthsOf(
  topic: Topic | undefined,
  question: string,
  parameters: readonly Parameter[],
  closest: readonly Parameter[],
  language: string,
): Length[] {
  const exactly = (count: number): Length[] => [{ least: count, most: count, takesLetters: false }];
  const [, stated] = /\b(\d\d?|four|six) digits?\b/.exec(question) ?? [];
  if (stated) return exactly({ four: 4, six: 6 }[stated] ?? Number(stated));
  const isGeneral = topic === "code" || topic === "spelling";
  const fits = ({ kind, length }: Parameter): boolean =>
    length !== undefined && (isGeneral ? NUMBER_KINDS.includes(kind) : kind === topic);
  const candidates = closest.some(fits) || topic === "spelling" ? closest : parameters;
  const declared = candidates.filter(fits).map(({ length }) => length as Length);
  if (declared.length > 0) return declared;
  const region = localeOf(language).maximize().region ?? "";
  const hasPhone = topic === "code" && (closest.length > 0 ? closest : parameters).some(({ kind }) => kind === "phone");
  if (topic === "phone" || hasPhone) return exactly(PHONE_DIGITS[region] ?? 10);
  if (topic === "card") return exactly(16);
  if (topic !== "postcode") return [];
  return ["GB", "CA"].includes(region)
    ? [{ least: 5, most: 7, takesLetters: true }]
    : exactly(POSTCODE_DIGITS[region] ?? 5);
}

export function expectsDigits({ topic, lengths }: Expectation): boolean {
  const isNumber = topic === "phone" || topic === "card" || (NUMBER_KINDS.includes(topic) && lengths.length > 0);
  return isNumber && !lengths.some(({ takesLetters }) => takesLetters);
}

/** The values of enums, in the words that a caller would use. */
export function choicesToExpect(tools: readonly ModelTool[]): string[] {
  const choices = tools.flatMap((tool) => parametersOf(tool.parameters)).flatMap((parameter) => parameter.choices);
  const words = choices.map((choice) => choice.replaceAll("_", " ")).filter((choice) => /\p{L}{3}/u.test(choice));
  return [...new Set(words)].slice(0, MOST_HINTS);
}
