import { hash, randomBytes, randomUUID } from "node:crypto";
import type { Store } from "../store/store.ts";

const digestOf = (key: string): string => hash("sha256", key);

/** Only digests are kept and compared, so neither the store nor the time of a look-up gives a key away. */
export class ApiKeys {
  readonly #store: Store;
  readonly #digests = new Set<string>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** Returns a new key if neither the settings nor the store has one. It cannot be shown again. */
  async load(configured: string | undefined): Promise<string | undefined> {
    const { database } = this.#store;
    for (const row of await database.selectFrom("api_keys").select("hash").execute()) this.#digests.add(row.hash);
    if (configured) this.#digests.add(digestOf(configured));
    if (this.#digests.size > 0) return undefined;

    const key = `cw_${randomBytes(24).toString("base64url")}`;
    await database
      .insertInto("api_keys")
      .values({
        id: randomUUID(),
        name: "First key",
        hash: digestOf(key),
        hint: key.slice(-4),
        scope: "admin",
        created_at: new Date().toISOString(),
      })
      .execute();
    this.#digests.add(digestOf(key));
    return key;
  }

  accepts(key: string): boolean {
    return this.#digests.has(digestOf(key));
  }
}
