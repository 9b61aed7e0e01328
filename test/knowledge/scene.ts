import JSZip from "jszip";
import { startHttpServer } from "../support/http-server.ts";

export const HANDBOOK = `# Shop handbook

## Returns

Unused goods can be sent back within 30 days, and we refund the full price.

## Opening hours

The shop is open from nine to five on weekdays.

## Repairs

Punctures are mended while you wait. Order part XR-2041 for a new valve.
`;

/** A knowledge base, through the API of `gateway`. */
export async function createBase(gateway, fields = {}) {
  const base = await gateway.call("POST", "/api/v1/knowledge-bases", {
    name: "Handbook",
    embedding: { provider: "none" },
    ...fields,
  });
  return { ...base, ...baseOn(gateway, base.id) };
}

export function baseOn(gateway, id) {
  const path = `/api/v1/knowledge-bases/${id}`;
  const ask = (query, more) => gateway.request("GET", `${path}/search?${new URLSearchParams({ query, ...more })}`);
  const upload = (name, content) =>
    gateway.request("POST", `${path}/documents?name=${encodeURIComponent(name)}`, content);
  return {
    path,
    ask,
    upload,
    search: async (query, more) => (await ask(query, more)).body.data,
    async passagesOf(name, content) {
      const { body } = await upload(name, content);
      return gateway.call("GET", `${path}/documents/${body.data.id}/passages`);
    },
  };
}

const TOPICS = [/refund|money/i, /open|close/i, /puncture|tyre/i];

/** OpenAI's embeddings route, with one dimension for each of three topics. `service.status` makes it refuse. */
export async function startEmbeddings(apiKey) {
  const service = { status: [], dimensions: TOPICS.length };
  const server = await startHttpServer(({ path, headers, body }) => {
    const refusal = (status) => ({ status, headers: { "retry-after": "0" }, json: { error: { message: apiKey } } });
    if (path !== "/v1/embeddings") return refusal(404);
    if (headers.authorization !== `Bearer ${apiKey}`) return refusal(401);
    if (!body.model || body.input.includes("")) return refusal(400);
    if (service.status.length > 0) return refusal(service.status.shift());
    const data = body.input.map((text, index) => {
      const values = Float32Array.from({ length: service.dimensions }, (_, at) => (TOPICS[at]?.test(text) ? 1 : 0.01));
      const embedding = body.encoding_format === "base64" ? Buffer.from(values.buffer).toString("base64") : [...values];
      return { object: "embedding", index, embedding };
    });
    return { json: { object: "list", model: body.model, data: data.reverse() } };
  });
  return Object.assign(service, server);
}

/** A PDF with one line of text on each page. */
export function pdfOf(pages) {
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, at) => `${4 + 2 * at} 0 R`).join(" ")}] >>`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ...pages.flatMap((text, at) => {
      const content = `BT /F1 12 Tf 72 720 Td (${text}) Tj ET`;
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F1 3 0 R >> >> /Contents ${5 + 2 * at} 0 R >>`,
        `<< /Length ${content.length} >>\nstream\n${content}\nendstream`,
      ];
    }),
  ];
  let file = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [at, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${at + 1} 0 obj\n${object}\nendobj\n`;
  }
  return Buffer.from(
    `${file}${table}trailer\n<< /Size ${objects.length + 1} /Root 1 0 R >>\nstartxref\n${file.length}\n%%EOF`,
  );
}

/** A Word document with a heading, a paragraph and a table of one row. */
export function docxOf(heading, text, cells) {
  const paragraph = (words, style = "") => `<w:p>${style}<w:r><w:t>${words}</w:t></w:r></w:p>`;
  const body = [
    paragraph(heading, '<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>'),
    paragraph(text),
    `<w:tbl><w:tr>${cells.map((cell) => `<w:tc>${paragraph(cell)}</w:tc>`).join("")}</w:tr></w:tbl>`,
  ];
  const namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
  return new JSZip()
    .file("word/document.xml", `<w:document xmlns:w="${namespace}"><w:body>${body.join("")}</w:body></w:document>`)
    .generateAsync({ type: "uint8array" });
}
