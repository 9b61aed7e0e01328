import * as z from "zod";
import { keyFromName } from "../tool.ts";

export const MAX_COLUMNS = 100;

/** A field of a row, record or contact, which becomes a text parameter. */
export const columnSchema = z.strictObject({
  /** Its name at the vendor. */
  key: z.string().min(1).max(300),
  /** Describes it to the model. */
  label: z.string().max(1000).optional(),
  /** The parameter's name. By default it follows from `key`. */
  param: z.string().min(1).max(64).optional(),
  required: z.boolean().optional(),
  options: z.array(z.string()).min(1).max(1000).optional(),
  /** A template that fills it in the model's place. */
  value: z.string().max(8000).optional(),
});
export type Column = z.infer<typeof columnSchema>;

/** Gives each column a parameter name of its own. */
export function withParams(columns: readonly Column[]): (Column & { param: string })[] {
  const taken = new Set(columns.flatMap(({ param }) => param ?? []));
  return columns.map((column) => {
    if (column.param !== undefined) return { ...column, param: column.param };
    const hasLetters = /[a-z0-9]/i.test(column.key);
    const stem = hasLetters ? keyFromName(column.key).toLowerCase().slice(0, 60) : "field";
    let param = stem;
    for (let count = 2; taken.has(param); count++) param = `${stem}_${count}`;
    taken.add(param);
    return { ...column, param };
  });
}
