import * as z from "zod";
import type { ConversationState, Incident } from "../../definitions/record.ts";
import { kysely } from "../database/kysely.ts";
import { concernsOf } from "../outcomes/call-figures.ts";
import { readFacts } from "../outcomes/session-facts.ts";
import type { Database } from "../schema/tables.ts";
import { TIMED_OUT_WRITE } from "./call-series.ts";
import { type ListedSession, listedSessionSchema } from "./session-records.ts";

export const reviewedSessionSchema = listedSessionSchema.extend({
  concerns: z.array(z.string()).optional(),
  /** Absent if no tool call went wrong. `unknown` counts the writes that got no answer, and `failed` the rest. */
  tool_failures: z.object({ failed: z.int(), unknown: z.int() }).optional(),
});
export type ReviewedSession = z.infer<typeof reviewedSessionSchema>;
type ToolFailures = NonNullable<ReviewedSession["tool_failures"]>;

const FAILED_STATUSES = ["failed", "timed_out", "invalid", "not_found", "unknown"];
/** The checks that are certain before a conversation has ended. */
const SERVICE_FAILURES: readonly Incident["name"][] = ["model_failed", "speech_failed"];

/** Adds what went wrong to a page of sessions. It reads only their own rows, by key. */
export async function withTroubles(database: Database, sessions: ListedSession[]): Promise<ReviewedSession[]> {
  if (sessions.length === 0) return [];
  const ids = sessions.map(({ id }) => id);
  const facts = await readFacts(database, ids);
  const failures = await toolFailuresOf(database, ids);
  const liveIds = sessions.filter(({ status }) => status === "active").map(({ id }) => id);
  const live = await concernsSoFar(database, liveIds);
  return sessions.map((session) => ({
    ...session,
    concerns: live.get(session.id) ?? concernsOf(facts(session.id)),
    tool_failures: failures.get(session.id),
  }));
}

async function toolFailuresOf(database: Database, ids: string[]): Promise<Map<string, ToolFailures>> {
  const rows = await kysely(database)
    .selectFrom("tool_calls")
    .select(({ fn, selectFrom }) => [
      "session_id",
      selectFrom("call_series")
        .whereRef("call_series.id", "=", "tool_calls.series")
        .select("call_series.status")
        .as("outcome"),
      fn.countAll().as("count"),
    ])
    .where("session_id", "in", ids)
    .where("tool_calls.status", "in", FAILED_STATUSES)
    .groupBy(["session_id", "series"])
    .execute();
  const found = new Map<string, ToolFailures>();
  for (const { session_id, outcome, count } of rows) {
    const own = found.get(session_id) ?? { failed: 0, unknown: 0 };
    own[outcome === "unknown" || outcome === TIMED_OUT_WRITE ? "unknown" : "failed"] += Number(count);
    found.set(session_id, own);
  }
  return found;
}

async function concernsSoFar(database: Database, ids: string[]): Promise<Map<string, string[]>> {
  const found = new Map<string, string[]>();
  if (ids.length === 0) return found;
  const rows = await kysely(database)
    .selectFrom("session_states")
    .select(["session_id", "body"])
    .where("session_id", "in", ids)
    // A state can be large, and few have any.
    .where("body", "like", '%"incidents":%')
    .execute();
  for (const { session_id, body } of rows) {
    const { incidents = [] }: ConversationState = JSON.parse(body);
    const names = SERVICE_FAILURES.filter((name) => incidents.some((incident) => incident.name === name));
    if (names.length > 0)
      found.set(
        session_id,
        names.map((name) => `check:${name}`),
      );
  }
  return found;
}
