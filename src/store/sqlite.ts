import Sqlite from "better-sqlite3";
import { type Dialect, SqliteDialect, sql } from "kysely";
import { LRUCache } from "lru-cache";
import { GatewayError } from "../definitions/errors.ts";
import type { Database } from "./tables.ts";

export function sqliteDialect(file: string): Dialect {
  const database = new Sqlite(file);
  database.pragma("journal_mode = WAL");
  // A commit survives a crash of the process at once, and a power cut from the next checkpoint on.
  database.pragma("synchronous = NORMAL");
  // FAST would leave the pages of long rows readable after they are masked or erased.
  database.pragma("secure_delete = ON");
  // Kysely prepares every query anew, which would cost more than running it.
  const statements = new LRUCache<string, Sqlite.Statement>({ max: 500, memoMethod: (text) => database.prepare(text) });
  return new SqliteDialect({ database: { prepare: (text) => statements.memo(text), close: () => database.close() } });
}

/** Empties the write-ahead log, which holds earlier versions of deleted rows. */
export async function discardLog(database: Database): Promise<void> {
  await sql`pragma wal_checkpoint(TRUNCATE)`.execute(database);
}

/** Held until it is released or the process dies, however it dies. */
export function lockDirectory(lockFile: string): () => void {
  const lock = new Sqlite(lockFile, { timeout: 2000 });
  try {
    lock.exec("BEGIN EXCLUSIVE");
  } catch (cause) {
    lock.close();
    throw new GatewayError("bad_setting", {
      problem: "Another gateway is serving from this data directory.",
      fix: "Stop it, or give this one its own CALLWRIGHT_DATA_DIR.",
      cause,
    });
  }
  return () => lock.close();
}
