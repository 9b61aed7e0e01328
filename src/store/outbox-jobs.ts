import { z } from "zod";
import type { Database, Tables } from "./tables.ts";

export type JobRow = Tables["outbox"];

export const jobAttemptSchema = z.object({
  at: z.iso.datetime(),
  duration_ms: z.number(),
  response_status: z.int().optional(),
  error: z.string().optional(),
});
export type JobAttempt = z.infer<typeof jobAttemptSchema>;

export function insertJob(database: Database, row: JobRow): Promise<unknown> {
  return database
    .insertInto("outbox")
    .values(row)
    .onConflict((conflict) => conflict.column("id").doNothing())
    .execute();
}

export function updateJob(database: Database, id: string, change: Partial<JobRow>): Promise<unknown> {
  return database.updateTable("outbox").set(change).where("id", "=", id).execute();
}

export function findJob(database: Database, id: string): Promise<JobRow | undefined> {
  return database.selectFrom("outbox").selectAll().where("id", "=", id).executeTakeFirst();
}

/** A receiver's pending jobs, the soonest first. `among` narrows them to some ids. */
export function nextJobs(
  database: Database,
  receiver: string,
  limit: number,
  among?: readonly string[],
): Promise<{ id: string; due_at: string }[]> {
  return database
    .selectFrom("outbox")
    .select(["id", "due_at"])
    .where("receiver", "=", receiver)
    .where("due_at", "is not", null)
    .$if(among !== undefined, (query) => query.where("id", "in", among ?? []))
    .orderBy("due_at")
    .limit(limit)
    .$narrowType<{ due_at: string }>()
    .execute();
}

export async function waitingReceivers(database: Database): Promise<string[]> {
  const rows = await database
    .selectFrom("outbox")
    .select("receiver")
    .distinct()
    .where("due_at", "is not", null)
    .execute();
  return rows.map(({ receiver }) => receiver);
}
