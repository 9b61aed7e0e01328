import { setTimeout as sleep } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import { type Dialect, SqliteDialect, sql } from "kysely";
import { LRUCache } from "lru-cache";
import { GatewayError } from "../definitions/errors.ts";
import { isPostgres } from "./locks.ts";
import type { Database } from "./tables.ts";

const BUSY_MS = 5000;
const CHECKPOINT_ATTEMPTS = 20;
const CHECKPOINT_PAUSE_MS = 100;

export function sqliteDialect(file: string): Dialect {
  const database = new Sqlite(file, { timeout: BUSY_MS });
  database.pragma("journal_mode = WAL");
  // A commit survives a crash of the process at once, and a power cut from the next checkpoint on.
  database.pragma("synchronous = NORMAL");
  // FAST would leave the pages of long rows readable after they are masked or erased.
  database.pragma("secure_delete = ON");
  // Kysely prepares every query anew, which would cost more than running it.
  const statements = new LRUCache<string, Sqlite.Statement>({ max: 500, memoMethod: (text) => database.prepare(text) });
  // On a full disk SQLite rolls back by itself, and the error of a second rollback would hide the cause.
  const prepare = (text: string): Sqlite.Statement =>
    statements.memo(text === "rollback" && !database.inTransaction ? "select 1" : text);
  return new SqliteDialect({ database: { prepare, close: () => database.close() } });
}

const owed = new WeakSet<Database>();

/** The last attempt to discard the log failed. */
export function isLogOwed(database: Database): boolean {
  return owed.has(database);
}

/** Empties SQLite's write-ahead log, which holds earlier versions of deleted rows. */
export async function discardLog(database: Database): Promise<void> {
  if (isPostgres(database)) return;
  owed.add(database);
  for (let attempt = 0; attempt < CHECKPOINT_ATTEMPTS; attempt++) {
    const isDone = await database.connection().execute(async (connection) => {
      // Waiting inside SQLite would stall every call.
      await sql`pragma busy_timeout = 0`.execute(connection);
      const checkpoint = sql<{ busy: number }>`pragma wal_checkpoint(TRUNCATE)`.execute(connection);
      const { rows } = await checkpoint.finally(() =>
        sql`pragma busy_timeout = ${sql.lit(BUSY_MS)}`.execute(connection),
      );
      return rows[0]?.busy === 0;
    });
    if (isDone) return void owed.delete(database);
    await sleep(CHECKPOINT_PAUSE_MS);
  }
  throw new GatewayError("store_unavailable", {
    problem: "The records are deleted, but another program is reading the database, so its log still holds copies.",
    fix: "The gateway empties the log within a minute of that program's end.",
  });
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
