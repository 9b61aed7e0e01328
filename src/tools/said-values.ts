import { asText, type JsonObject } from "../definitions/json.ts";
import { describeParameter } from "../definitions/parameter.ts";
import { shapeOf } from "../definitions/pattern-shape.ts";
import { type Dictated, emailOf, readDictation, readingsOf } from "../language/dictation.ts";
import { VOCABULARIES, type Vocabulary } from "../language/vocabulary.ts";
import { fold, inPlainWords, nameInWords } from "../language/words.ts";

const LONGEST_SAID_VALUE = 300;
const MOST_CHOICES = 500;
/** A decimal, a negative number, a date or a time would become another value if its marks were dropped. */
const NO_DICTATION = /^\s*-|[/:]|^[^.]*\d\.\d[^.]*$|\d,\d\d?\s*$/;
const LEAD_IN = ["common", "dangling", "courtesy", "code", "phone", "postcode", "agreement"] as const;

/** What a value that its schema refuses may have been meant as, likeliest first, where it is written as it was said. */
export function writtenForms(said: string, name: string, schema: JsonObject): string[] {
  if (said.length > LONGEST_SAID_VALUE) return [];
  const { kind, choices } = describeParameter(name, schema);
  if (kind === "date" || kind === "time" || kind === "amount") return [];
  const forms = VOCABULARIES.flatMap((vocabulary) => {
    if (kind === "choice") return matchingChoice(said, choices, vocabulary);
    if (kind !== "email") return NO_DICTATION.test(said) ? [] : codesOf(said, schema, vocabulary);
    const dictated = readDictation(said.replace(/^.*\b(?:is|it's)\s/i, ""), vocabulary);
    return dictated.some((item) => item.kind === "correction") ? [] : emailOf(dictated);
  });
  return [...new Set(forms)].filter(Boolean);
}

/** The one that differs only in case, accents, spacing or the spelling of its numbers. */
function matchingChoice(said: string, choices: readonly string[], vocabulary: Vocabulary): string[] {
  const essence = (text: string): string => {
    const words = readDictation(nameInWords(text), vocabulary).map((item) => fold(item.text) || "no");
    return words.join("") + text.replace(/[\p{L}\p{M}\p{N}\s_.'’]|-(?=\p{L})/gu, "");
  };
  const wanted = essence(said);
  const matching = choices.slice(0, MOST_CHOICES).filter((choice) => essence(choice) === wanted);
  return matching.length === 1 ? matching : [];
}

function codesOf(said: string, { pattern, format }: JsonObject, vocabulary: Vocabulary): string[] {
  const shape = typeof pattern === "string" ? shapeOf(pattern) : undefined;
  const dictated = withoutLeadIn(readDictation(said, vocabulary), vocabulary);
  const readings = readingsOf(dictated);
  // Without its country's code, a plus would make it another country's number.
  const hasPlus = dictated[0]?.text === "+";
  const isFixedCountry = /\\\+\d/.test(asText(pattern));
  const forms = readings.flatMap((reading) => {
    const filled = shape ? [shape.fill(reading, true), shape.fill(reading, false)] : [];
    const all = [...(hasPlus ? [`+${reading}`] : []), reading, ...filled];
    return all.filter((form) => hasPlus || isFixedCountry || !form.startsWith("+"));
  });
  // A length alone does not say that letters are a code's.
  const isCode = (form: string): boolean => pattern !== undefined || format !== undefined || /^\d+$/.test(form);
  return forms.filter(isCode).flatMap((form) => [form.toUpperCase(), form.toLowerCase()]);
}

/** "My number is" and "please" are no part of it. */
function withoutLeadIn(dictated: Dictated[], vocabulary: Vocabulary): Dictated[] {
  const isValue = ({ kind, text }: Dictated): boolean =>
    kind !== "word" || /^[A-Z]+$/.test(text) || !LEAD_IN.some((list) => vocabulary.is(inPlainWords(text), list));
  return dictated.slice(dictated.findIndex(isValue), dictated.findLastIndex(isValue) + 1);
}
