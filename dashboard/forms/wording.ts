// A form's fields come from the API's schemas. This adds words and controls, so a field that is not named still appears.
import type { Values } from "../api/types.ts";
import { inWords } from "../ui/format.ts";
import type { ControlName } from "./controls/index.ts";
import type { Offer } from "./controls/offers.ts";
import type { Schema } from "./schema.ts";
import { AGENT_WORDS } from "./words/agent.ts";
import { COMMON_WORDS } from "./words/common.ts";
import { SPEECH_WORDS } from "./words/speech.ts";
import { TOOL_WORDS } from "./words/tool.ts";

export interface Wording {
  label: string;
  help?: string;
  placeholder?: string;
  /** What applies when it is not set, where the schema does not say. */
  default?: unknown;
  /** For a field whose schema takes any text. */
  choices?: string[];
  /** Something other than its choices may be typed. */
  isOpen?: boolean;
  /** The words for its choices, where their own spelling is not plain. */
  labels?: Record<string, string>;
  /** The list whose ids it takes. */
  pickFrom?: string;
  /** The names that it takes. */
  offers?: Offer;
  control?: ControlName;
  /** Of a list: what its button adds, such as "a fallback". */
  item?: string;
  /** Of a list: the field that an item may be written as alone. */
  shorthand?: string;
  /** Of names and values: what each is, and what the values may be besides text. */
  columns?: [names: string, values: string];
  holds?: "secrets" | "anything";
  /** Of an object, or a list's items: the fields on show. The others are folded. */
  leads?: string[];
  rows?: number;
  isWide?: boolean;
  isSecret?: boolean;
  isCode?: boolean;
  /** Another spelling, or something that only an import writes. It is shown only when it is set. */
  isRare?: boolean;
  /** Whether it means anything, given the object that has it. If not, it is as a rare one. */
  applies?(owner: Values): boolean;
}

export type Wordings = Record<string, Partial<Wording>>;

/** By the end of a field's path, without indexes. The longest match wins. */
const WORDINGS: Wordings = { ...COMMON_WORDS, ...AGENT_WORDS, ...SPEECH_WORDS, ...TOOL_WORDS };

const SECRET_NAME = /(?:password|token|secret|(?:api|access|secret)_key)$/;

/** A tool's arguments are its author's, whatever their names mean elsewhere. */
export const isVerbatim = (subject: string): boolean => subject === "arguments";

export function wordingFor(subject: string, path: string, schema: Schema, own: Wordings = {}): Wording {
  // A squad's member has the fields of any agent, and a fallback those of a first choice.
  const names = `${subject}.${path.replace(/^squad\[\d+\]\.|fallbacks\[\d+\]\./g, "")}`
    .replace(/\[\d+\]/g, "")
    .split(".");
  const name = names.at(-1) ?? "";
  if (isVerbatim(subject)) return { label: name, help: schema.description };
  const ending = names.map((_, start) => names.slice(start).join(".")).find((key) => Object.hasOwn(WORDINGS, key));
  return {
    label: schema.title ?? inWords(name),
    help: schema.description,
    isSecret: schema.writeOnly ?? SECRET_NAME.test(name),
    ...WORDINGS[ending ?? ""],
    ...own[name],
  };
}
