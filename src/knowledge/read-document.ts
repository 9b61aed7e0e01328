import { extname } from "node:path";
import { GatewayError, invalid, messageOf } from "../definitions/errors.ts";
import { DOCUMENT_FORMATS, type DocumentFormat, type Passage } from "../definitions/knowledge.ts";
import { inProcess, JobWorker, WorkerUnavailable } from "../providers/job-worker.ts";

export interface ReadJob {
  format: DocumentFormat;
  bytes: Uint8Array;
  wantsOutline: boolean;
}

export interface ReadResult {
  passages: Passage[];
  blankPages: number[];
  /** Empty unless it was asked for. */
  outline: string;
}

const READING_SECONDS = 120;
const READING_HEAP_MB = 1024;

/** Extensions, then media types. */
const SIGNS: Record<DocumentFormat, readonly string[]> = {
  text: [".txt", ".text", "text/plain"],
  markdown: [".md", ".markdown", ".mdx", "text/markdown"],
  html: [".html", ".htm", ".xhtml", "text/html"],
  pdf: [".pdf", "application/pdf"],
  docx: [".docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"],
  csv: [".csv", ".tsv", "text/csv", "text/tab-separated-values"],
};

/** The name decides first: Windows labels a CSV file as a spreadsheet, and curl labels anything as a form. */
export function formatOf(name: string, contentType: string = ""): DocumentFormat {
  const signs = [extname(name), contentType.replace(/;.*/s, "")].map((sign) => sign.trim().toLowerCase());
  const [format] = signs.flatMap((sign) => DOCUMENT_FORMATS.filter((each) => SIGNS[each].includes(sign)));
  if (format) return format;
  throw new GatewayError("unsupported_media_type", {
    problem: `"${name}" is not of a kind that can be read.`,
    fix: `Use a file whose name ends in ${DOCUMENT_FORMATS.map((each) => SIGNS[each][0]).join(", ")}.`,
  });
}

/** Reads a file in a process of its own, which ends with it, so that no document can hang or exhaust the gateway. */
export async function readDocument(
  name: string,
  job: Pick<ReadJob, "format" | "bytes">,
  wantsOutline: boolean = false,
): Promise<ReadResult> {
  const reader = new JobWorker<ReadJob, ReadResult>(
    inProcess("reader-process", import.meta.url, [`--max-old-space-size=${READING_HEAP_MB}`]),
  );
  const deadline = AbortSignal.timeout(READING_SECONDS * 1000);
  try {
    return await reader.run({ ...job, wantsOutline }, deadline);
  } catch (error) {
    const message =
      deadline.aborted || error instanceof WorkerUnavailable
        ? `It could not be read in ${READING_SECONDS} seconds and ${READING_HEAP_MB} MB. Split it into several files.`
        : messageOf(error);
    throw invalid(`The document "${name}"`, [{ level: "error", path: "", message }]);
  } finally {
    reader.close();
  }
}
