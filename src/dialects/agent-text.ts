import { isNode, LineCounter, parseDocument } from "yaml";
import { messageOf } from "../definitions/errors.ts";
import type { Checked } from "../definitions/finding.ts";
import { type Json, MAX_JSON_DEPTH, nestsTooDeeply, parseJson } from "../definitions/json.ts";
import { splitPath } from "../definitions/path.ts";

export const MAX_AGENT_BYTES = 5 * 1024 * 1024;

const utf8 = new TextDecoder("utf-8", { fatal: true });

const refused = (message: string): Checked<never> => ({ findings: [{ level: "error", path: "", message }] });

/** Reads the bytes of a JSON or YAML file. */
export function parseAgentBytes(bytes: Uint8Array): Checked<Json> {
  if (bytes.length > MAX_AGENT_BYTES)
    return refused(`It is over ${MAX_AGENT_BYTES / 1024 / 1024} MiB. Move bulk text out of it.`);
  let text: string;
  try {
    text = utf8.decode(bytes);
  } catch {
    return refused("It is not UTF-8 text. Save it as JSON or YAML with the encoding UTF-8.");
  }
  if (text.includes("\0")) return refused("It is not UTF-8 text. Save it as JSON or YAML with the encoding UTF-8.");
  if (text.trim() === "") return refused("It is empty. Put an agent in it, as JSON or YAML.");
  const json = parseJson(text);
  return json === undefined ? parseYaml(text.replace(/\r(?!\n)/g, "\n")) : { value: json, findings: [] };
}

function parseYaml(text: string): Checked<Json> {
  // Read as YAML, broken JSON could pass with another meaning; the json schema refuses bare words.
  const isJson = /^\s*(?:\{\s*["/]|\[)/.test(text);
  const syntax = isJson ? "JSON" : "YAML";
  if (isJson && /[[{]{200}/.test(text)) return refused(`It nests deeper than ${MAX_JSON_DEPTH} levels.`);
  try {
    const document = parseDocument(text, { schema: isJson ? "json" : "core", merge: true, logLevel: "error" });
    const [error] = document.errors;
    if (error) {
      // The parser's excerpt is left out, as the line may hold a secret.
      const [place] = error.linePos ?? [];
      const cause = error.message
        .replace(/ at line \d+.*/s, "")
        .replace(/Unresolved plain scalar.*/s, "Text must be in double quotes, and comments are not allowed");
      return refused(
        `It is not valid ${syntax} at line ${place?.line}, column ${place?.col}: ${cause}. Correct the syntax there.`,
      );
    }
    const value: Json = document.toJS();
    return nestsTooDeeply(value) ? refused(`It nests deeper than ${MAX_JSON_DEPTH} levels.`) : { value, findings: [] };
  } catch (error) {
    return refused(`It is not valid ${syntax}: ${messageOf(error)}.`);
  }
}

/** Finds the line of a finding's path, or of the nearest part of that path which the file has. */
export function lineFinder(bytes: Uint8Array): (path: string) => number | undefined {
  const lineCounter = new LineCounter();
  const document = parseDocument(new TextDecoder().decode(bytes), { lineCounter, logLevel: "error" });
  return (path) => {
    for (const segments = splitPath(path); segments.length > 0; segments.pop()) {
      const node = document.getIn(segments, true);
      if (isNode(node) && node.range) return lineCounter.linePos(node.range[0]).line;
    }
    return undefined;
  };
}
