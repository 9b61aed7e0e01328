import { upsert } from "./database/upsert.ts";
import { deleteRows, findRow } from "./rows.ts";
import type { Database } from "./schema/tables.ts";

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
