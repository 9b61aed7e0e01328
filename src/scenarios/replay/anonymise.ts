import { parsePhoneNumberFromString } from "libphonenumber-js";
import type { CallRecord } from "../../definitions/record.ts";
import { DOMAIN_LABEL, EMAIL_NAME } from "../../language/personal/emails.ts";
import { isJsonObject, type Json, parseJson } from "../../lib/json.ts";
import { escapeRegExp } from "../../lib/pattern.ts";
import { REDACTED } from "../../lib/redactor.ts";
import { wordsOfName } from "../../lib/spelling.ts";
import { mapYielding, yieldIfDue } from "../../lib/yield.ts";
import type { Recording } from "./recording.ts";

const EMAIL = `${EMAIL_NAME}@${DOMAIN_LABEL}(?:\\.${DOMAIN_LABEL}){1,8}`;
const PERSONS_NAME =
  /^(?:(?:first|last|full|given|family|customer|caller|client|contact|guest|patient|user) ?name|surname)$/;
const PHONE_FIELD = /\b(?:phone|mobile|telephone|msisdn)\b/;
const FAKE_NAMES = ["Alex", "Doe", "Sam", "Roe", "Robin", "Poe"];
const SHORTEST_NUMBER = 7;

/** Replaces each value that identifies the caller with a fake one, the same wherever the value occurs. */
class Anonymiser {
  readonly #words = new Map<string, string>();
  readonly #emails = new Map<string, string>();
  /** By national number. */
  readonly #numbers = new Map<string, { countryCode: string; fake: string }>();
  #nameCount = 0;
  /** Made on first use, when all values have been learnt. */
  #pattern: RegExp | undefined;

  addIdentifier(identifier: string): void {
    if (/^\+?\d{8,15}$/.test(identifier)) this.addNumber(identifier);
    else if (!identifier.includes("@"))
      this.#words.set(identifier.toLowerCase(), /^\d+$/.test(identifier) ? "1000001" : "caller-1");
  }

  addNumber(number: string): void {
    const digits = number.replace(/\D/g, "");
    // Messaging services leave the plus out.
    const isInternational = number.startsWith("+") || /^[1-9]\d{10}/.test(digits);
    const parsed = isInternational ? parsePhoneNumberFromString(`+${digits}`) : undefined;
    const national = parsed?.nationalNumber ?? digits.replace(/^0/, "");
    const isKnown = [...this.#numbers.keys()].some((known) => digits.endsWith(known));
    if (national.length < SHORTEST_NUMBER || isKnown) return;
    // 555-0100 to 555-0199 are set aside for fiction.
    const fake = `20255501${String(this.#numbers.size % 100).padStart(2, "0")}`;
    this.#numbers.set(national, { countryCode: parsed?.countryCallingCode ?? "", fake });
  }

  /** `name` alone is taken for a person's only at the top of arguments and variables, where it is seldom a thing's. */
  learn(value: Json | undefined, field: string = "", depth: number = 0): void {
    if (Array.isArray(value)) for (const item of value) this.learn(item, field, depth);
    else if (isJsonObject(value)) for (const [name, item] of Object.entries(value)) this.learn(item, name, depth + 1);
    if (typeof value !== "string" || value === REDACTED) return;
    const words = wordsOfName(field).join(" ").toLowerCase();
    if (PHONE_FIELD.test(words)) this.addNumber(value);
    if (!PERSONS_NAME.test(words) && !(words === "name" && depth === 1)) return;
    for (const part of value.toLowerCase().match(/\p{L}{2,}/gu) ?? []) {
      if (!this.#words.has(part)) this.#words.set(part, FAKE_NAMES[this.#nameCount++ % FAKE_NAMES.length] ?? "");
    }
  }

  text(given: string): string {
    this.#pattern ??= this.#anyValue();
    return given.replace(this.#pattern, (found) => this.#fakeFor(found.toLowerCase()));
  }

  #anyValue(): RegExp {
    const words = [...this.#words.keys()].sort((one, other) => other.length - one.length).map(escapeRegExp);
    const numbers = [...this.#numbers].map(([national, { countryCode }]) => {
      const prefix = countryCode ? `(?:(?:\\+|00)?${countryCode}[ .-]?)?` : "";
      return `(?<!\\d)${prefix}\\(?0?\\)?${[...national].join("[ ().-]{0,2}")}(?!\\d)`;
    });
    const forms = [EMAIL, ...numbers, ...words.map((word) => `(?<![\\p{L}\\p{N}])${word}(?![\\p{L}\\p{N}])`)];
    return new RegExp(forms.join("|"), "giu");
  }

  json<Value extends Json | undefined>(value: Value): Value {
    if (typeof value === "string") return this.text(value) as Value;
    if (typeof value === "number") return (Number(this.text(String(value))) || value) as Value;
    if (Array.isArray(value)) return value.map((item) => this.json(item)) as Value;
    if (!isJsonObject(value)) return value;
    const isIdentity = (key: string): boolean => /[\d@]/.test(key);
    const fields = Object.entries(value).map(([key, item]) => [
      isIdentity(key) ? this.text(key) : key,
      this.json(item),
    ]);
    return Object.fromEntries(fields);
  }

  /** Text that may be JSON, and must stay so. */
  body(text: string): string {
    const parsed = parseJson(text);
    return typeof parsed === "object" ? JSON.stringify(this.json(parsed)) : this.text(text);
  }

  #fakeFor(found: string): string {
    const word = this.#words.get(found);
    if (word !== undefined) return word;
    if (found.includes("@")) {
      if (!this.#emails.has(found)) this.#emails.set(found, `caller${this.#emails.size + 1}@example.com`);
      return this.#emails.get(found) ?? "";
    }
    const digits = found.replace(/\D/g, "");
    const [national = "", known] = [...this.#numbers].find(([each]) => digits.endsWith(each)) ?? [];
    if (!known) return "Doe";
    if (found.startsWith("+")) return `+1${known.fake}`;
    return digits.length > national.length && !digits.startsWith("0") ? `1${known.fake}` : known.fake;
  }
}

/** The same conversation with another caller's number, identifier, name and e-mail address. */
export async function anonymised(recording: Recording): Promise<Recording> {
  const { caller, variables, entries, calls } = recording;
  const anonymiser = new Anonymiser();
  if (caller.number) anonymiser.addNumber(caller.number);
  if (caller.identifier) anonymiser.addIdentifier(caller.identifier);
  anonymiser.learn(variables);
  for (const call of calls) {
    await yieldIfDue();
    anonymiser.learn(call.arguments);
    for (const body of [call.result, ...(call.attempts ?? []).map(({ reply }) => reply?.body)])
      anonymiser.learn(parseJson(body ?? ""), "", 1);
  }
  const anonymisedCall = (call: CallRecord): CallRecord => ({
    ...call,
    arguments: anonymiser.json(call.arguments),
    result: call.result && anonymiser.body(call.result),
    actions: anonymiser.json(call.actions),
    confirmation: anonymiser.json(call.confirmation as Json) as CallRecord["confirmation"],
    attempts: call.attempts?.map(({ reply, error, ...attempt }) => ({
      ...attempt,
      error: anonymiser.json(error),
      reply: reply && { ...reply, body: anonymiser.body(reply.body) },
    })),
  });
  // A number that is no phone number, such as a SIP address, still must not stay.
  const number = caller.number && (/^\+?\d{7,}$/.test(caller.number) ? anonymiser.text(caller.number) : "+12025550199");
  return {
    ...recording,
    caller: { number, identifier: anonymiser.json(caller.identifier) },
    variables: anonymiser.json(variables),
    // A URL may have written the caller's details into what it served.
    fetched: recording.version.source
      ? (anonymiser.json(recording.fetched as Json) as Recording["fetched"])
      : recording.fetched,
    entries: await mapYielding(entries, (entry) => ({ ...entry, text: anonymiser.text(entry.text) })),
    calls: await mapYielding(calls, anonymisedCall),
  };
}
