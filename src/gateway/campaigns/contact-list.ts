import { setImmediate as yieldToCalls } from "node:timers/promises";
import { CsvError, parse } from "csv-parse";
import { type GatewayError, invalid } from "../../definitions/errors.ts";
import type { Finding } from "../../definitions/finding.ts";
import { isTimeZone } from "../../definitions/local-time.ts";
import { INTERNATIONAL_FORM } from "../../definitions/phone-number.ts";
import { decodeText } from "../../dialects/agent-text.ts";

export const MAX_CONTACTS = 200_000;
const LONGEST_ROW = 64_000;
const LINES_ABOVE_HEADER = 20;
const BYTES_IN_SLICE = 8192;
const SEPARATORS = [",", ";", "\t", "|"];

/** A column's role, by its name in lower case with no spaces or punctuation. The earlier pattern wins. */
const PHONE_COLUMNS = [
  /^phone(?:number|no)?$/,
  /^(?:mobile|cell|telephone|tel|contact)(?:phone)?(?:number|no)?$/,
  /^(?:number|to|msisdn)$/,
];
const ZONE_COLUMN = /^(?:timezone|tz)$/;

export interface Contact {
  line: number;
  number: string;
  identifier: string | null;
  time_zone: string;
  variables: Record<string, string>;
}

export interface ContactRules {
  readNumber(written: string): string | undefined;
  /** For a row that names none. */
  timeZone: string | undefined;
  /** The variables that each row must fill. */
  required: readonly string[];
}

interface Layout {
  /** Of each column's variable. Empty for a column with no name. */
  names: string[];
  phone: number;
  zone: number;
}

const plain = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const refused = (path: string, message: string): GatewayError =>
  invalid("The contact list", [{ level: "error", path, message }]);

/** Throws if the file as a whole cannot be read. `faults` are those of single rows. */
export async function readContacts(
  bytes: Uint8Array,
  rules: ContactRules,
): Promise<{ contacts: Contact[]; faults: Finding[]; notes: Finding[] }> {
  const { value } = decodeText(bytes);
  if (value === undefined) throw refused("", 'It is not UTF-8 text. Save it as "CSV UTF-8".');
  const text = value.replace(/\r\n?/g, "\n");
  const { delimiter, headerLine } = findHeader(text);
  const contacts: Contact[] = [];
  const faults: Finding[] = [];
  const notes: Finding[] = [];
  const zones = new Map<string, string | undefined>();
  let layout: Layout | undefined;
  for await (const { line, cells } of rowsOf(text, delimiter, headerLine)) {
    if (!layout) layout = layoutOf(cells, `line ${line}`, rules, notes);
    else if (cells.some((cell) => cell !== "")) {
      const contact = contactOf(cells, layout, rules, zones);
      if (typeof contact === "string") faults.push({ level: "error", path: `line ${line}`, message: contact });
      else contacts.push({ line, ...contact });
    }
    if (contacts.length + faults.length > MAX_CONTACTS)
      throw refused("", `It has over ${MAX_CONTACTS.toLocaleString("en")} rows. Send it in parts.`);
  }
  if (contacts.length + faults.length === 0) throw refused("", "It has no contacts under its header row.");
  return { contacts, faults, notes };
}

function phoneColumnIn(names: readonly string[]): number {
  const found = PHONE_COLUMNS.map((pattern) => names.findIndex((name) => pattern.test(plain(name))));
  return found.find((index) => index >= 0) ?? -1;
}

/** A title may stand above it. The separator is the one that leaves a phone column among the most others. */
function findHeader(text: string): { delimiter: string; headerLine: number } {
  for (const [index, line] of text.split("\n", LINES_ABOVE_HEADER).entries()) {
    const splits = SEPARATORS.map((delimiter) => ({ delimiter, names: line.split(delimiter) }));
    const [best] = splits
      .filter(({ names }) => phoneColumnIn(names) >= 0)
      .sort((one, other) => other.names.length - one.names.length);
    if (best) return { delimiter: best.delimiter, headerLine: index + 1 };
  }
  throw refused("", 'No row names a column of phone numbers. Put a header row on top, and call that column "phone".');
}

async function* rowsOf(
  text: string,
  delimiter: string,
  headerLine: number,
): AsyncGenerator<{ line: number; cells: string[] }> {
  const options = {
    delimiter,
    record_delimiter: "\n",
    relax_column_count: true,
    relax_quotes: true,
    ltrim: true,
    max_record_size: LONGEST_ROW,
  };
  const parser = parse({ ...options, info: true });
  const body = Buffer.from(
    text
      .split("\n")
      .slice(headerLine - 1)
      .join("\n"),
  );
  const feed = async (): Promise<void> => {
    for (let at = 0; at < body.length && !parser.destroyed; at += BYTES_IN_SLICE) {
      parser.write(body.subarray(at, at + BYTES_IN_SLICE));
      await yieldToCalls();
    }
    parser.end();
  };
  void feed();
  let line = headerLine;
  try {
    for await (const { record, info } of parser as AsyncIterable<{ record: string[]; info: { lines: number } }>) {
      yield { line, cells: record.map((cell) => cell.trim()) };
      line = info.lines + headerLine;
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw refused(
      `line ${line}`,
      "A quote that opens on this line or the next is never closed. Close it, or remove it.",
    );
  }
}

function layoutOf(header: readonly string[], path: string, rules: ContactRules, notes: Finding[]): Layout {
  const names = header.map(
    (name) =>
      rules.required.find((required) => plain(required) === plain(name)) ??
      (/^[a-z]\w*$/.test(name) ? name : (name.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).join("_")),
  );
  const layout = {
    names,
    phone: phoneColumnIn(header),
    zone: header.findIndex((name) => ZONE_COLUMN.test(plain(name))),
  };
  const twice = names.find((name, index) => name !== "" && names.indexOf(name) < index);
  const missing = rules.required.find((name) => !names.includes(name));
  if (twice !== undefined) throw refused(path, `Two columns are called "${twice}". Rename one.`);
  if (missing !== undefined)
    throw refused(path, `The assistant requires the variable "${missing}". Add a column of that name.`);
  if (layout.zone < 0 && !rules.timeZone)
    throw refused(path, 'Calling hours need a time zone. Add a column "time_zone", or set time_zone on the campaign.');
  notes.push({
    level: "info",
    path,
    message: `Numbers are read from "${header[layout.phone]}". The variables are ${names.filter(Boolean).join(", ")}.`,
  });
  return layout;
}

/** The contact, or what is wrong with its row. */
function contactOf(
  cells: readonly string[],
  { names, phone, zone }: Layout,
  rules: ContactRules,
  zones: Map<string, string | undefined>,
): Omit<Contact, "line"> | string {
  const stray = cells.find((cell, index) => cell !== "" && !names[index]);
  if (stray !== undefined)
    return `"${stray.slice(0, 40)}" is in a column with no name. Name the column, or put quotes around a value that holds the separator.`;
  // What keeps a spreadsheet from taking it for a sum, and what one adds when it does.
  const written = (cells[phone] ?? "").replace(/^'|^="(.*)"$/, "$1").replace(/^(\d+)\.0$/, "$1");
  if (written === "") return "It has no phone number.";
  if (/\de\+?\d+$/i.test(written))
    return `The spreadsheet has rounded the number to ${written}. Format the column as text, and enter it again.`;
  const number = rules.readNumber(written);
  if (number === undefined) return `"${written.slice(0, 40)}" is not a phone number. ${INTERNATIONAL_FORM}`;

  const named = cells[zone] || rules.timeZone || "";
  if (!zones.has(named)) zones.set(named, zoneOf(named));
  const time_zone = zones.get(named);
  if (time_zone === undefined)
    return `"${named.slice(0, 40)}" is not a time zone. Use a name such as America/New_York.`;
  const variables = Object.fromEntries(
    names.flatMap((name, index) => (name && cells[index] ? [[name, index === phone ? number : cells[index]]] : [])),
  );
  const empty = rules.required.find((name) => !Object.hasOwn(variables, name));
  return empty === undefined
    ? { number, identifier: variables.identifier ?? null, time_zone, variables }
    : `The assistant requires "${empty}", which is empty.`;
}

/** An abbreviation is refused: EST has no summer time, and CST and IST each name several zones. */
function zoneOf(name: string): string | undefined {
  if (!/\/|^utc$/i.test(name) || !isTimeZone(name)) return undefined;
  return new Intl.DateTimeFormat("en-US", { timeZone: name }).resolvedOptions().timeZone;
}
