import { type Kysely, type SqlBool, sql } from "kysely";
import type { Channel } from "../definitions/caller.ts";
import { isClaimed, sessionClaim } from "./cluster/claims.ts";
import { kysely } from "./database/kysely.ts";
import { upsert } from "./database/upsert.ts";
import { deleteRows, findRow } from "./rows.ts";
import type { Database, Tables } from "./schema/tables.ts";

// These look across workspaces, so they take the host's handle.

type Owned = { workspace_id: string };
type OwnedTables = { [Name in keyof Tables]: Tables[Name] & Owned };

export function acrossWorkspaces(database: Database): Kysely<OwnedTables> {
  return kysely(database) as unknown as Kysely<OwnedTables>;
}

function anyTable(database: Database): Kysely<Record<string, Owned & Record<string, unknown>>> {
  return kysely(database) as unknown as Kysely<Record<string, Owned & Record<string, unknown>>>;
}

/** Reads the table's index by workspace, or else all its rows. */
export async function workspacesWith(database: Database, table: keyof Tables): Promise<string[]> {
  const rows = await anyTable(database).selectFrom(table).select("workspace_id").distinct().execute();
  return rows.map(({ workspace_id }) => workspace_id);
}

export function readAllKeys(database: Database): Promise<OwnedTables["api_keys"][]> {
  return acrossWorkspaces(database).selectFrom("api_keys").selectAll().orderBy("created_at").orderBy("id").execute();
}

/** A row that a request without a key names, by a value that is unique over all workspaces. */
export type PublicReference =
  { table: "sessions" | "numbers" | "connections" | "assistants"; id: string } | { table: "assistants"; slug: string };

export async function workspaceOf(
  database: Database,
  { table, ...match }: PublicReference,
): Promise<string | undefined> {
  const rows = anyTable(database).selectFrom(table).select("workspace_id");
  const found = "id" in match ? rows.where("id", "=", match.id) : rows.where("slug", "=", match.slug);
  return (await found.executeTakeFirst())?.workspace_id;
}

/** Those that have deliveries to make, or an unclaimed session with a call running or a line that cannot resume. */
export async function workspacesToRecover(database: Database, liveChannels: readonly Channel[]): Promise<string[]> {
  const all = acrossWorkspaces(database);
  const isUnclaimed = (id: string) => sql<SqlBool>`not ${isClaimed(sql`${sessionClaim("")} || ${sql.ref(id)}`)}`;
  const running = all
    .selectFrom("call_series")
    .select("workspace_id")
    .where("status", "=", "running")
    .where(({ exists, selectFrom }) =>
      exists(
        selectFrom("tool_calls")
          .select("seq")
          .whereRef("tool_calls.workspace_id", "=", "call_series.workspace_id")
          .whereRef("series", "=", "call_series.id")
          .where(isUnclaimed("session_id")),
      ),
    );
  const onLine = all
    .selectFrom("sessions")
    .select("workspace_id")
    .where("status", "=", "active")
    .where("channel", "in", liveChannels)
    .where(isUnclaimed("sessions.id"));
  const owing = all.selectFrom("outbox").select("workspace_id").where("due_at", "is not", null);
  return (await running.union(onLine).union(owing).execute()).map(({ workspace_id }) => workspace_id);
}

// What the doctor has found out about a workspace. The table is shared, so the row's name has the workspace's id.
const rowOf = (workspaceId: string): { name: string } => ({ name: `setup of ${workspaceId}` });

export async function readSetupNotes(database: Database, workspaceId: string): Promise<string | undefined> {
  return (await findRow(database, "settings", rowOf(workspaceId)))?.value;
}

export function writeSetupNotes(database: Database, workspaceId: string, value: string): Promise<unknown> {
  return upsert(database, "settings", [{ ...rowOf(workspaceId), value }], ["name"], ["value"]).execute();
}

export function deleteSetupNotes(database: Database, workspaceId: string): Promise<unknown> {
  return deleteRows(database, "settings", rowOf(workspaceId));
}
