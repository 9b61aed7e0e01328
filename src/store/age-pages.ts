import { type RawBuilder, type SqlBool, sql } from "kysely";

/** Part of a list that runs from the newest row to the oldest. `after` is the last row of the part before. */
export interface AgePage {
  limit: number;
  after?: { created_at: string; id: string };
}

export function isOnPage({ after }: AgePage): RawBuilder<SqlBool> {
  return after ? sql`(created_at, id) < (${after.created_at}, ${after.id})` : sql`true`;
}

export const NEWEST_FIRST = sql`created_at desc, id desc`;
