import type { ImportNote } from "../../src/store/import-notes.ts";
import { plainFinding } from "../api/messages.ts";
import type { Finding, Values } from "../api/types.ts";
import { partsOf, placeInWords, valueAt } from "../ui/place.ts";

export const GROUPS = {
  errors: "Must be fixed",
  to_supply: "For you to supply",
  warnings: "Worth checking",
  changed: "Changed by the import",
  carried_over: "Carried over",
  tips: "Tips",
};

export interface Task extends Finding {
  group: keyof typeof GROUPS;
  /** Where it is mended, if that is not where it was found. */
  fixAt?: string;
  /** For a note of the import, which stays until it is ticked off. */
  note?: { id: string; source: string };
}

// A draft may be saved and published without something that is yet to be set up, though callers would meet the lack.
const FAILS_CALLERS = /\b(?:is not set|not set up|There is no|fails)\b/;

/** A fallback that is lacking is only passed over. */
export const isFault = ({ level, path, message }: Finding): boolean =>
  level === "error" || (level === "warning" && FAILS_CALLERS.test(message) && !path.includes(".fallbacks["));

/** By the words of a finding: the end of its path, and the field beside that which mends it. */
const MENDED_ELSEWHERE: [words: RegExp, end: RegExp, field: string][] = [
  [/^No step offers/, /tools\[\d+\].*$/, "steps"],
  [/^No provider is named/, /name$/, "provider"],
  [/^Nothing here sets the variable/, /(?:system_prompt|first_message|tools\[\d+\].*)$/, "variables"],
];

function fixOf({ path, message }: Finding): string | undefined {
  const [, end, field = ""] = MENDED_ELSEWHERE.find(([words]) => words.test(message)) ?? [];
  return end && path.replace(end, field);
}

/** The field that a note asks for, by the words in it. */
const ASKED_FOR: [RegExp, path: string][] = [
  [/server\.secret/, "server.secret"],
  [/no server for its functions/, "server.url"],
  [/model\.api_key/, "model.api_key"],
  [/call_webhook/, "call_webhook.url"],
  [/initiation webhook/, "start_webhook.url"],
  [/Structured outputs/, "analysis.schema"],
  [/default model/, "model"],
  [/knowledge base/, "knowledge"],
  [/\b(?:tool|transfer|MCP)/i, "tools"],
];

/** What an import changed in these parts of a vendor's file is chosen anew in the field of that name. */
const CHOSEN_ANEW = /^(?:voice|transcriber)/;

function taskOf({ id, kind, names = [], ...finding }: ImportNote, draft: Values): Task[] {
  const [, asked] = (kind === "to_supply" && ASKED_FOR.find(([words]) => words.test(finding.message))) || [];
  if (asked?.includes(".") && valueAt(draft, partsOf(asked)) !== undefined) return [];
  // Of several files, it starts with the file's place among them.
  const source = finding.path.replace(/^(?:\[\d+\])+\.?/, "");
  const place = placeInWords(source, { names: names.slice(partsOf(finding.path).length - partsOf(source).length) });
  const path = asked ?? CHOSEN_ANEW.exec(source)?.[0] ?? "";
  return [{ ...plainFinding(finding), path, group: kind, note: { id, source: place } }];
}

export function tasksOf(findings: readonly Finding[], notes: readonly ImportNote[], draft: Values): Task[] {
  const groupOf = (finding: Finding): Task["group"] =>
    isFault(finding) ? "errors" : finding.level === "warning" ? "warnings" : "tips";
  return [
    ...findings.map((finding) => ({ ...finding, group: groupOf(finding), fixAt: fixOf(finding) })),
    ...notes.flatMap((note) => taskOf(note, draft)),
  ];
}
