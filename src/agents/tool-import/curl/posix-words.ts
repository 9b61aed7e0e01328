import { ImportError } from "../tool-source.ts";

export interface ShellCommand {
  /** A variable that the shell would expand is written `${NAME}`. */
  words: string[];
  /** The text of a here-document. */
  input?: string;
}

// One piece of a command line. A space after a backslash is a line break that was lost in pasting.
const PIECE = new RegExp(
  [
    /(?<continuation>[\\`][^\S\n]*(?:\n|$)|(?<=\s)\\(?=\s))/,
    /(?<space>[^\S\n]+|\n(?=\s*(?:-{1,2}[A-Za-z]|['"]?https?:)))/,
    /(?<comment>(?<=^|\s)#.*)/,
    /<<-?\s*['"]?(?<mark>\w+)['"]?(?<rest>.*)\n(?<input>[\s\S]*?)\n\s*\k<mark>(?=\s|$)/,
    /(?<redirect>(?<=\s)\d?>>?\s*\S+)/,
    /(?<end>[\n;]|&&|(?<=\s)[&|]+|\|(?=\s))/,
    /\$'(?<ansi>(?:[^'\\]|\\[\s\S])*)'/,
    /'(?<single>[^']*)'|[‘’‚](?<curly>(?:[^‘’]|’(?=[A-Za-z]))*)[‘’]|[“„](?<curlyDouble>[^“”]*)[”“]/,
    /"(?<double>(?:[^"\\]|\\[\s\S])*)"/,
    /\\(?<escaped>[\s\S])/,
    /(?<bare>(?:[^\s'"\\;&|$]|\$(?!')|&(?!&)|\|(?!\s))+)/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "y",
);

// OData's $filter= and GraphQL's $id: are no variables, though docs often leave them in double quotes.
const EXPANSION = /\\([$`"\\\n])|\$\{(\w+)(?::?[-?][^}]*)?\}|\$(?:env:)?([A-Za-z_]\w*)\b(?!=|: )|(\$\(|`)/g;
/** JSON whose every quote a word processor has changed. */
const CURLED_JSON = /^\s*[[{][\s[{]*[“”„][^"]*$/;
const ANSI_ESCAPE = /(?:\\x[\da-f]{2})+|\\u[\da-f]{1,4}|\\[0-7]{1,3}|\\./gis;
const CONTROLS: Record<string, string> = {
  n: "\n",
  r: "\r",
  t: "\t",
  b: "\b",
  f: "\f",
  "\\": "\\",
  "'": "'",
  '"': '"',
};

/** Splits text as bash would, and runs nothing. */
export function posixCommands(text: string): ShellCommand[] {
  let command: ShellCommand = { words: [] };
  const commands = [command];
  let isInWord = false;
  for (let position = 0; position < text.length; ) {
    PIECE.lastIndex = position;
    const match = PIECE.exec(text);
    if (!match?.groups) {
      const line = text.slice(0, position).split("\n").length;
      throw new ImportError(
        `A quote on line ${line} is not closed. Inside single quotes, write an apostrophe as '\\''.`,
      );
    }
    position += match[0].length;
    const { groups } = match;
    const piece = wordPiece(groups);
    if (piece !== undefined) command.words.push((isInWord ? command.words.pop() : "") + piece);
    if (groups.continuation === undefined) isInWord = piece !== undefined;
    if (groups.input !== undefined) {
      command.input = groups.input;
      command.words.push(...(posixCommands(groups.rest ?? "")[0]?.words ?? []));
    }
    if (groups.end !== undefined) {
      command = { words: [] };
      commands.push(command);
    }
  }
  return commands;
}

function wordPiece({
  ansi,
  single,
  curly,
  curlyDouble,
  double,
  escaped,
  bare,
}: Record<string, string | undefined>): string | undefined {
  if (ansi !== undefined) return ansi.replace(ANSI_ESCAPE, unescaped);
  const expandable = double ?? curlyDouble ?? bare;
  if (expandable !== undefined) return expandable.replace(EXPANSION, expanded);
  const literal = single ?? curly ?? escaped;
  return literal && CURLED_JSON.test(literal) ? literal.replace(/[“”„]/g, '"') : literal;
}

function expanded(_: string, escaped?: string, braced?: string, named?: string, subcommand?: string): string {
  if (subcommand)
    throw new ImportError("It runs another command, with $(…) or backticks. Put that command's output in its place.");
  if (escaped) return escaped === "\n" ? "" : escaped;
  return `\${${braced ?? named}}`;
}

function unescaped(escapes: string): string {
  const [, kind = ""] = escapes;
  if (kind === "u" && escapes.length > 2) return String.fromCharCode(Number.parseInt(escapes.slice(2), 16));
  if (/[0-7]/.test(kind)) return String.fromCharCode(Number.parseInt(escapes.slice(1), 8));
  if (kind !== "x" || escapes.length === 2) return CONTROLS[kind] ?? escapes;
  // Bash means bytes, but Firefox and Safari write each character below 256 this way.
  const bytes = Buffer.from(escapes.replaceAll("\\x", ""), "hex");
  return bytes.toString(bytes.toString().includes("\uFFFD") ? "latin1" : "utf8");
}
