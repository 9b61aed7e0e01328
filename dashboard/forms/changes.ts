import type { Values } from "../api/types.ts";

/** The body of a PATCH: each field that differs, and null for one that has gone. */
export function changesBetween(before: Values, after: Values): Values {
  const changed = Object.keys({ ...before, ...after }).filter(
    (name) => JSON.stringify(before[name]) !== JSON.stringify(after[name]),
  );
  return Object.fromEntries(changed.map((name) => [name, after[name] ?? null]));
}
