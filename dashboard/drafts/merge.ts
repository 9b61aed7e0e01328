import { isValues, textIn, valuesIn } from "../api/types.ts";
import { childPath } from "../forms/schema.ts";

export interface Merged {
  /** Where both sides changed the same thing, it has mine. */
  value: unknown;
  /** The paths of those, in `value`. */
  conflicts: string[];
}

function isSame(one: unknown, other: unknown): boolean {
  if (typeof one !== "object" || typeof other !== "object" || !one || !other) return (one ?? null) === (other ?? null);
  const names = Object.keys({ ...one, ...other });
  return (
    Array.isArray(one) === Array.isArray(other) && names.every((name) => isSame(Object(one)[name], Object(other)[name]))
  );
}

function identityOf(item: unknown): string {
  const { tool_id, alias, key, name } = valuesIn(item);
  return isValues(item) ? textIn(alias ?? tool_id ?? key ?? name) : JSON.stringify(item);
}

/** An item keeps its identity in `base` when it is renamed in its place, and one with no name is known by its place. */
function identified(list: unknown[], base: unknown[] = list): Map<string, unknown> {
  const [own, former] = [list.map(identityOf), base.map(identityOf)];
  return new Map(
    list.map((item, at) => {
      const [now, was] = [own[at], former[at]];
      if (!now) return [`#${at}`, item];
      const isRenamed =
        was && isValues(item) && list.length === base.length && !former.includes(now) && !own.includes(was);
      return [isRenamed ? was : now, item];
    }),
  );
}

function mergeLists(base: unknown[], mine: unknown[], theirs: unknown[], path: string): Merged | undefined {
  const [before, own, other] = [identified(base), identified(mine, base), identified(theirs, base)];
  const isAmbiguous = before.size + own.size + other.size < base.length + mine.length + theirs.length;
  const hasShifted =
    before.has("#0") &&
    (mine.length < base.length ||
      theirs.length < base.length ||
      (mine.length > base.length && theirs.length > base.length));
  if (isAmbiguous || hasShifted) return undefined;

  const formerOrder = [...before.keys()].filter((id) => own.has(id));
  const haveReordered = [...own.keys()].filter((id) => before.has(id)).some((id, at) => id !== formerOrder[at]);
  const [order, rest] = haveReordered ? [[...own.keys()], [...other.keys()]] : [[...other.keys()], [...own.keys()]];
  for (const [at, id] of rest.entries())
    if (!order.includes(id)) order.splice(order.indexOf(rest[at - 1] ?? "") + 1, 0, id);

  const value: unknown[] = [];
  const conflicts: string[] = [];
  for (const id of order) {
    const item = merge(before.get(id), own.get(id), other.get(id), `${path}[${value.length}]`);
    if (item.value !== undefined) value.push(item.value);
    conflicts.push(...(item.value === undefined ? item.conflicts.map(() => path) : item.conflicts));
  }
  return { value, conflicts };
}

/** Puts together what two people have each made of `base`. */
export function merge(base: unknown, mine: unknown, theirs: unknown, path: string = ""): Merged {
  if (isSame(base, mine)) return { value: theirs, conflicts: [] };
  if (isSame(base, theirs) || isSame(mine, theirs)) return { value: mine, conflicts: [] };
  if (isValues(mine) && isValues(theirs)) {
    const fields = Object.keys({ ...theirs, ...mine }).map(
      (name) => [name, merge(valuesIn(base)[name], mine[name], theirs[name], childPath(path, name))] as const,
    );
    return {
      value: Object.fromEntries(fields.flatMap(([name, { value }]) => (value === undefined ? [] : [[name, value]]))),
      conflicts: fields.flatMap(([, { conflicts }]) => conflicts),
    };
  }
  const list =
    Array.isArray(mine) && Array.isArray(theirs) && mergeLists(Array.isArray(base) ? base : [], mine, theirs, path);
  return list || { value: mine, conflicts: [path] };
}
