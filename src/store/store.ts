import { join } from "node:path";
import { Kysely, Migrator } from "kysely";
import { GatewayError, messageOf } from "../definitions/errors.ts";
import { type Keyring, openKeyring } from "./keyring.ts";
import { migrations } from "./migrations/index.ts";
import { sqliteDialect } from "./sqlite.ts";
import type { Database, Tables } from "./tables.ts";

export interface StoreOptions {
  /** Undefined keeps everything in memory. */
  dataDir: string | undefined;
  secretKey: string;
  previousSecretKeys: readonly string[];
}

export interface Store {
  database: Database;
  keyring: Keyring;
}

export async function openStore({ dataDir, secretKey, previousSecretKeys }: StoreOptions): Promise<Store> {
  let database: Database | undefined;
  try {
    database = new Kysely<Tables>({
      dialect: sqliteDialect(dataDir === undefined ? ":memory:" : join(dataDir, "callwright.db")),
    });
    const { error } = await new Migrator({
      db: database,
      provider: { getMigrations: async () => migrations },
    }).migrateToLatest();
    if (error) throw error;
    return { database, keyring: await openKeyring(database, secretKey, previousSecretKeys) };
  } catch (cause) {
    await database?.destroy();
    if (cause instanceof GatewayError) throw cause;
    throw new GatewayError("store_unavailable", {
      problem: `The database could not be opened: ${messageOf(cause)}.`,
      fix: "Check that CALLWRIGHT_DATA_DIR is writable, and was not written by a newer Callwright.",
      cause,
    });
  }
}
