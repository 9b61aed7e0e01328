import { isTrue } from "../../definitions/flag.ts";
import { asText, isJsonObject, type Json, type JsonObject } from "../../definitions/json.ts";

export type Warn = (path: string, message: string) => void;

export interface Range {
  min: number;
  max: number;
  isWhole?: boolean;
}

/** One value or a list of them, as SWML allows almost everywhere. */
export function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];
}

/** Documents and replies write numbers as text too. */
export function numberOf(value: Json | undefined): number | undefined {
  const number = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
  return typeof number === "number" && Number.isFinite(number) ? number : undefined;
}

/** A function's `active`: a flag, or a count of uses, where a negative count has no end. */
export function activityOf(value: Json | undefined): boolean | number | undefined {
  const uses = numberOf(value);
  if (uses !== undefined) return uses < 0 || Math.ceil(uses);
  return value === undefined || value === null ? undefined : isTrue(value);
}

const UNIT_SECONDS: Readonly<Record<string, number>> = { h: 3600, m: 60, s: 1 };

/** `90`, `1:30` or `1m30s`. */
export function secondsOf(value: Json | undefined): number | undefined {
  const text = asText(value).replaceAll(" ", "").toLowerCase();
  if (/^\d+(?::\d+){1,2}$/.test(text)) return text.split(":").reduce((total, part) => total * 60 + Number(part), 0);
  if (!/^(?:\d+[hms])+$/.test(text)) return numberOf(value);
  const parts = [...text.matchAll(/(\d+)(.)/g)];
  return parts.reduce((total, [, count, unit = ""]) => total + Number(count) * (UNIT_SECONDS[unit] ?? 0), 0);
}

/** An object of a document. It remembers which keys were read, so that each other one can be reported. */
export class Fields {
  readonly source: JsonObject;
  readonly path: string;
  readonly #warn: Warn;
  readonly #read = new Set<string>();
  readonly #children = new Map<string, Fields>();

  constructor(value: Json | undefined, path: string, warn: Warn) {
    this.source = isJsonObject(value) ? value : {};
    this.path = path;
    this.#warn = warn;
    if (!isJsonObject(value) && (value ?? "") !== "") warn(path, "This is ignored. Make it an object.");
  }

  pathOf(key: string): string {
    return this.path === "" ? key : `${this.path}.${key}`;
  }

  warn(key: string, message: string): undefined {
    this.#warn(this.pathOf(key), message);
  }

  /** The first of these spellings that is set. */
  get(...keys: string[]): Json | undefined {
    for (const key of keys) this.#read.add(key);
    return keys.map((key) => this.source[key]).find((value) => value !== undefined && value !== null);
  }

  text(...keys: string[]): string | undefined {
    const text = asText(this.get(...keys));
    return text.trim() === "" ? undefined : text;
  }

  flag(key: string): boolean | undefined {
    const value = this.get(key);
    return value === undefined ? undefined : isTrue(value);
  }

  number(key: string, { min, max, isWhole }: Range, parse: typeof numberOf = numberOf): number | undefined {
    const value = this.get(key);
    if (value === undefined) return undefined;
    const number = parse(value);
    if (number !== undefined && number >= min && number <= max) return isWhole ? Math.round(number) : number;
    return this.warn(key, `This is ignored. Use a number from ${min} to ${max}.`);
  }

  choice<Choice extends string>(key: string, choices: readonly Choice[]): Choice | undefined {
    const text = this.text(key)?.toLowerCase();
    if (text === undefined) return undefined;
    return choices.find((choice) => choice === text) ?? this.warn(key, `This is ignored. Use ${choices.join(", ")}.`);
  }

  names(...keys: string[]): string[] | undefined {
    const value = this.get(...keys);
    return value === undefined ? undefined : listOf(value).map(asText).filter(Boolean);
  }

  /** An object whose keys are the user's own. */
  data(key: string): JsonObject | undefined {
    const value = this.get(key);
    return value === undefined ? undefined : new Fields(value, this.pathOf(key), this.#warn).source;
  }

  object(key: string): Fields {
    return this.child(this.get(key), key);
  }

  objects(key: string): Fields[] {
    const value = this.get(key);
    return listOf(value).map((item, index) => this.child(item, Array.isArray(value) ? `${key}[${index}]` : key));
  }

  child(value: Json | undefined, key: string): Fields {
    const child = this.#children.get(key) ?? new Fields(value, this.pathOf(key), this.#warn);
    this.#children.set(key, child);
    return child;
  }

  /** Leaves the whole object out, with one finding. */
  skip(message: string): undefined {
    this.dismiss();
    this.#warn(this.path, message);
  }

  /** Nothing more in it is to be reported. */
  dismiss(): undefined {
    this.get(...Object.keys(this.source));
    for (const child of this.#children.values()) child.dismiss();
  }

  /** This object and each one below it, with the keys that hold something and were not read. */
  unread(): [Fields, string[]][] {
    const keys = Object.entries(this.source).flatMap(([key, value]) => {
      const isEmpty = value === null || (typeof value === "object" && Object.keys(value).length === 0);
      return this.#read.has(key) || isEmpty ? [] : key;
    });
    return [[this, keys], ...[...this.#children.values()].flatMap((child) => child.unread())];
  }

  reportUnread(): void {
    for (const [fields, keys] of this.unread()) for (const key of keys) fields.warn(key, "This setting is ignored.");
  }
}
