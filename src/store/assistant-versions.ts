import { randomUUID } from "node:crypto";
import type { AssistantDefinition } from "../definitions/assistant.ts";
import type { Database } from "./tables.ts";

/** Creates the assistant, or replaces the draft of the one that came from the same `origin`. Returns its id. */
export async function upsertAssistant(
  transaction: Database,
  draft: AssistantDefinition,
  origin: string | undefined,
): Promise<string> {
  const now = new Date().toISOString();
  const content = { name: draft.name, draft: JSON.stringify(draft), updated_at: now };
  const { id } = await transaction
    .insertInto("assistants")
    .values({ id: randomUUID(), origin: origin ?? null, published_version_id: null, created_at: now, ...content })
    .onConflict((conflict) => conflict.column("origin").doUpdateSet(content))
    .returning("id")
    .executeTakeFirstOrThrow();
  return id;
}

/** Makes `definition` the published version, and returns its id. An unchanged definition keeps its version. */
export async function publishVersion(
  transaction: Database,
  assistantId: string,
  definition: AssistantDefinition,
): Promise<string> {
  const text = JSON.stringify(definition);
  const latest = await transaction
    .selectFrom("assistant_versions")
    .selectAll()
    .where("assistant_id", "=", assistantId)
    .orderBy("version", "desc")
    .limit(1)
    .executeTakeFirst();
  if (latest?.definition === text) return latest.id;
  const id = randomUUID();
  const version = {
    id,
    assistant_id: assistantId,
    version: (latest?.version ?? 0) + 1,
    definition: text,
    created_at: new Date().toISOString(),
  };
  await transaction.insertInto("assistant_versions").values(version).execute();
  await transaction.updateTable("assistants").set({ published_version_id: id }).where("id", "=", assistantId).execute();
  return id;
}

/** Null for an assistant that has never been published. */
export async function publishedVersionId(database: Database, assistantId: string): Promise<string | null | undefined> {
  const row = await database
    .selectFrom("assistants")
    .select("published_version_id")
    .where("id", "=", assistantId)
    .executeTakeFirst();
  return row?.published_version_id;
}

export async function readVersion(database: Database, versionId: string): Promise<AssistantDefinition> {
  const row = await database
    .selectFrom("assistant_versions")
    .select("definition")
    .where("id", "=", versionId)
    .executeTakeFirstOrThrow();
  return JSON.parse(row.definition);
}

export async function storeFetched(database: Database, hash: string, definition: string): Promise<void> {
  await database
    .insertInto("fetched_definitions")
    .values({ hash, definition })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function readFetched(database: Database, hash: string): Promise<AssistantDefinition> {
  const row = await database
    .selectFrom("fetched_definitions")
    .select("definition")
    .where("hash", "=", hash)
    .executeTakeFirstOrThrow();
  return JSON.parse(row.definition);
}
