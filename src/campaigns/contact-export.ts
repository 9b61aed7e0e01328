import { type Cell, csvLineOf } from "../lib/documents/csv-line.ts";
import type { ShownContact } from "./shown-contact.ts";

const COLUMNS: Record<string, (contact: ShownContact) => Cell> = {
  phone: ({ number }) => number,
  name: ({ name }) => name,
  time_zone: ({ time_zone }) => time_zone,
  status: ({ status }) => status,
  attempts: ({ attempts }) => attempts,
  outcome: ({ outcome }) => outcome,
  next_attempt_at: ({ next_attempt_at }) => next_attempt_at,
  session_id: ({ session_id }) => session_id,
};

const isColumn = (name: string): boolean => Object.hasOwn(COLUMNS, name);

/** Reads the contacts twice, since lists that were added later may have other columns. */
export async function* contactsAsCsv(read: () => AsyncIterable<ShownContact[]>): AsyncGenerator<string> {
  const found = new Set<string>();
  for await (const contacts of read())
    for (const contact of contacts)
      for (const [name, value] of Object.entries(contact.variables))
        if (!isColumn(name) || COLUMNS[name]?.(contact) !== value) found.add(name);
  const names = [...found];
  // Without the byte order mark, Excel does not read the file as UTF-8.
  yield `\ufeff${csvLineOf([...Object.keys(COLUMNS), ...names.map((name) => (isColumn(name) ? `${name}_variable` : name))])}`;
  const lineOf = (contact: ShownContact): string => {
    const variables = new Map(Object.entries(contact.variables));
    return csvLineOf([
      ...Object.values(COLUMNS).map((cellOf) => cellOf(contact)),
      ...names.map((name) => variables.get(name)),
    ]);
  };
  for await (const contacts of read()) yield contacts.map(lineOf).join("");
}
