// Half-written JSON stays in the form's values, so it outlives a change of tab or a reload, and cannot be sent.
import { ApiError } from "../api/client.ts";
import { type Finding, isValues } from "../api/types.ts";
import { childPath } from "./schema.ts";

export interface Unparsed {
  $unparsed: string;
  problem: string;
}

export const isUnparsed = (value: unknown): value is Unparsed => isValues(value) && typeof value.$unparsed === "string";

export function parseOrKeep(text: string): unknown {
  if (text.trim() === "") return undefined;
  try {
    return JSON.parse(text);
  } catch (error) {
    return { $unparsed: text, problem: `This is not JSON. ${Object(error).message}` };
  }
}

function unparsedIn(value: unknown, path: string): Finding[] {
  if (isUnparsed(value)) return [{ level: "error", path, message: value.problem }];
  if (Array.isArray(value)) return value.flatMap((item, index) => unparsedIn(item, `${path}[${index}]`));
  return isValues(value)
    ? Object.entries(value).flatMap(([name, item]) => unparsedIn(item, childPath(path, name)))
    : [];
}

/** Throws as the API would. */
export function refuseUnparsed(values: unknown): void {
  const findings = unparsedIn(values, "");
  if (findings.length > 0) throw new ApiError(422, "Some JSON cannot be read.", findings);
}
