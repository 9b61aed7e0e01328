import * as z from "zod";

export type Json = string | number | boolean | null | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

/** Deeper than any real schema or payload, and shallow enough for every recursive walk in the gateway. */
export const MAX_JSON_DEPTH = 64;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function nestsTooDeeply(value: unknown, depthLeft: number = MAX_JSON_DEPTH): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (depthLeft === 0) return true;
  if (Array.isArray(value)) return value.some((item) => nestsTooDeeply(item, depthLeft - 1));
  // It runs for each frame of a phone call, so it makes no list of the values.
  for (const name in value) if (nestsTooDeeply((value as JsonObject)[name], depthLeft - 1)) return true;
  return false;
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/**
 * Undefined when the text is not JSON, or nests too deeply to be walked.
 * An integer too long for a double becomes a string, because a rounded id is another id.
 */
export function parseJson(text: string): Json | undefined {
  try {
    const value: Json = JSON.parse(text);
    if (nestsTooDeeply(value)) return undefined;
    return /\d{16}/.test(text) ? JSON.parse(text.replace(STRING_OR_NUMBER, quoteIfInexact)) : value;
  } catch {
    return undefined;
  }
}

function quoteIfInexact(token: string): string {
  return /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
}

/** Exports write an unset field as null. */
export function withoutNulls(input: unknown): unknown {
  return isJsonObject(input) ? Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null)) : input;
}

/** A deep copy without the fields that are undefined. */
export function toJsonObject(value: object): JsonObject {
  return JSON.parse(JSON.stringify(value));
}

/** The value if it is an object, and otherwise an empty one. */
export function objectOr(value: Json | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}

export function omit(object: JsonObject, names: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([name]) => !names.includes(name)));
}

export function asText(value: Json | undefined): string {
  if (value === undefined || value === null) return "";
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** Rebuilds a value with each string replaced. `key` is the nearest property name above the string. */
export function mapStrings<T>(value: T, replace: (text: string, key: string) => string, key: string = ""): T {
  if (typeof value === "string") return replace(value, key) as T;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, replace, key)) as T;
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, mapStrings(item, replace, name)])) as T;
}

// Inputs come from a JSON or YAML parser, so only their presence and depth need checking.
export const jsonSchema = z
  .unknown()
  .refine((value) => value !== undefined, "Required.")
  .refine((value) => !nestsTooDeeply(value), `Nest at most ${MAX_JSON_DEPTH} levels.`) as z.ZodType<Json, Json>;
export const jsonObjectSchema = z.record(z.string(), jsonSchema);

/** The objects of a list. Anything else has none. */
export function listedObjects(list: Json | undefined): JsonObject[] {
  return Array.isArray(list) ? list.filter(isJsonObject) : [];
}
