import type { TableRow } from "../../lib/documents/csv.ts";
import { FileReader } from "../../lib/documents/file-reader.ts";
import { type Finding, warningAt } from "../../lib/finding.ts";

const ROWS_REPORTED = 200;

export interface TableJob {
  /** CSV in UTF-8, or an .xlsx workbook. */
  bytes: Uint8Array;
  /** A cell of the header row matches one of these, in the form that `foldHeading` gives. */
  headings: readonly RegExp[];
  /** A table with no header above its first phone number is then read from its top. */
  isHeaderOptional?: boolean;
}

export interface TablePart {
  /** The first part starts with the header row. There are none if no row is one. */
  rows: TableRow[];
  lacksHeader?: boolean;
  /** Of a CSV file. */
  separator?: string;
  /** Of a workbook: those that have such a header. The first is read. */
  sheets?: string[];
}

export const foldHeading = (name: string): string =>
  name
    .normalize("NFD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");

export const looksLikeNumber = (cell: string): boolean => cell.length < 40 && cell.replace(/\D/g, "").length >= 7;

export function unreadSheets({ sheets = [] }: TablePart): Finding[] {
  return sheets.slice(1).map((sheet) => warningAt("", `The sheet "${sheet}" was not read, only "${sheets[0]}".`));
}

/** As many findings about rows as a reply should hold, and one that counts the rest. */
export function firstOf(findings: readonly Finding[]): Finding[] {
  const next = findings[ROWS_REPORTED];
  const rest = next && {
    ...next,
    message: `${findings.length - ROWS_REPORTED} more rows, from this one on, are not listed.`,
  };
  return [...findings.slice(0, ROWS_REPORTED), ...(rest ? [rest] : [])];
}

export const asWarnings = (findings: readonly Finding[]): Finding[] =>
  firstOf(findings).map((finding) => ({ ...finding, level: "warning" }));

/** Hands the table over in parts that are too small to hold up the event loop. */
export async function* readTable(subject: string, job: TableJob): AsyncGenerator<TablePart> {
  const reader = new FileReader<TableJob | "next", TablePart>("table-process", import.meta.url, subject);
  try {
    for (let part = await reader.run(job); part.rows.length > 0; part = await reader.run("next")) yield part;
  } finally {
    reader.close();
  }
}
