import { sql } from "kysely";
import * as z from "zod";
import {
  type Analysis,
  analysisSchema,
  checkSchema,
  type StoredCheck,
  shownCheck,
} from "../../definitions/analysis.ts";
import { type Caller, type Channel, channelSchema } from "../../definitions/caller.ts";
import { costOf, costSchema } from "../../definitions/cost/cost.ts";
import { PRIVACY_LEVELS } from "../../definitions/privacy/privacy.ts";
import {
  type CallRecord,
  type ConversationState,
  type Entry,
  type Snapshot,
  transcriptLineSchema,
  usageSchema,
} from "../../definitions/record.ts";
import { type ToolCall, toolCallSchema } from "../../definitions/tool-call.ts";
import { jsonObjectSchema } from "../../lib/json.ts";
import { isDraftVersion, storeFetched } from "../agent-versions.ts";
import { isClaimed, sessionClaim } from "../cluster/claims.ts";
import { kysely, selectWhere, updateWhere } from "../database/kysely.ts";
import { selectById } from "../database/prepared.ts";
import type { JournalStep } from "../journal.ts";
import { findRow, updateRows } from "../rows.ts";
import type { Database, Tables } from "../schema/tables.ts";
import type { Store } from "../store.ts";
import { matchingSeries } from "./call-series.ts";
import { deleteUnusedFetched } from "./session-removal.ts";

export type SessionRow = Tables["sessions"];

export const SESSION_STATUSES = ["active", "ended"] as const;

export const listedSessionSchema = z.object({
  id: z.string(),
  assistant_id: z.string(),
  assistant_version_id: z.string(),
  /** It ran the draft as it then stood, and no published version. */
  draft: z.literal(true).optional(),
  /** Absent where everything is kept. */
  privacy: z.enum(PRIVACY_LEVELS).optional(),
  channel: channelSchema,
  caller: z.object({ number: z.string().optional(), identifier: z.string().optional() }),
  status: z.enum(SESSION_STATUSES),
  end_reason: z.string().nullable(),
  created_at: z.iso.datetime(),
  ended_at: z.iso.datetime().nullable(),
});
export type ListedSession = z.infer<typeof listedSessionSchema>;

export const sessionRecordSchema = listedSessionSchema.extend({
  variables: jsonObjectSchema,
  /** Where it stands, or ended: `agent` after a handoff, `context` and `step` in an agent that has steps. */
  position: z.object({ agent: z.string(), context: z.string(), step: z.string() }).partial().optional(),
  usage: usageSchema,
  cost: costSchema,
  /** The answer to the agent's post-prompt, or else the analysis's summary, once it has come. */
  summary: z.string().nullable(),
  /** Null until it has ended, and if its agent has none. */
  analysis: analysisSchema.nullable(),
  /** Null until it has ended. */
  checks: z.array(checkSchema).nullable(),
  transcript: z.array(transcriptLineSchema),
  tool_calls: z.array(toolCallSchema),
});
export type SessionRecord = z.infer<typeof sessionRecordSchema>;

const selectSession = selectById((database, id) => selectWhere(database, "sessions", { id }).selectAll());
const selectState = selectById((database, id) =>
  selectWhere(database, "session_states", { session_id: id }).selectAll(),
);
const selectEntries = selectById((database, id) => historyRows(database, "entries", id));
const selectCalls = selectById((database, id) => historyRows(database, "tool_calls", id));

export async function findSession({ database }: Store, id: string): Promise<SessionRow | undefined> {
  return (await selectSession(database, id))[0];
}

export function callerOf({ id, channel, caller_number: number, caller_identifier: identifier }: SessionRow): Caller {
  return { ...(number && { number }), ...(identifier && { identifier }), channel, session_id: id };
}

export function analysisOf({ analysis }: Pick<SessionRow, "analysis">): Analysis | null {
  return JSON.parse(analysis ?? "null");
}

const PUBLIC_CALL_FIELDS = toolCallSchema.keyof().options;

/** A stored call as the API shows it, without the engine's bookkeeping. */
export function publicCall(body: string): ToolCall {
  return withoutBookkeeping(JSON.parse(body));
}

function withoutBookkeeping(call: CallRecord): ToolCall {
  return Object.fromEntries(PUBLIC_CALL_FIELDS.map((name) => [name, call[name]])) as ToolCall;
}

export function listedSession(row: SessionRow): ListedSession {
  return {
    id: row.id,
    assistant_id: row.assistant_id,
    assistant_version_id: row.version_id,
    ...(isDraftVersion(row.version_id) && { draft: true }),
    ...(row.privacy && { privacy: row.privacy }),
    channel: row.channel,
    caller: { number: row.caller_number ?? undefined, identifier: row.caller_identifier ?? undefined },
    status: row.status,
    end_reason: row.end_reason,
    created_at: row.created_at,
    ended_at: row.ended_at,
  };
}

export async function findCall({ database }: Store, id: string, seq: number): Promise<ToolCall> {
  const { body } = await historyRows(database, "tool_calls", id).where("seq", "=", seq).executeTakeFirstOrThrow();
  return publicCall(body);
}

export async function hasRunningCall(database: Database, id: string): Promise<boolean> {
  const calls = selectWhere(database, "tool_calls", { session_id: id }).select("seq");
  return (await calls.where("status", "=", "running").executeTakeFirst()) !== undefined;
}

function historyRows(database: Database, table: "entries" | "tool_calls", id: string) {
  return selectWhere(database, table, { session_id: id }).select(["body", "sealed"]).orderBy("seq");
}

/** Every entry and call, with sensitive values masked. */
export async function readLog(database: Database, id: string): Promise<Omit<Snapshot, "state">> {
  const read = async <T>(select: typeof selectEntries): Promise<T[]> =>
    (await select(database, id)).map(({ body }) => JSON.parse(body));
  return { entries: await read<Entry>(selectEntries), calls: await read<CallRecord>(selectCalls) };
}

async function stateRow(database: Database, id: string): Promise<Tables["session_states"]> {
  const [row] = await selectState(database, id);
  if (!row) throw new Error(`The session ${id} has no stored state.`);
  return row;
}

/** With sensitive values masked. */
export async function readState(database: Database, id: string): Promise<ConversationState> {
  return JSON.parse((await stateRow(database, id)).body);
}

/** The whole record, with sensitive values masked. */
export async function readRecord({ database }: Pick<Store, "database">, session: SessionRow): Promise<SessionRecord> {
  const { body, later_cost } = await stateRow(database, session.id);
  const state: ConversationState = JSON.parse(body);
  const { variables, usage, agent_name: agent, flow } = state;
  const { entries, calls } = await readLog(database, session.id);
  const lines = entries.filter(({ text }) => text !== "");
  const checks: StoredCheck[] | null = JSON.parse(session.checks ?? "null");
  return {
    ...listedSession(session),
    variables,
    ...((agent || flow) && { position: { agent, context: flow?.context, step: flow?.step } }),
    usage,
    cost: costOf(state, later_cost),
    summary: session.summary ?? null,
    analysis: analysisOf(session),
    checks: checks?.map((check) => shownCheck(check, lines)) ?? null,
    transcript: lines.map(({ seq, ...line }) => line),
    tool_calls: calls.map(withoutBookkeeping),
  };
}

/** The state, and the part of the history that the model still sees. */
export async function readSnapshot({ database, keyring }: Store, id: string): Promise<Snapshot> {
  const decode = <T>({ body, sealed }: { body: string; sealed: string | null }): T =>
    JSON.parse(sealed ? keyring.open(sealed) : body);
  const state = decode<ConversationState>(await stateRow(database, id));
  const entries = await historyRows(database, "entries", id).where("seq", ">=", state.window_start).execute();
  const calls = await historyRows(database, "tool_calls", id).where("entry", ">=", state.window_start).execute();
  return { state, entries: entries.map(decode<Entry>), calls: calls.map(decode<CallRecord>) };
}

/** Marks the session ended, and drops what was kept only so that it could resume. */
export function closeSession(id: string, reason: string): JournalStep {
  return async (transaction) => {
    const ending = { status: "ended", end_reason: reason, ended_at: new Date().toISOString() } as const;
    await updateRows(transaction, "sessions", { id, status: "active" }, ending);
    await forgetOwnSecrets(id)(transaction);
    for (const table of ["entries", "tool_calls"] as const) {
      await updateWhere(transaction, table, { session_id: id })
        .set({ sealed: null })
        .where("sealed", "is not", null)
        .execute();
    }
  };
}

/** For a session that has ended. They stay while a call runs, since its report would need them after a crash. */
export function forgetOwnSecrets(id: string): JournalStep {
  return async (transaction) =>
    (await hasRunningCall(transaction, id)) || updateRows(transaction, "sessions", { id }, { sealed: null });
}

/** Replaces the secrets that came with the session's documents. */
export function storeOwnSecrets(id: string, sealed: string): JournalStep {
  return (transaction) => updateRows(transaction, "sessions", { id, status: "active" }, { sealed });
}

/** From now on the session resumes with this definition. */
export function storeNextAgent(id: string, hash: string, definition: string): JournalStep {
  return async (transaction) => {
    const before = await findRow(transaction, "sessions", { id });
    await storeFetched(transaction, hash, definition);
    await updateRows(transaction, "sessions", { id }, { fetched_hash: hash });
    if (before?.fetched_hash) await deleteUnusedFetched(transaction, [before.fetched_hash]);
  };
}

/** `summary` must have its sensitive values masked. */
export function storeSummary(id: string, summary: string): JournalStep {
  return (transaction) => updateRows(transaction, "sessions", { id }, { summary });
}

/** The unclaimed sessions that have a call running, or are active on a channel that cannot resume. */
export function findUnsettled({ database }: Store, liveChannels: readonly Channel[]): Promise<SessionRow[]> {
  const running = kysely(database)
    .selectFrom("tool_calls")
    .select("session_id")
    .where("series", "in", matchingSeries(database, { status: ["running"] }));
  const onLine = selectWhere(database, "sessions", { status: "active" })
    .select("id as session_id")
    .where("channel", "in", liveChannels);
  return kysely(database)
    .selectFrom("sessions")
    .selectAll()
    .where("id", "in", running.union(onLine))
    .where(sql<boolean>`not ${isClaimed(sql`${sessionClaim("")} || sessions.id`)}`)
    .execute();
}
