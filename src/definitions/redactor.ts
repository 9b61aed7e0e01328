import { isJsonObject, type Json } from "./json.ts";
import { escapeRegExp } from "./pattern.ts";
import { encodeUrlPart } from "./template/filters.ts";

export const REDACTED = "[redacted]";

// A shorter value is matched as a whole word only, or it would eat parts of ordinary words.
const SUBSTRING_LENGTH = 8;
const LONGEST_SPACED_NUMBER = 40;

/** Removes known values from text, in the encodings in which a request or an echo would hold them. */
export class Redactor {
  readonly #values = new Set<string>();
  readonly #forms = new Set<string>();
  #patterns: (string | RegExp)[] = [];

  get isEmpty(): boolean {
    return this.#values.size === 0;
  }

  /** False if the value was known already. */
  add(value: string): boolean {
    if (value === "" || this.#values.has(value)) return false;
    this.#values.add(value);
    const json = JSON.stringify(value).slice(1, -1);
    const form = new URLSearchParams([["", value]]).toString().slice(1);
    const base64 = value.length < 4 ? value : Buffer.from(value).toString("base64").replace(/=+$/, "");
    for (const text of [value, json, json.replaceAll("/", "\\/"), encodeUrlPart(value), form, base64])
      this.#forms.add(text);
    this.#patterns = [...this.#forms].sort((a, b) => b.length - a.length).map(patternFor);
    return true;
  }

  text(text: string): string {
    let redacted = text;
    for (const pattern of this.#patterns) redacted = redacted.replaceAll(pattern, REDACTED);
    return redacted;
  }

  /** Redacts strings, property names, and numbers that equal a known value. */
  json(value: Json): Json {
    if (typeof value === "string") return this.text(value);
    if (typeof value === "number") return this.#values.has(String(value)) ? REDACTED : value;
    if (Array.isArray(value)) return value.map((item) => this.json(item));
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [this.#name(name), this.json(item)]));
  }

  #name(name: string): string {
    return name.length < SUBSTRING_LENGTH ? name : this.text(name);
  }
}

function patternFor(form: string): string | RegExp {
  // Callers group the digits of a card or PIN as they like.
  const isNumber = form.length <= LONGEST_SPACED_NUMBER && /^\d[\d -]*$/.test(form);
  if (isNumber) return new RegExp(`(?<!\\d)${form.match(/\d/g)?.join("[ -]?")}(?!\\d)`, "g");
  if (form.length >= SUBSTRING_LENGTH) return form;
  return new RegExp(`(?<![\\p{L}\\p{N}])${escapeRegExp(form)}(?![\\p{L}\\p{N}])`, "gu");
}
