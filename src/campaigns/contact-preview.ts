import { type Finding, warningAt } from "../lib/finding.ts";
import { yieldIfDue } from "../lib/yield.ts";
import { numbersInCampaign } from "../store/campaigns.ts";
import { listedAmong } from "../store/numbers.ts";
import type { Database } from "../store/schema/tables.ts";
import { LEFT_OUT } from "./contact-layout.ts";
import type { ContactList } from "./contact-list.ts";
import type { ContactPreview } from "./replies.ts";
import { namePartsOf } from "./shown-contact.ts";
import { asWarnings } from "./table/read-table.ts";

const BATCH = 500;
const EXAMPLES = 3;

export const repeatAt = (line: number, number: string): Finding =>
  warningAt(`line ${line}`, `Skipped: ${number} is already in the campaign.`);

/** What adding the list would do. The rows that would be skipped are added to `findings`. */
export async function previewOf(
  database: Database,
  campaignId: string,
  { layout, sample, contacts, faults, notes }: ContactList,
  required: readonly string[],
  findings: Finding[],
): Promise<ContactPreview> {
  const firstLines = new Map<string, number>();
  const repeats: Finding[] = [];
  let listedCount = 0;
  for (let at = 0; at < contacts.length; at += BATCH) {
    await yieldIfDue();
    const slice = contacts.slice(at, at + BATCH);
    const numbers = slice.map(({ number }) => number);
    const known = new Set(await numbersInCampaign(database, campaignId, numbers));
    const listed = new Set(await listedAmong(database, numbers));
    for (const { line, number } of slice) {
      const first = firstLines.get(number);
      if (known.has(number)) repeats.push(repeatAt(line, number));
      else if (first) repeats.push(warningAt(`line ${line}`, `Skipped: ${number} is also on line ${first}.`));
      else {
        firstLines.set(number, line);
        if (listed.has(number)) listedCount++;
      }
    }
  }
  findings.push(...notes, ...asWarnings([...faults, ...repeats]));

  const nameParts = namePartsOf(layout.names);
  const roleOf = (name: string, column: number): ContactPreview["columns"][number]["role"] => {
    if (name === "" || name === LEFT_OUT) return "none";
    if (column === layout.phone) return "number";
    if (column === layout.zone) return "time_zone";
    return nameParts.includes(name) ? "name" : "variable";
  };
  return {
    columns: layout.names.map((name, column) => ({
      heading: layout.headings[column] ?? "",
      variable: roleOf(name, column) === "none" ? null : name,
      role: roleOf(name, column),
      examples: sample.flatMap((cells) => cells[column]?.slice(0, 80) || []).slice(0, EXAMPLES),
    })),
    required_variables: [...required],
    missing_variables: layout.missing,
    problems: layout.problems,
    rows: { new: firstLines.size, bad: faults.length, repeated: repeats.length, do_not_call: listedCount },
  };
}
