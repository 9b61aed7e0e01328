import { isRegionZone } from "../definitions/campaign.ts";
import { strayQuote } from "../lib/documents/csv.ts";
import { type GatewayError, invalid } from "../lib/errors.ts";
import { errorAt, type Finding } from "../lib/finding.ts";
import { type ContactRow, FOLLOWS_CAMPAIGN } from "../store/campaigns.ts";
import { numberIn, PHONE_COLUMNS } from "./contact-columns.ts";
import { type ContactRules, type Layout, LEFT_OUT, layoutOf } from "./contact-layout.ts";
import { readTable, unreadSheets } from "./table/read-table.ts";

const MAX_CONTACTS = 200_000;
export const CONTACT_LIST = "The contact list";

export interface Contact extends Pick<ContactRow, "number" | "identifier" | "time_zone"> {
  line: number;
  variables: Record<string, string>;
}

export interface ContactList {
  layout: Layout;
  /** Where the header is, as findings write it. */
  headerPath: string;
  /** The first rows under it. */
  sample: string[][];
  contacts: Contact[];
  /** Those of single rows. */
  faults: Finding[];
  notes: Finding[];
}

const refused = (message: string): GatewayError => invalid(CONTACT_LIST, [errorAt("", message)]);

/** Throws if the file as a whole cannot be read. */
export async function readContacts(bytes: Uint8Array, rules: ContactRules, signal?: AbortSignal): Promise<ContactList> {
  const zones = new Map<string, string | undefined>();
  let list: ContactList | undefined;
  for await (const part of readTable(CONTACT_LIST, { bytes, headings: PHONE_COLUMNS })) {
    if (signal?.aborted) throw refused("It was not read, as the request was given up.");
    const rows = list ? part.rows : part.rows.slice(1);
    list ??= {
      layout: layoutOf(
        part.rows.map(({ cells }) => cells),
        rules,
      ),
      headerPath: `line ${part.rows[0]?.line}`,
      sample: rows.map(({ cells }) => cells),
      contacts: [],
      faults: [],
      notes: unreadSheets(part),
    };
    const { layout, contacts, faults } = list;
    for (const { line, cells } of rows) {
      if (part.separator && holdsOtherRows(cells, part.separator, layout, rules)) throw refused(strayQuote(line));
      const contact = contactOf(cells, layout, rules, zones);
      if (typeof contact === "string") faults.push(errorAt(`line ${line}`, contact));
      else contacts.push({ line, ...contact });
    }
    if (contacts.length + faults.length > MAX_CONTACTS)
      throw refused(`It has over ${MAX_CONTACTS.toLocaleString("en")} rows. Send it in parts.`);
  }
  if (!list)
    throw refused('No row names a column of phone numbers. Put a header row on top, and call that column "phone".');
  if (list.sample.length === 0 && list.layout.problems.length === 0)
    throw refused("It has no contacts under its header row.");
  return list;
}

/** Two stray quotes can make valid CSV, in which the rows between them are one value. */
function holdsOtherRows(
  cells: readonly string[],
  separator: string,
  { headings, phone }: Layout,
  rules: ContactRules,
): boolean {
  const isRow = (text: string, firstColumn: number): boolean =>
    (headings.length === 1 || text.includes(separator)) &&
    rules.readNumber(text.split(separator)[phone - firstColumn]?.trim() ?? "") !== undefined;
  return cells.some(
    (cell, column) =>
      cell.includes("\n") && cell.split("\n").some((text, index) => isRow(text, index === 0 ? column : 0)),
  );
}

/** The contact, or what is wrong with its row. What is wrong with the whole layout is not said again for each. */
function contactOf(
  cells: readonly string[],
  { names, phone, zone, missing }: Layout,
  rules: ContactRules,
  zones: Map<string, string | undefined>,
): Omit<Contact, "line"> | string {
  const stray = cells.find((cell, index) => cell !== "" && !names[index]);
  if (stray !== undefined)
    return `"${stray.slice(0, 40)}" is in a column with no name. Name the column, or put quotes around a value that holds the separator.`;
  const read = numberIn(cells[phone] ?? "", rules.readNumber);
  if ("fault" in read) return read.fault;
  const { number } = read;

  const named = cells[zone] ?? "";
  if (named === "" && zone >= 0 && !rules.hasTimeZone)
    return "It has no time zone. Give it one, or give the campaign one.";
  if (!zones.has(named)) zones.set(named, zoneOf(named));
  const time_zone = named === "" ? FOLLOWS_CAMPAIGN : zones.get(named);
  if (time_zone === undefined)
    return `"${named.slice(0, 40)}" is not a time zone. Use a name such as America/New_York.`;
  const variables = Object.fromEntries(
    names.flatMap((name, index) =>
      name && name !== LEFT_OUT && cells[index] ? [[name, index === phone ? number : cells[index]]] : [],
    ),
  );
  const empty = rules.required.find((name) => !Object.hasOwn(variables, name) && !missing.includes(name));
  return empty === undefined
    ? { number, identifier: variables.identifier ?? null, time_zone, variables }
    : `The agent requires "${empty}", which is empty.`;
}

function zoneOf(name: string): string | undefined {
  if (!isRegionZone(name)) return undefined;
  return new Intl.DateTimeFormat("en-US", { timeZone: name }).resolvedOptions().timeZone;
}
