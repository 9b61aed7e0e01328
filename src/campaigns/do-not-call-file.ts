import { type NumberReader, numberReader } from "../channels/phone/numbers/read-number.ts";
import { invalid } from "../lib/errors.ts";
import { errorAt, type Finding, warningAt } from "../lib/finding.ts";
import { addDoNotCall, listedAmong } from "../store/numbers.ts";
import { numberIn, PHONE_COLUMNS, phoneColumnsOf } from "./contact-columns.ts";
import type { CampaignServices } from "./dialler.ts";
import { asWarnings, firstOf, readTable, unreadSheets } from "./table/read-table.ts";

const SUBJECT = "The do-not-call list";
const MAX_NUMBERS = 1_000_000;
const BATCH = 500;

/** With no header, a row may also hold a name or a date. A cell that starts with a plus is meant as a number. */
function candidatesIn(cells: string[], readNumber: NumberReader): string[] {
  const meant = cells.filter((cell) => /^'?\+/.test(cell) || "number" in numberIn(cell, readNumber));
  return meant.length > 0 ? meant : [cells.find((cell) => /\d/.test(cell)) ?? cells.find(Boolean) ?? ""];
}

async function readNumbers(
  bytes: Uint8Array,
  readNumber: NumberReader,
  notes: Finding[],
): Promise<{ numbers: string[]; faults: Finding[] }> {
  const numbers = new Set<string>();
  const faults: Finding[] = [];
  let columns: number[] | undefined;
  for await (const part of readTable(SUBJECT, { bytes, headings: PHONE_COLUMNS, isHeaderOptional: true })) {
    const [top, ...rest] = part.rows;
    const isTitled = !columns && rest.length > 0 && !top?.cells.some((cell) => /\d/.test(cell));
    const rows = isTitled || !(columns || part.lacksHeader) ? rest : part.rows;
    if (isTitled && part.lacksHeader)
      notes.push(warningAt(`line ${top?.line}`, `"${top?.cells.join(" ").slice(0, 40)}" was taken for a heading.`));
    if (!columns) notes.push(...unreadSheets(part));
    // A person's every number is meant, so each column of numbers is read.
    columns ??= phoneColumnsOf(
      top?.cells ?? [],
      rest.map(({ cells }) => cells),
    );
    for (const { line, cells } of rows) {
      const written = part.lacksHeader ? candidatesIn(cells, readNumber) : columns.flatMap((at) => cells[at] || []);
      for (const cell of written.length > 0 ? written : [""]) {
        const read = numberIn(cell, readNumber);
        if ("fault" in read) faults.push(errorAt(`line ${line}`, read.fault));
        else numbers.add(read.number);
      }
    }
    if (numbers.size + faults.length > MAX_NUMBERS)
      throw invalid(SUBJECT, [errorAt("", `It has over ${MAX_NUMBERS.toLocaleString("en")} rows. Send it in parts.`)]);
  }
  if (numbers.size + faults.length === 0) throw invalid(SUBJECT, [errorAt("", "It has no phone numbers.")]);
  return { numbers: [...numbers], faults };
}

/** Adds none if a line is bad, unless `skipsBadRows`. `own` are the numbers whose country a national number is in. */
export async function importDoNotCall(
  { journal }: Pick<CampaignServices, "journal">,
  { bytes, own, skipsBadRows }: { bytes: Uint8Array; own: string[]; skipsBadRows: boolean },
  findings: Finding[],
): Promise<{ added: number; already_listed: number; skipped: number }> {
  const { numbers, faults } = await readNumbers(bytes, numberReader(own), findings);
  if (faults.length > 0 && !skipsBadRows) throw invalid(SUBJECT, firstOf(faults));
  let already_listed = 0;
  for (let at = 0; at < numbers.length; at += BATCH) {
    const some = numbers.slice(at, at + BATCH);
    let listed: string[] = [];
    await journal.run(async (transaction) => {
      listed = await listedAmong(transaction, some);
      await addDoNotCall(transaction, some, "api");
    });
    already_listed += listed.length;
  }
  findings.push(...asWarnings(faults));
  return { added: numbers.length - already_listed, already_listed, skipped: faults.length };
}
