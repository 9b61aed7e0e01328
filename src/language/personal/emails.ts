import type { Span } from "../../lib/redactor.ts";
import { charactersOf } from "../dictation.ts";
import { isNumberWord } from "../numbers.ts";
import { VOCABULARIES } from "../vocabulary.ts";
import type { Words } from "./cues.ts";

/** Hindi's vowel signs and decomposed accents are marks, and some scripts join letters with an invisible character. */
const LETTERS = String.raw`\p{L}\p{M}\p{N}\p{Join_Control}`;
const IN_NAME = `${LETTERS}_.%+\\-`;
/** The sources of patterns, for the `u` flag: what stands before an address's sign, and one label of its domain. */
export const EMAIL_NAME = `(?<![\\w.%+-])[${IN_NAME}][${IN_NAME}'’]{0,63}`;
export const DOMAIN_LABEL = `[${LETTERS}-]{1,63}`;
const SIGN = /[@＠]|%40/;
const WRITTEN = new RegExp(`${EMAIL_NAME}(?:${SIGN.source})${DOMAIN_LABEL}(?:\\.${DOMAIN_LABEL}){0,5}`, "gu");
const PROVIDER =
  /^(?:g?mail|googlemail|hotmail|outlook|yahoo|icloud|aol|proton(?:mail)?|gmx|uol|rediffmail|जीमेल|याहू|हॉटमेल)$/;
const LAST_LABEL = /^(?:com|org|net|edu|gov|info|biz|dev|app|example|test|[a-z]{1,2}|कॉम|इन)$/;
/** They lead up to an address, and the lists of common words lack them. */
const LEAD_IN = /^(?:its|thats|thatd|be|me|use|so|ok|okay|sure|yeah|address|id|cest|lautet|ist|sera|seria|है|आईडी)$/;
const LONGEST_PART = 60;
/** "ana ruiz at" has two. */
const PLAIN_WORDS = 3;

/** Reads one line for e-mail addresses, as they are written, said or spelled. */
export class Emails {
  readonly #text: string;
  readonly #words: Words;
  readonly #ats: ReadonlySet<number>;
  readonly #dots: ReadonlySet<number>;

  constructor(text: string, words: Words) {
    this.#text = text;
    this.#words = words;
    this.#ats = words.within("at");
    this.#dots = words.within("dot");
  }

  /** Those that are whole, or lack only their start. `isExpected`: the talk is of an address. */
  whole(isExpected: boolean): Span[] {
    const text = this.#text;
    const { tokens } = this.#words;
    const hasSign = SIGN.test(text);
    const spans = hasSign ? Array.from(text.matchAll(WRITTEN), spanOfMatch) : [];
    for (let at = 0; at < tokens.length; at++) {
      const isSign = hasSign && this.#gapBefore(at).includes("@");
      if (!isSign && !(this.#ats.has(at - 1) && !this.#ats.has(at))) continue;
      const last = this.#domainEnd(at);
      // One that is written out has been found already, and the words before it are no part of it.
      if (last === undefined || (this.#gapBefore(at) === "@" && !this.#dots.has(last - 1))) continue;
      let sign = at;
      while (this.#ats.has(sign - 1)) sign--;
      if (!isSign && this.#words.within("beforeSite").has(sign - 1) && !isExpected) continue;
      const first = this.#extend(sign, -1);
      // "Write to us at ana at example dot com" has a word for the sign twice.
      if (first < sign || isSign || isExpected || sign === 0) spans.push(this.#words.spanOf(first, last));
      at = last;
    }
    return spans;
  }

  /** Pieces of an address that is being dictated: "ana dot ruiz", "r u i z". `isAwaited`: it has not been given yet. */
  parts(isAwaited: boolean): Span[] {
    const spans: Span[] = [];
    for (let at = 0; at < this.#words.tokens.length; at++) {
      const isSpelled = [0, 1, 2].every((ahead) => this.#isLetter(at + ahead));
      const isDot = this.#gapBefore(at) === "." || this.#dots.has(at);
      const isDecimal = isDot && this.#isNumber(at - 1) && this.#isNumber(this.#dots.has(at) ? at + 1 : at);
      const isMark = this.#ats.has(at) ? isAwaited && at === 0 : this.#isMark(at) || (isDot && isAwaited);
      if (!isSpelled && (!isMark || isDecimal)) continue;
      const last = this.#extend(at, 1);
      spans.push(this.#words.spanOf(this.#extend(at, -1), last));
      at = last;
    }
    return spans;
  }

  /** The last token of the domain that begins at `first`, if one does. */
  #domainEnd(first: number): number | undefined {
    const { tokens } = this.#words;
    let last = PROVIDER.test(tokens[first]?.word ?? "") ? first : undefined;
    let plain = 0;
    for (let at = first; at < Math.min(tokens.length, first + LONGEST_PART) && plain <= PLAIN_WORDS; at++) {
      const followsDot = at > first && (this.#dots.has(at - 1) || this.#gapBefore(at) === ".");
      const word = tokens[at]?.word ?? "";
      if (this.#ats.has(at) && !followsDot) break;
      // "At 3 p.m." has no domain.
      const isLast = followsDot && LAST_LABEL.test(word) && (word.length > 1 || this.#dots.has(at - 1));
      if (isLast || (last === at - 1 && this.#isLetter(at) && this.#isLetter(last))) last = at;
      else if (last !== undefined && at > last && !followsDot && !this.#dots.has(at)) break;
      if (!followsDot && !this.#isMark(at) && !this.#isCharacter(at)) plain++;
    }
    return last;
  }

  /** The farthest token, from `start` in that direction, that still belongs to an address. */
  #extend(start: number, step: 1 | -1): number {
    const stops = this.#words.within("common", "email", "agreement", "courtesy", "correction");
    let plain = 0;
    let at = start;
    for (let next = at + step; this.#words.tokens[next] && Math.abs(next - start) < LONGEST_PART; next += step) {
      const gap = this.#gapBefore(Math.max(at, next));
      const isJoined = /^[._+-]?$/.test(gap) || (this.#isMark(at) && !this.#ats.has(at)) || this.#isMark(next);
      const isExample = /^(?:as|in|for|like|wie|de|comme|como)$/.test(this.#wordAt(next)) && this.#isNearLetter(next);
      if (this.#ats.has(next) && step < 0) break;
      if (!isJoined && !isExample && !this.#isCharacter(next)) {
        const isApart = /[:?!"]|[.,]\s/.test(gap) && at !== start && !this.#isCharacter(at);
        const isStop = stops.has(next) || LEAD_IN.test(this.#wordAt(next));
        if (isApart || isStop || (!this.#isNearLetter(next) && ++plain > PLAIN_WORDS)) break;
      }
      at = next;
    }
    return at;
  }

  /** It may be part of "j as in john". */
  #isNearLetter(at: number): boolean {
    return [1, 2, 3].some((back) => this.#isLetter(at - back) && this.#wordAt(at - back) !== "i");
  }

  #isMark(at: number): boolean {
    return this.#ats.has(at) || this.#dots.has(at) || this.#words.within("dash", "underscore").has(at);
  }

  #isLetter(at: number): boolean {
    return isSpelledLetter(this.#wordAt(at));
  }

  #isCharacter(at: number): boolean {
    return this.#isLetter(at) || this.#isNumber(at);
  }

  #isNumber(at: number): boolean {
    const word = this.#wordAt(at);
    return /^\d/.test(word) || VOCABULARIES.some((each) => isNumberWord(word, each));
  }

  #wordAt(at: number): string {
    return this.#words.tokens[at]?.word ?? "";
  }

  #gapBefore(at: number): string {
    const { tokens } = this.#words;
    return this.#text.slice(tokens[at - 1]?.end ?? 0, tokens[at]?.start);
  }
}

export function isSpelledLetter(word: string): boolean {
  return /^[a-z]$/.test(word) || charactersOf({ kind: "word", text: word }) !== undefined;
}

export function spanOfMatch({ index, 0: found }: RegExpExecArray): Span {
  return [index, index + found.length];
}
