/** A spreadsheet's cell holds 32,767, and the rest would spill into cells that nothing guards. */
const LONGEST_CELL = 32_000;
/** What a spreadsheet would run as a formula, or round or shorten as a number. */
const NOT_TAKEN_AS_TEXT = /^\s*[=+\-@＝＋－＠]|^[\t\r]|^(?:0\d+|\d{12,})$/;
/** Where lists are separated by semicolons, a spreadsheet starts a new cell at these, even inside quotes. */
const INNER_FORMULA = /(?<=[;\t\r\n])(?=[ "]{0,9}(?:=|[+\-@][^\s(|]{0,99}[(|]))/g;

export type Cell = string | number | null | undefined;

function written(cell: Cell): string {
  if (typeof cell !== "string" || cell === "") return String(cell ?? "");
  const text = `${NOT_TAKEN_AS_TEXT.test(cell) ? "'" : ""}${cell.slice(0, LONGEST_CELL + 1).replace(INNER_FORMULA, "'")}`;
  return `"${(text.length > LONGEST_CELL ? `${text.slice(0, LONGEST_CELL)}…` : text).replaceAll('"', '""')}"`;
}

/** As in RFC 4180. In a spreadsheet, each cell of text stays text. */
export const csvLineOf = (cells: readonly Cell[]): string => `${cells.map(written)}\r\n`;
