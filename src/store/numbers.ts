import { selectWhere } from "./database/kysely.ts";
import { upsert } from "./database/upsert.ts";
import type { Database, Tables } from "./schema/tables.ts";

export type NumberRow = Tables["numbers"];
type DoNotCallRow = Tables["do_not_call"];

export function writeNumber(database: Database, row: NumberRow): Promise<unknown> {
  return upsert(database, "numbers", [row], ["id"], ["assistant_id", "settings", "sealed"]).execute();
}

/** Those of `numbers` that are on the do-not-call list. */
export async function listedAmong(database: Database, numbers: string[]): Promise<string[]> {
  const rows = await selectWhere(database, "do_not_call", {}).select("id").where("id", "in", numbers).execute();
  return rows.map(({ id }) => id);
}

export function addDoNotCall(
  database: Database,
  numbers: readonly string[],
  source: DoNotCallRow["source"],
): Promise<unknown> {
  const created_at = new Date().toISOString();
  const rows = numbers.map((id) => ({ id, source, created_at }));
  return upsert(database, "do_not_call", rows).execute();
}
