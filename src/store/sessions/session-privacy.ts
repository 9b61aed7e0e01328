import { internationalNumber } from "../../definitions/dial-target.ts";
import { underPrivacy } from "../../definitions/privacy/privacy.ts";
import type { ConversationState, Snapshot } from "../../definitions/record.ts";
import { type Json, mapStrings } from "../../lib/json.ts";
import { REDACTED } from "../../lib/redactor.ts";
import { selectWhere } from "../database/kysely.ts";
import { walOf } from "../database/sqlite.ts";
import type { Journal, JournalStep } from "../journal.ts";
import type { Keyring } from "../keyring.ts";
import { deleteRows, findRow, updateRows } from "../rows.ts";
import type { Database } from "../schema/tables.ts";
import type { Store } from "../store.ts";
import { hasRunningCall, readLog, type SessionRow } from "./session-records.ts";
import { deleteUnusedFetched } from "./session-removal.ts";
import { callerDigest } from "./session-search.ts";

type Log = Omit<Snapshot, "state">;

/** The fields of a kept reply that a client needs in order to know that its request was carried out. */
const NOT_CONTENT = /^(?:id|\w+_id|\w+Id|type|name|status|reason|end_reason|code|socket_url)$/;

/** The columns of a session under its privacy. Its caller can be looked up, and not read. */
export function privateColumns(
  keyring: Keyring,
  { privacy, caller }: Pick<ConversationState, "privacy" | "caller">,
): Partial<SessionRow> {
  const { number, identifier } = caller ?? {};
  const plain = identifier && internationalNumber(identifier);
  // No column shows a hidden number, or the plain form of a punctuated identifier.
  const unshown = (privacy && number) || (plain !== identifier && plain);
  const number_digest = unshown ? callerDigest(keyring, unshown) : null;
  if (!privacy) return { privacy: null, number_digest, identifier_digest: null };
  return {
    privacy,
    caller_number: number ? REDACTED : null,
    caller_identifier: identifier ? REDACTED : null,
    number_digest,
    identifier_digest: identifier ? callerDigest(keyring, identifier) : null,
  };
}

/** For a handoff to a stricter agent: brings what was stored before it under `columns.privacy`. */
export function restrictSession(
  keyring: Keyring,
  session_id: string,
  columns: Partial<SessionRow>,
  mask: (log: Log) => Log,
): JournalStep {
  return async (transaction) => {
    const { summary } = (await findRow(transaction, "sessions", { id: session_id })) ?? {};
    const kept = underPrivacy(columns, summary) ?? null;
    await updateRows(transaction, "sessions", { id: session_id }, { ...columns, summary: kept });
    const { entries, calls } = mask(await readLog(transaction, session_id));
    for (const [table, rows] of [["entries", entries] as const, ["tool_calls", calls] as const])
      for (const row of rows)
        await updateRows(transaction, table, { session_id, seq: row.seq }, { body: JSON.stringify(row) });
    // What has been recorded so far cannot be read without its key.
    for (const table of ["recording_keys", "recordings"] as const) await deleteRows(transaction, table, { session_id });
    const restricted = (name: string, value: Json): Json | undefined => {
      if (name === "answer") return underPrivacy(columns, value);
      return name === "variables" || name === "scriptVariables" ? (underPrivacy(columns, value) ?? {}) : value;
    };
    for (const { id, sealed } of await selectWhere(transaction, "outbox", { session_id })
      .select(["id", "sealed"])
      .execute())
      await updateRows(
        transaction,
        "outbox",
        { id },
        { sealed: keyring.seal(JSON.stringify(JSON.parse(keyring.open(sealed), restricted))) },
      );
  };
}

/** For a session with a privacy setting that has ended: drops the copies of its content that lie outside its record. */
export function forgetCopies(keyring: Keyring, { id, privacy }: SessionRow): JournalStep {
  return async (transaction) => {
    await emptyKeptReplies(transaction, keyring, id);
    // A document that was served for this caller may hold their data. A call still running needs it after a crash.
    if (privacy !== "none" || (await hasRunningCall(transaction, id))) return;
    const hash = (await findRow(transaction, "sessions", { id }))?.fetched_hash;
    if (!hash) return;
    await updateRows(transaction, "sessions", { id }, { fetched_hash: null });
    await deleteUnusedFetched(transaction, [hash]);
  };
}

/** For a copy that is written after its session's last save, as the reply to the request that ended it is. */
export async function forgetCopiesIfEnded({ database, keyring }: Store, journal: Journal, id: string): Promise<void> {
  await journal.settled(id);
  const row = await findRow(database, "sessions", { id });
  if (!row?.privacy || row.status !== "ended") return;
  await journal.run(forgetCopies(keyring, row));
  void walOf(database)?.checkpointSoon();
}

/** The replies that are kept for Idempotency-Keys stay, so that no request runs twice, but lose their words. */
async function emptyKeptReplies(database: Database, keyring: Keyring, session_id: string): Promise<void> {
  const requests = await selectWhere(database, "requests", { session_id }).select(["digest", "sealed"]).execute();
  for (const { digest, sealed } of requests) {
    if (!sealed) continue;
    const { headers, ...reply } = JSON.parse(keyring.open(sealed), (name, value) =>
      name === "arguments" || name === "variables" ? {} : value,
    );
    const emptied = mapStrings(reply, (text, name) => (NOT_CONTENT.test(name) ? text : ""));
    await updateRows(
      database,
      "requests",
      { digest },
      { sealed: keyring.seal(JSON.stringify({ ...emptied, headers })) },
    );
  }
}
