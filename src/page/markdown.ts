// A file of its own in the browser. Only marked's tokens are used: no text ever passes through an HTML parser.
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { element } from "./dom.ts";

type Child = Node | string;

const SAFE_LINK = /^(?:https?:\/\/|mailto:|tel:)/i;
const UNFINISHED_LINK = /!?\[([^\]\n]*)(?:\](?:\((?:[^()\n]|\([^()\n]*\))*(?:\([^()\n]*)?)?)?$/;
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'", nbsp: "\u00a0" };

/** While it `isGrowing`, what has been opened is shown as if it were closed, and half an address is no link. */
export function renderMarkdown(source: string, isGrowing: boolean): Child[] {
  // The last word may be the start of an address.
  const [whole = "", word = ""] = isGrowing ? splitOffAddress(source.replace(UNFINISHED_LINK, "$1")) : [source];
  const text = isGrowing ? closed(whole + word.replace(/[.:@]/g, "\\$&")) : source;
  return childrenOf(Lexer.lex(text, { gfm: true, breaks: true }));
}

function splitOffAddress(source: string): [string, string] {
  const at = source.search(/(?<![^\s*_])(?:https?:\/\/|www\.|[\w.+-]+@)[^\s)`]*$/);
  return at < 0 ? [source, ""] : [source.slice(0, at), source.slice(at)];
}

function closed(source: string): string {
  const text = source.replace(/[\s*`]+$/, "");
  const line = text.slice(text.lastIndexOf("\n") + 1);
  return line.startsWith("```")
    ? text
    : text + ["`", "**"].filter((mark) => line.split(mark).length % 2 === 0).join("");
}

function childrenOf(tokens: Token[]): Child[] {
  return (tokens as MarkedToken[]).flatMap((token, at) =>
    // The stars of "2*3*4" are no emphasis, and dropping them would change a number.
    token.type === "em" && /\d$/.test(tokens[at - 1]?.raw ?? "") ? token.raw : nodesOf(token),
  );
}

function nodesOf(token: MarkedToken): Child | Child[] {
  switch (token.type) {
    case "space":
    case "def":
      return [];
    case "br":
    case "hr":
      return element(token.type);
    case "paragraph":
      return element("p", {}, ...childrenOf(token.tokens));
    case "heading":
      return element("p", {}, element("strong", {}, ...childrenOf(token.tokens)));
    case "del":
      // One tilde means "about".
      return token.raw.startsWith("~~") ? element("del", {}, ...childrenOf(token.tokens)) : token.raw;
    case "strong":
    case "em":
    case "blockquote":
      return element(token.type, {}, ...childrenOf(token.tokens));
    case "codespan":
      return element("code", {}, token.text);
    case "code":
      return element("pre", { dir: "ltr" }, element("code", {}, token.text));
    case "list":
      return listOf(token);
    case "table":
      return element("table", {}, rowOf(token.header, "th"), ...token.rows.map((cells) => rowOf(cells, "td")));
    case "link":
      return linkTo(token.href, childrenOf(token.tokens));
    // Showing a picture would tell its host about the visitor, and whatever the model put in its address.
    case "image":
      return linkTo(token.href, [token.text || token.href]);
    case "escape":
      return token.text;
    case "text":
      return token.tokens
        ? childrenOf(token.tokens)
        : token.raw.replace(/&(#?\w+);/g, (all, name) => (Object.hasOwn(ENTITIES, name) ? `${ENTITIES[name]}` : all));
    default:
      return token.raw;
  }
}

function listOf({ ordered, start, items, raw }: Tokens.List): Child {
  // "42." is an answer, not an empty list.
  if (items.every(({ text }) => text === "")) return raw;
  const rows = items.map(({ tokens }) => element("li", {}, ...childrenOf(tokens)));
  return ordered ? element("ol", { start: `${start}` }, ...rows) : element("ul", {}, ...rows);
}

function rowOf(cells: Tokens.TableCell[], tag: "th" | "td"): HTMLElement {
  return element("tr", {}, ...cells.map(({ tokens }) => element(tag, {}, ...childrenOf(tokens))));
}

/** It opens in another tab, so that a call goes on. Its title shows where it leads. */
function linkTo(href: string, children: Child[]): Child | Child[] {
  if (!SAFE_LINK.test(href)) return children;
  return element("a", { href, title: href, target: "_blank", rel: "noopener noreferrer nofollow" }, ...children);
}
