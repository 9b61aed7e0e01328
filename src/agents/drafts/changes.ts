import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { isJsonObject, type Json, jsonSchema } from "../../lib/json.ts";
import { joinPath } from "../../lib/path.ts";

/** `from` is absent for a value that was added, and `to` for one that was removed. */
export const changeSchema = z.object({
  path: z.string(),
  from: jsonSchema.optional(),
  to: jsonSchema.optional(),
  /** The name of the item at each index of `path`, or "" for one that has none. */
  names: z.array(z.string()).optional(),
});
export type Change = z.infer<typeof changeSchema>;

function textAt(item: Json | undefined, fields: string[]): string | undefined {
  const found = isJsonObject(item) ? fields.map((field) => item[field]).find(Boolean) : undefined;
  return typeof found === "string" ? found : undefined;
}

const nameOf = (item: Json | undefined): string => textAt(item, ["name", "key"]) ?? "";

/** For each item of `to`, where it was in `from`: by its key or name, so that an insertion changes no other. */
function formerPlaces(from: Json[], to: Json[]): (number | undefined)[] {
  const free = new Set(from.keys());
  const take = (at: number | undefined): number | undefined => (at !== undefined && free.delete(at) ? at : undefined);
  const matchBy = (field: string, found: (number | undefined)[] = []): (number | undefined)[] => {
    const places = new Map(from.map((item, at) => [textAt(item, [field]), at]));
    places.delete(undefined);
    return to.map((item, at) => found[at] ?? take(places.get(textAt(item, [field]))));
  };
  return matchBy("name", matchBy("key")).map((was, at) => was ?? take(at));
}

export function changesBetween(
  from: Json | undefined,
  to: Json | undefined,
  path: PropertyKey[] = [],
  names: string[] = [],
): Change[] {
  if (isDeepStrictEqual(from, to)) return [];
  if (Array.isArray(from) && Array.isArray(to)) {
    const places = formerPlaces(from, to);
    const ofItem = (before: Json | undefined, after: Json | undefined, at: number): Change[] =>
      changesBetween(before, after, [...path, at], [...names, nameOf(after ?? before)]);
    const kept = places.filter((was) => was !== undefined);
    const stays = new Set(kept);
    const isReordered = kept.some((was, at) => was < (kept[at - 1] ?? 0));
    return [
      ...to.flatMap((item, at) => ofItem(from[places[at] ?? -1], item, at)),
      ...from.flatMap((item, at) => (stays.has(at) ? [] : ofItem(item, undefined, at))),
      ...(isReordered ? [{ path: joinPath(path), from: from.map(nameOf), to: to.map(nameOf), names }] : []),
    ];
  }
  if (!isJsonObject(from) || !isJsonObject(to)) return [{ path: joinPath(path), from, to, names }];
  const [before, after] = [new Map(Object.entries(from)), new Map(Object.entries(to))];
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((name) =>
    changesBetween(before.get(name), after.get(name), [...path, name], names),
  );
}

export const withoutNames = ({ names, ...change }: Change): Change => change;
