import * as z from "zod";
import { findingSchema } from "../lib/finding.ts";
import { selectWhere, updateWhere } from "./database/kysely.ts";
import type { Database } from "./schema/tables.ts";

/** A line of an import's report that nobody has ticked off. Its path is that in the imported file. */
export const importNoteSchema = findingSchema.extend({
  id: z.string(),
  kind: z.enum(["to_supply", "changed", "carried_over"]),
  /** The name of the item at each index of `path`, or "" for one that has none. */
  names: z.array(z.string()).optional(),
});
export type ImportNote = z.infer<typeof importNoteSchema>;

export async function readImportNotes(database: Database, agentId: string): Promise<ImportNote[]> {
  const row = await selectWhere(database, "assistants", { id: agentId }).select("import_notes").executeTakeFirst();
  return JSON.parse(row?.import_notes ?? "[]");
}

export async function writeImportNotes(database: Database, agentId: string, notes: ImportNote[]): Promise<void> {
  await updateWhere(database, "assistants", { id: agentId })
    .set({ import_notes: notes.length > 0 ? JSON.stringify(notes) : null })
    .execute();
}
