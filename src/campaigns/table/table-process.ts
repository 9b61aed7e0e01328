// The child process of read-table.ts.

import { csvRows, SEPARATORS, type TableRow } from "../../lib/documents/csv.ts";
import { decodeText } from "../../lib/documents/document-text.ts";
import { serveJobs } from "../../lib/serve-jobs.ts";
import { foldHeading, looksLikeNumber, type TableJob, type TablePart } from "./read-table.ts";

const ROWS_ABOVE_HEADER = 20;
const ROWS_IN_PART = 100;
const LONGEST_ROW = 64_000;
const MOST_COLUMNS = 1000;
const ZIP_SIGNATURE = "PK\x03\x04";

/** Unlike a date, or a title that holds one. */
const isBareNumber = (cell: string): boolean => looksLikeNumber(cell) && !/[a-df-z:/]|^\W*\d{4}-\d\d-\d\d/i.test(cell);

/** A title may stand above it, and fills fewer cells. */
function headerAmong<Row extends TableRow>(rows: Row[], { headings, isHeaderOptional }: TableJob): Row | undefined {
  const isHeading = (cell: string): boolean => headings.some((pattern) => pattern.test(foldHeading(cell)));
  const width = ({ cells }: Row): number => cells.filter(Boolean).length;
  const end = (isHeaderOptional && rows.find(({ cells }) => cells.some(isBareNumber))?.line) || Infinity;
  const named = rows.filter(({ line, cells }) => line < end && cells.some(isHeading));
  const rivals = named.filter((row, index) => index === 0 || !row.cells.some(looksLikeNumber));
  return rivals.sort((one, other) => width(other) - width(one))[0];
}

function fromCsv(job: TableJob): TablePart {
  const { value } = decodeText(job.bytes);
  if (value === undefined) throw new Error('It is neither UTF-8 text nor .xlsx. Save it as "CSV UTF-8", or as .xlsx.');
  const lines = value.split(/\r\n?|\n/);
  // A separator inside quotes splits nothing.
  const splits = lines.slice(0, ROWS_ABOVE_HEADER).flatMap((text, index) =>
    SEPARATORS.map((separator) => ({
      line: index + 1,
      separator,
      cells: text.replace(/"[^"]*"/g, (quoted) => quoted.replaceAll(separator, " ")).split(separator),
    })),
  );
  const header = headerAmong(splits, job);
  if (header) {
    const { line, separator } = header;
    return { rows: csvRows(lines.slice(line - 1).join("\n"), separator, { firstLine: line }), separator };
  }
  if (!job.isHeaderOptional) return { rows: [] };
  const { separator = "," } = splits.sort((one, other) => other.cells.length - one.cells.length)[0] ?? {};
  return { rows: csvRows(lines.join("\n"), separator), separator, lacksHeader: true };
}

async function fromWorkbook(job: TableJob): Promise<TablePart> {
  const { sheetsOf } = await import("./workbook.ts");
  const tables = (await sheetsOf(job.bytes)).flatMap(({ name, rows }) => {
    const header = headerAmong(rows.slice(0, ROWS_ABOVE_HEADER), job);
    if (header) return { name, rows: rows.slice(rows.indexOf(header)), lacksHeader: false };
    const isList = job.isHeaderOptional && rows.some(({ cells }) => cells.some(looksLikeNumber));
    return isList ? { name, rows, lacksHeader: true } : [];
  });
  return { rows: tables[0]?.rows ?? [], lacksHeader: tables[0]?.lacksHeader, sheets: tables.map(({ name }) => name) };
}

let table: TablePart = { rows: [] };

serveJobs(async (job: TableJob | "next"): Promise<TablePart> => {
  if (job !== "next")
    table = String.fromCharCode(...job.bytes.subarray(0, 4)) === ZIP_SIGNATURE ? await fromWorkbook(job) : fromCsv(job);
  const rows = table.rows.splice(0, ROWS_IN_PART);
  for (const { line, cells } of rows) {
    cells.length = cells.findLastIndex(Boolean) + 1;
    if (cells.length > MOST_COLUMNS || cells.join("").length > LONGEST_ROW)
      throw new Error(`Line ${line} has over ${MOST_COLUMNS} columns or ${LONGEST_ROW} characters. Shorten it.`);
  }
  return { ...table, rows };
});
