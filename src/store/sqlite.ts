import Sqlite from "better-sqlite3";
import { type Dialect, SqliteDialect } from "kysely";
import { LRUCache } from "lru-cache";
import { GatewayError } from "../definitions/errors.ts";

export function sqliteDialect(file: string): Dialect {
  const database = new Sqlite(file);
  database.pragma("journal_mode = WAL");
  // A commit survives a crash of the process at once, and a power cut from the next checkpoint on.
  database.pragma("synchronous = NORMAL");
  database.pragma("secure_delete = FAST");
  // Kysely prepares every query anew, which would cost more than running it.
  const statements = new LRUCache<string, Sqlite.Statement>({ max: 500, memoMethod: (text) => database.prepare(text) });
  return new SqliteDialect({ database: { prepare: (text) => statements.memo(text), close: () => database.close() } });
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
