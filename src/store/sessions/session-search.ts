import { type SelectQueryBuilder, type SqlBool, sql } from "kysely";
import { CHANNELS, type Channel, identifiesByNumber } from "../../definitions/caller.ts";
import { REDACTED } from "../../lib/redactor.ts";
import { kysely } from "../database/kysely.ts";
import type { Keyring } from "../keyring.ts";
import type { Database, Tables } from "../schema/tables.ts";
import { type CallFilter, type CallKey, type CallPage, callKeys, type TimeRange } from "./call-search.ts";
import { matchingSeries, type SeriesFilter } from "./call-series.ts";
import { firstSessionIdAt } from "./session-id.ts";
import { type ListedSession, listedSession, SESSION_STATUSES, type SessionRow } from "./session-records.ts";

export interface CallerFilter {
  number?: string;
  identifier?: string;
  /** Without it, sessions whose privacy hides their caller are not found. */
  digestOf?(address: string): string;
}

export function callerDigest(keyring: Keyring, address: string): string {
  return keyring.digest("caller", address).slice(0, 32);
}

export function withDigests<Filter extends CallerFilter>(keyring: Keyring, filter: Filter): Filter {
  return { ...filter, digestOf: (address: string) => callerDigest(keyring, address) };
}

export interface SessionFilter extends TimeRange, CallerFilter {
  id?: string;
  assistant_id?: string;
  status?: SessionRow["status"];
  channel?: readonly Channel[];
  tool?: string;
  tool_status?: SeriesFilter["status"];
}

export type FoundSessions = { key: CallKey; item: ListedSession }[];
type SessionIds = SelectQueryBuilder<Tables, "sessions", { id: string }>;
/** `among` stands for the caller. */
type Search = SessionFilter & { among?: string[] | SessionIds };

const MOST_IDS_LISTED = 500;

/** The sessions with this number, however it is punctuated and on whichever channel, or with this identifier. */
function callerSessions(database: Database, { number, identifier, digestOf }: CallerFilter): SessionIds {
  const digits = number?.replace(/\D/g, "");
  const isDialable = number !== undefined && /^\+?[\d\s().-]+$/.test(number);
  const forms = number === undefined ? [] : isDialable ? [number, `+${digits}`, `${digits}`] : [number];
  return kysely(database)
    .selectFrom("sessions")
    .select("id")
    .where((eb) => {
      const is = (part: "number" | "identifier", address: string) => {
        // Every hidden caller is shown alike, and erasing one must not take them all.
        const shown = address === REDACTED ? eb.or([]) : eb(`caller_${part}`, "=", address);
        return digestOf ? shown.or(`${part}_digest`, "=", digestOf(address)) : shown;
      };
      return eb.or([
        ...forms.map((form) => is("number", form)),
        // Bare digits may as well be an account's number, except where the address is always a phone's.
        ...forms.map((form) =>
          form.startsWith("+")
            ? is("identifier", form)
            : eb.and([is("identifier", form), eb("channel", "in", CHANNELS.filter(identifiesByNumber))]),
        ),
        ...(identifier === undefined ? [] : [is("identifier", identifier)]),
      ]);
    });
}

export async function sessionIdsOfCaller(database: Database, caller: CallerFilter): Promise<string[]> {
  return (await callerSessions(database, caller).execute()).map(({ id }) => id);
}

/** The newest first. With `tool` or `tool_status`, a session's time is that of its latest such call. */
export async function searchSessions(
  database: Database,
  filter: SessionFilter,
  page: CallPage,
): Promise<FoundSessions> {
  const find = filter.tool || filter.tool_status ? byCall : byStart;
  if (filter.number === undefined && filter.identifier === undefined) return find(database, filter, page);
  // PostgreSQL takes a caller who is common in other workspaces to be common here, and would read all of this one in
  // the hope of filling a page early. An order that no index has leaves it no such hope.
  const ofCaller = callerSessions(database, filter);
  const ids = (await ofCaller.orderBy(sql`id || ''`).limit(MOST_IDS_LISTED).execute()).map(({ id }) => id);
  if (ids.length === 0) return [];
  return find(database, { ...filter, among: ids.length < MOST_IDS_LISTED ? ids : ofCaller }, page);
}

async function byStart(database: Database, filter: Search, { limit, after }: CallPage): Promise<FoundSessions> {
  const { from, to } = filter;
  const [before] = [after?.session_id, to && firstSessionIdAt(Date.parse(to))].filter(Boolean).sort();
  let query = matchingSessions(database, filter).clearSelect().selectAll();
  if (from) query = query.where("id", ">=", firstSessionIdAt(Date.parse(from)));
  if (before) query = query.where("id", "<", before);
  const rows = await query.orderBy("id", "desc").limit(limit).execute();
  return rows.map(foundSession);
}

export async function sessionsById(database: Database, ids: readonly string[]): Promise<Map<string, SessionRow>> {
  if (ids.length === 0) return new Map();
  const rows = await kysely(database).selectFrom("sessions").selectAll().where("id", "in", ids).execute();
  return new Map(rows.map((row) => [row.id, row]));
}

export function foundSession(row: SessionRow): FoundSessions[number] {
  return { key: { started_at: row.created_at, session_id: row.id, seq: 0 }, item: listedSession(row) };
}

function matchingSessions(database: Database, filter: Search): SessionIds {
  const { assistant_id, status, channel, among } = filter;
  let query = kysely(database).selectFrom("sessions").select("id");
  if (among) query = query.where("id", "in", among);
  if (filter.id) query = query.where("id", "=", filter.id);
  if (!assistant_id && !status && !channel) return query;
  if (assistant_id) query = query.where("assistant_id", "=", assistant_id);
  // With every column of an index named, each of its ranges is in order of age.
  return query.where("status", "in", status ? [status] : SESSION_STATUSES).where("channel", "in", channel ?? CHANNELS);
}

async function byCall(database: Database, filter: Search, page: CallPage): Promise<FoundSessions> {
  const { status, tool_status, among, ...shared } = filter;
  const areFew = status === "active" || filter.id !== undefined || among !== undefined;
  const calls = { ...shared, status: tool_status, among: areFew ? matchingSessions(database, filter) : undefined };
  const keys: CallKey[] = [];
  // Calls are picked from the index first, since most of those that are read on the way do not make the page.
  for (let { after } = page, limit = page.limit * 2; keys.length < page.limit; limit *= 2) {
    const batch = await markLatestCalls(database, calls, status === "ended", { after, limit });
    for (const { is_listed, ...key } of batch) if (is_listed && keys.length < page.limit) keys.push(key);
    after = batch.at(-1);
    if (batch.length < limit) break;
  }
  const byId = await sessionsById(
    database,
    keys.map(({ session_id }) => session_id),
  );
  return keys.flatMap((key) => {
    const row = byId.get(key.session_id);
    return row ? [{ key, item: listedSession(row) }] : [];
  });
}

/** A page of calls, each marked if its session is listed at it: no later call of the session matches. */
function markLatestCalls(
  database: Database,
  calls: CallFilter,
  endedOnly: boolean,
  page: CallPage,
): Promise<(CallKey & { is_listed: SqlBool })[]> {
  return kysely(database)
    .selectFrom(callKeys(database, calls, page).as("found"))
    .selectAll()
    .select(({ and, exists, not, selectFrom }) => {
      const later = selectFrom("tool_calls as later")
        .select("later.seq")
        .whereRef("later.session_id", "=", "found.session_id")
        .whereRef("later.seq", ">", "found.seq")
        .where((eb) =>
          eb.exists(matchingSeries(database, calls).whereRef("call_series.id", "=", eb.ref("later.series"))),
        )
        .$if(calls.to !== undefined, (query) => query.where("later.started_at", "<", calls.to ?? ""));
      const ended = selectFrom("sessions")
        .select("id")
        .whereRef("id", "=", "found.session_id")
        .where("status", "=", "ended");
      return and([not(exists(later)), ...(endedOnly ? [exists(ended)] : [])]).as("is_listed");
    })
    .orderBy("started_at", "desc")
    .orderBy("session_id", "desc")
    .orderBy("seq", "desc")
    .execute();
}
