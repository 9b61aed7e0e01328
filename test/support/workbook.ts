import JSZip from "jszip";

const MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"';
const RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/** Text, a number, or `{serial}`: a date or time, in days since 30 December 1899. */
function cellOf(value, address) {
  if (typeof value === "string") return `<c r="${address}" t="inlineStr"><is><t>${value}</t></is></c>`;
  return `<c r="${address}"${value.serial ? ' s="1"' : ""}><v>${value.serial ?? value}</v></c>`;
}

/** An .xlsx file with these sheets, each a list of rows. */
export function workbookOf(sheets, otherParts = {}) {
  const zip = new JSZip();
  const each = (write) =>
    Object.keys(sheets)
      .map((name, index) => write(index + 1, name))
      .join("");
  for (const [index, rows] of Object.values(sheets).entries()) {
    const cells = (row, line) => row.map((value, column) => cellOf(value, `${"ABCDEFGHIJ"[column]}${line}`)).join("");
    const data = rows.map((row, at) => `<row r="${at + 1}">${cells(row, at + 1)}</row>`).join("");
    zip.file(`xl/worksheets/sheet${index + 1}.xml`, `<worksheet ${MAIN}><sheetData>${data}</sheetData></worksheet>`);
  }
  const names = each((id, name) => `<sheet name="${name}" sheetId="${id}" r:id="s${id}"/>`);
  const targets = each(
    (id) => `<Relationship Id="s${id}" Type="${RELATIONS}/worksheet" Target="worksheets/sheet${id}.xml"/>`,
  );
  const parts = {
    "xl/workbook.xml": `<workbook ${MAIN} xmlns:r="${RELATIONS}"><sheets>${names}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${targets}<Relationship Id="t" Type="${RELATIONS}/styles" Target="styles.xml"/></Relationships>`,
    "xl/styles.xml": `<styleSheet ${MAIN}><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>`,
    ...otherParts,
  };
  for (const [path, content] of Object.entries(parts)) zip.file(path, content);
  return zip.generateAsync({ type: "nodebuffer", compression: "DEFLATE", compressionOptions: { level: 1 } });
}
