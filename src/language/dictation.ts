import { numbersAmong } from "./numbers.ts";
import type { Vocabulary } from "./vocabulary.ts";
import { fold, type Token, tokensOf } from "./words.ts";

const RADIO_ALPHABET = new Set(
  `alfa alpha bravo charlie delta echo foxtrot golf hotel india juliet juliett kilo lima mike november oscar papa quebec
  romeo sierra tango uniform victor whiskey whisky xray yankee zulu`.split(/\s+/),
);
const SYMBOLS = [
  ["underscore", "_"],
  ["dash", "-"],
  ["at", "@"],
  ["dot", "."],
  ["plus", "+"],
] as const;
const LONGEST_PHRASE = 3;

/** One thing that was dictated. A `word` is neither a number nor a spelled letter. */
export interface Dictated {
  kind: "digits" | "letter" | "symbol" | "word" | "correction";
  text: string;
}

/** Turns number words, "j as in juliet", "double l" and "dot" into the characters that they stand for. */
export function readDictation(text: string, vocabulary: Vocabulary): Dictated[] {
  const tokens = tokensOf(text);
  const numbers = new Map(numbersAmong(tokens, vocabulary).map((number) => [number.from, number]));
  const phraseAt = (from: number, list: Parameters<Vocabulary["is"]>[1]): number => {
    for (let length = Math.min(LONGEST_PHRASE, tokens.length - from); length > 0; length--) {
      const words = tokens.slice(from, from + length).map(({ word }) => word);
      if (vocabulary.is(words.join(" "), list)) return length;
    }
    return 0;
  };
  const readAt = (at: number): [Dictated | undefined, length: number] => {
    const { word, start, end } = tokens[at] as Token;
    const next = tokens[at + 1]?.word ?? "";
    const cue = word.length === 1 ? phraseAt(at + 1, "asIn") : 0;
    if (cue > 0 && tokens[at + 1 + cue]?.word.startsWith(word)) return [{ kind: "letter", text: word }, cue + 2];
    const number = numbers.get(at);
    if (number) return [{ kind: "digits", text: number.digits }, number.until - at];
    const times = vocabulary.lists.repeaters.findIndex((words) => words.split(" ").includes(word)) + 2;
    if (times > 1 && next.length === 1) return [{ kind: "letter", text: next.repeat(times) }, 2];
    const correction = phraseAt(at, "correction");
    if (correction > 0) return [{ kind: "correction", text: "" }, correction];
    if (/^[a-z]$/.test(word)) return [{ kind: "letter", text: word }, 1];
    for (const [list, symbol] of SYMBOLS) {
      const length = phraseAt(at, list);
      if (length > 0) return [{ kind: "symbol", text: symbol }, length];
    }
    return [vocabulary.is(word, "hesitation") ? undefined : { kind: "word", text: text.slice(start, end) }, 1];
  };

  const read: Dictated[] = [];
  for (let at = 0; at < tokens.length; ) {
    // A mark with a space after it is the sentence's, and no part of the value.
    const gap = text.slice(tokens[at - 1]?.end ?? 0, tokens[at]?.start);
    const mark = /^[._-]$/.test(gap) && at > 0 ? gap : /[@+]/.exec(gap)?.[0];
    if (mark) read.push({ kind: "symbol", text: mark });
    const [item, length] = readAt(at);
    if (item) read.push(item);
    at += length;
  }
  return read;
}

/** A short word may be letters that were said together, as "ab" in "ab 1234". Undefined for any other word. */
export function charactersOf({ kind, text }: Dictated): string | undefined {
  if (kind !== "word") return kind === "symbol" ? "" : text;
  if (RADIO_ALPHABET.has(fold(text))) return text.charAt(0);
  return /^(?:[A-Z]+|[A-Za-z]{2,3})$/.test(text) ? text : undefined;
}

/**
 * The characters of a number or a code, likeliest reading first; none if other words stand among them. After "sorry"
 * or "no", the caller may have said one character again, or a group, or everything. Only the value's format can tell.
 */
export function readingsOf(dictated: readonly Dictated[]): string[] {
  if (dictated.some((item) => charactersOf(item) === undefined)) return [];
  const parts = [""];
  for (const item of dictated) {
    if (item.kind === "correction") parts.push("");
    else parts.push(`${parts.pop()}${charactersOf(item)}`);
  }
  const said = parts.filter(Boolean);
  const last = said.pop() ?? "";
  const before = said.reduce((kept, part) => kept.slice(0, -part.length) + part, "");
  const others = Array.from(before, (_, kept) => before.slice(0, kept) + last);
  return [...new Set([before.slice(0, -last.length) + last, ...others])];
}

/** "ana dot ruiz at example dot com". */
export function emailOf(dictated: readonly Dictated[]): string {
  return fold(dictated.map(({ text }) => text).join(""));
}
