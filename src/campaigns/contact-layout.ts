import type { NumberReader } from "../channels/phone/numbers/read-number.ts";
import { phoneColumnsOf, variableOf, zoneColumnsOf } from "./contact-columns.ts";

export interface ContactRules {
  readNumber: NumberReader;
  /** The campaign has a time zone for the rows that name none. */
  hasTimeZone: boolean;
  /** The variables that each row must fill. */
  required: readonly string[];
  /** What the sender says the columns are, in their order, in place of their headings. An empty entry keeps one. */
  columns?: readonly string[];
}

/** What each column of a contact list is. */
export interface Layout {
  headings: string[];
  /** Of each column's variable. Empty for a column with no name. */
  names: string[];
  phone: number;
  /** -1 if there is none. */
  zone: number;
  /** The required variables that no column has. */
  missing: string[];
  /** Why no row can be added. */
  problems: string[];
}

/** As a column's given name, it leaves the column out. */
export const LEFT_OUT = "-";

export function layoutOf([headings = [], ...sample]: readonly string[][], rules: ContactRules): Layout {
  const { columns = [], required, hasTimeZone } = rules;
  const width = Math.max(headings.length, ...sample.map(({ length }) => length));
  // A column that is given a name takes it from any other.
  const names = Array.from({ length: width }, (_, column) => {
    const own = variableOf(headings[column] ?? "", required);
    return columns[column] || (columns.includes(own) && own ? `${own}_${column + 1}` : own);
  });
  const isFree = (column: number): boolean => !columns[column];
  const given = (name: string): number[] | undefined => (columns.includes(name) ? [columns.indexOf(name)] : undefined);
  const phones = phoneColumnsOf(headings, sample).filter((column) => names[column] !== LEFT_OUT);
  const [phone = -1] = given("phone") ?? phones;
  const [zone = -1, otherZone] = given("time_zone") ?? zoneColumnsOf(headings, sample).filter(isFree);
  const twice = names.find((name, index) => name !== "" && name !== LEFT_OUT && names.indexOf(name) < index);
  const missing = required.filter((name) => !names.includes(name));
  const problems = [
    phone < 0 && "No column is left for the phone numbers. Choose one.",
    twice && `Two columns are called "${twice}". Rename one.`,
    ...missing.map((name) => `The agent requires the variable "${name}", and no column has that name.`),
    otherZone !== undefined &&
      `"${headings[zone]}" and "${headings[otherZone]}" could each be the contact's time zone. Call only that one "time_zone".`,
    zone < 0 && !hasTimeZone && 'Calling hours need a time zone. Add a column "time_zone", or give the campaign one.',
  ];
  return { headings, names, phone, zone, missing, problems: problems.filter((each) => typeof each === "string") };
}
