import { textIn, valuesIn } from "../api/types.ts";
import { inWords } from "./format.ts";

/** These only group other fields, and no screen shows their names. */
const UNSHOWN = ["config", "properties", "call_handling"];

export const partsOf = (path: string): string[] => path.match(/\[\d+\]|[^.[]+/g) ?? [];
const isIndex = (part: string): boolean => part.startsWith("[");

interface Naming {
  /** Of the item at each index. */
  names?: readonly string[];
  labelOf?(path: string): string;
}

/** `tools[0].config.url` becomes "Tools › Look up order › URL". */
export function placeInWords(path: string, { names = [], labelOf }: Naming = {}): string {
  const parts = partsOf(path);
  const words = parts.map((part, at) => {
    if (isIndex(part))
      return names[parts.slice(0, at).filter(isIndex).length] || `No. ${Number(part.slice(1, -1)) + 1}`;
    if (UNSHOWN.includes(part)) return "";
    const own = parts.slice(0, at + 1).filter((each) => !isIndex(each));
    return labelOf?.(own.join(".")) ?? inWords(part.replace(/(?<=[a-z])[A-Z]/g, (first) => ` ${first.toLowerCase()}`));
  });
  return words.filter(Boolean).join(" › ");
}

export function valueAt(root: unknown, parts: string[]): unknown {
  return parts.reduce((value, part) => Object(value)[isIndex(part) ? part.slice(1, -1) : part], root);
}

/** The name of the item at each index of a path. */
export function namesAlong(root: unknown, path: string, nameOfTool: (id: string) => string | undefined): string[] {
  const parts = partsOf(path);
  return parts.flatMap((part, at) => {
    const { tool_id, name, key } = valuesIn(valueAt(root, parts.slice(0, at + 1)));
    return isIndex(part) ? [textIn(nameOfTool(textIn(tool_id)) ?? name ?? key)] : [];
  });
}
