// Rewrites two forms that are slow on Node.js 20 into ones that mean the same. Libraries use them as much as the source does.
import { parse } from "acorn";
import { simple as walk } from "acorn-walk";

const escaped = (text) =>
  text.replace(/\\?[^\0-\x7f]|\\./gs, (part) =>
    /^[\0-\x7f]+$/.test(part) ? part : `\\u${part.at(-1).charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

export function tuned(code) {
  const edits = [];
  walk(parse(code, { ecmaVersion: "latest", sourceType: "module" }), {
    // V8 gives each `{ ...a, b }` a hidden class of its own, which slows all code that reads it, and outlives the object.
    // It shares them if the spread does not come first.
    ObjectExpression({ start, properties }) {
      const setsPrototype = properties.some(({ key }) => (key?.name ?? key?.value) === "__proto__");
      if (properties.length > 1 && properties[0].type === "SpreadElement" && !setsPrototype)
        edits.push({ start: start + 1, end: start + 1, text: "__proto__:Object.prototype," });
    },
    // V8 keeps each file's text, at two bytes a character if any needs two. esbuild escapes strings, but not patterns.
    Literal({ start, end, regex, raw }) {
      if (regex) edits.push({ start, end, text: escaped(raw) });
    },
  });
  edits.sort((a, b) => a.start - b.start);
  const parts = edits.map(({ start, text }, index) => code.slice(edits[index - 1]?.end, start) + text);
  return parts.join("") + code.slice(edits.at(-1)?.end);
}
