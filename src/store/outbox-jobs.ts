import { sql } from "kysely";
import * as z from "zod";
import { isClaimed } from "./cluster/claims.ts";
import { kysely, selectWhere } from "./database/kysely.ts";
import { newestFirst, type PageRequest } from "./rows.ts";
import type { Database, Tables } from "./schema/tables.ts";

export type JobRow = Tables["outbox"];

export const JOB_STATUSES = ["pending", "delivered", "failed"] as const;

const JOBS_READ = 20;

export const jobAttemptSchema = z.object({
  at: z.iso.datetime(),
  duration_ms: z.number(),
  response_status: z.int().optional(),
  error: z.string().optional(),
});
export type JobAttempt = z.infer<typeof jobAttemptSchema>;

export const jobClaim = (id: string): string => `job:${id}`;

/** A receiver's pending jobs that no node has claimed, the soonest first. `among` narrows them to some ids. */
export function nextJobs(
  database: Database,
  receiver: string,
  limit: number,
  among?: readonly string[],
): Promise<{ id: string; due_at: string }[]> {
  return selectWhere(database, "outbox", { receiver })
    .select(["id", "due_at"])
    .where("due_at", "is not", null)
    .where(sql<boolean>`not ${isClaimed(sql`${jobClaim("")} || outbox.id`)}`)
    .$if(among !== undefined, (query) => query.where("id", "in", among ?? []))
    .orderBy("due_at")
    .limit(limit)
    .$narrowType<{ due_at: string }>()
    .execute();
}

export async function waitingReceivers(database: Database): Promise<string[]> {
  const rows = await kysely(database)
    .selectFrom("outbox")
    .select("receiver")
    .distinct()
    .where("due_at", "is not", null)
    .execute();
  return rows.map(({ receiver }) => receiver);
}

export async function backlog(database: Database): Promise<{ jobs: number; firstDueAt: string | null }> {
  const { jobs, firstDueAt } = await kysely(database)
    .selectFrom("outbox")
    .select(({ fn }) => [fn.countAll().as("jobs"), fn.min("due_at").as("firstDueAt")])
    .where("due_at", "is not", null)
    .executeTakeFirstOrThrow();
  return { jobs: Number(jobs), firstDueAt };
}

export function listJobs(
  database: Database,
  filter: { receiver: string; status?: readonly JobRow["status"][]; session_id?: string; isTried?: boolean },
  page: PageRequest,
): Promise<JobRow[]> {
  const { receiver, status = JOB_STATUSES, session_id, isTried = false } = filter;
  const jobs = kysely(database)
    .selectFrom("outbox")
    .selectAll()
    .$if(isTried, (query) => query.where("attempts", ">", 0));
  // A session has few jobs and a receiver has many, so the expression keeps this search off the receiver's index.
  const matching = session_id
    ? jobs.where("session_id", "=", session_id).where(sql`receiver || ''`, "=", receiver)
    : jobs.where("receiver", "=", receiver);
  return newestFirst(matching.where("status", "in", status), page);
}

/** The attempts of a receiver's latest jobs, the newest first. */
export async function latestAttempts(database: Database, receiver: string): Promise<JobAttempt[]> {
  const attempts: JobAttempt[] = [];
  // One status at a time, which the index has in order. Behind a receiver that hangs, the newest jobs have not been tried.
  for (const status of JOB_STATUSES) {
    const jobs = await listJobs(database, { receiver, status: [status], isTried: true }, { limit: JOBS_READ });
    attempts.push(...jobs.flatMap(({ log }) => JSON.parse(log)));
  }
  return attempts.sort((a, b) => Date.parse(b.at) - Date.parse(a.at));
}

/** Of attempts that come newest first, those since the last success. */
export function failuresAmong(attempts: JobAttempt[]): JobAttempt[] {
  const success = attempts.findIndex(({ error }) => error === undefined);
  return success < 0 ? attempts : attempts.slice(0, success);
}

/** Deletes up to `limit` of a receiver's jobs, and resolves to their number. */
export async function deleteJobsOf(database: Database, receiver: string, limit: number): Promise<number> {
  const some = selectWhere(database, "outbox", { receiver }).select("id").limit(limit);
  const { numDeletedRows } = await kysely(database)
    .deleteFrom("outbox")
    .where("id", "in", some)
    .executeTakeFirstOrThrow();
  return Number(numDeletedRows);
}
