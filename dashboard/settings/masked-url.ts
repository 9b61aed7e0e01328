// A secret in a webhook's URL is stored apart, and the API gives a reference in its place.

const MASK = "••••";
const REFERENCE = /\{\{secret\.[^}]*\}\}/g;

export const masked = (url: string): string => url.replace(REFERENCE, MASK);

/** The parameter's name, if `text` ends in one. */
const lastName = (text = ""): string | undefined => text.split(/[?&/]/).at(-1);

/** `typed` is `masked(url)` after an edit. A mask that has lost a dot goes whole, since a secret cannot be shortened. */
export function unmasked(typed: string, url: string): string {
  const references = url.match(REFERENCE) ?? [];
  const names = url.split(REFERENCE).map(lastName);
  const parts = typed.split(MASK).map((part) => part.replaceAll("•", ""));
  const isEachKept = parts.length === names.length;
  const referenceAfter = (part: string, index: number): string =>
    references[isEachKept ? index : names.indexOf(lastName(part))] ?? "";
  return parts.map((part, index) => (index < parts.length - 1 ? part + referenceAfter(part, index) : part)).join("");
}
