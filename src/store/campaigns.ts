import { sql } from "kysely";
import { CONTACT_STATUSES, type ContactStatus } from "../definitions/campaign.ts";
import { underPrivacy } from "../definitions/privacy/privacy.ts";
import { yieldIfDue } from "../lib/yield.ts";
import { isClaimed } from "./cluster/claims.ts";
import { deleteWhere, kysely, selectWhere, updateWhere } from "./database/kysely.ts";
import { walOf } from "./database/sqlite.ts";
import { upsert } from "./database/upsert.ts";
import { deleteRows, findRow } from "./rows.ts";
import type { Database, Tables } from "./schema/tables.ts";

export type CampaignRow = Tables["campaigns"];
export type ContactRow = Tables["contacts"];
type ContactKey = Pick<ContactRow, "campaign_id" | "number">;

const CONTACTS_IN_A_SLICE = 5000;

/** The `time_zone` of a contact that has none of its own. */
export const FOLLOWS_CAMPAIGN = "";

export function runningCampaigns(database: Database): Promise<CampaignRow[]> {
  return selectWhere(database, "campaigns", { status: "running" }).selectAll().orderBy("created_at").execute();
}

/** Deletes up to `limit` of its contacts, and with the last of them the campaign. Resolves to whether it is gone. */
export async function deleteCampaignPart(database: Database, id: string, limit: number): Promise<boolean> {
  const some = selectWhere(database, "contacts", { campaign_id: id })
    .select("position")
    .orderBy("position")
    .limit(limit);
  const deleting = deleteWhere(database, "contacts", { campaign_id: id }).where("position", "in", some);
  if ((await deleting.executeTakeFirst()).numDeletedRows >= limit) return false;
  await deleteRows(database, "campaigns", { id });
  return true;
}

/** Marks it completed if it is running and has nobody left to call. */
export function completeIfDone(database: Database, id: string): Promise<unknown> {
  const open = selectWhere(database, "contacts", { campaign_id: id })
    .select("number")
    .where("status", "in", ["pending", "calling"]);
  return updateWhere(database, "campaigns", { id, status: "running" })
    .set({ status: "completed" })
    .where(({ exists, not }) => not(exists(open)))
    .execute();
}

/** An open dashboard asks every few seconds, and counting a long list at once would make its calls' audio late. */
async function inSlices<Row>(
  database: Database,
  id: string,
  read: (from: number, until: number) => Promise<Row[]>,
): Promise<Row[]> {
  const all = selectWhere(database, "contacts", { campaign_id: id });
  const last = await all.select("position").orderBy("position", "desc").limit(1).executeTakeFirst();
  const rows: Row[] = [];
  for (let from = 0; last && from <= last.position; from += CONTACTS_IN_A_SLICE) {
    rows.push(...(await read(from, from + CONTACTS_IN_A_SLICE)));
    await yieldIfDue();
  }
  return rows;
}

export async function countContacts(database: Database, id: string): Promise<Record<ContactStatus, number>> {
  const rows = await inSlices(database, id, (from, until) =>
    selectWhere(database, "contacts", { campaign_id: id })
      .where("position", ">=", from)
      .where("position", "<", until)
      .select(({ fn }) => ["status", fn.countAll().as("count")])
      .groupBy("status")
      .execute(),
  );
  const counts = Object.fromEntries(CONTACT_STATUSES.map((status) => [status, 0])) as Record<ContactStatus, number>;
  for (const { status, count } of rows) counts[status] += Number(count);
  return counts;
}

export async function countCalling(database: Database, id: string): Promise<number> {
  const calling = selectWhere(database, "contacts", { campaign_id: id, status: "calling" });
  return Number((await calling.select(({ fn }) => fn.countAll().as("count")).executeTakeFirstOrThrow()).count);
}

/** A zone may have several rows. `first_due_at` is empty if one of them has never been tried. */
export async function pendingByZone(
  database: Database,
  id: string,
): Promise<{ time_zone: string; waiting: number; first_due_at: string }[]> {
  const rows = await inSlices(database, id, (from, until) =>
    selectWhere(database, "contacts", { campaign_id: id, status: "pending" })
      .where("position", ">=", from)
      .where("position", "<", until)
      .select(({ fn }) => ["time_zone", fn.countAll().as("waiting"), fn.min("due_at").as("first_due_at")])
      .groupBy("time_zone")
      .execute(),
  );
  return rows.map((row) => ({ ...row, waiting: Number(row.waiting) }));
}

/** Those of `numbers` that it has. */
export async function numbersInCampaign(database: Database, id: string, numbers: string[]): Promise<string[]> {
  const known = selectWhere(database, "contacts", { campaign_id: id }).select("number").where("number", "in", numbers);
  return (await known.execute()).map(({ number }) => number);
}

/** Makes them due at once, and resolves to how many. Those on the line or on the do-not-call list stay as they are. */
export async function requeueContacts(database: Database, id: string, numbers: string[]): Promise<number> {
  const { numUpdatedRows } = await updateWhere(database, "contacts", { campaign_id: id })
    .set({ status: "pending", due_at: new Date().toISOString() })
    .where("number", "in", numbers)
    .where("status", "!=", "calling")
    .where("number", "not in", selectWhere(database, "do_not_call", {}).select("id").where("id", "in", numbers))
    // The number is always a variable too, unless `applyPrivacy` has taken away what the call would need.
    .where(sql<boolean>`variables like '%' || number || '%'`)
    .executeTakeFirstOrThrow();
  return Number(numUpdatedRows);
}

/** False if there is no such contact, or they are on the line. */
export async function deleteContact(database: Database, key: ContactKey): Promise<boolean> {
  const deleting = deleteWhere(database, "contacts", key).where("status", "!=", "calling");
  return (await deleting.executeTakeFirstOrThrow()).numDeletedRows > 0;
}

export async function nextPosition(database: Database, id: string): Promise<number> {
  const last = selectWhere(database, "contacts", { campaign_id: id }).select("position").orderBy("position", "desc");
  return ((await last.limit(1).executeTakeFirst())?.position ?? 0) + 1;
}

/** Resolves to the numbers that were new to the campaign. */
export async function insertContacts(database: Database, rows: readonly ContactRow[]): Promise<string[]> {
  const inserted = await upsert(database, "contacts", rows).returning("number").$castTo<ContactKey>().execute();
  return inserted.map(({ number }) => number);
}

export function listContacts(
  database: Database,
  id: string,
  { status, after, limit }: { status?: ContactStatus; after: number; limit: number },
): Promise<ContactRow[]> {
  const all = selectWhere(database, "contacts", { campaign_id: id }).selectAll().where("position", ">", after);
  return (status ? all.where("status", "=", status) : all).orderBy("position").limit(limit).execute();
}

/** The first of each time zone's contacts that are due, for the zones that `isOpen` admits. */
export async function dueContacts(
  database: Database,
  id: string,
  { now, limit, isOpen }: { now: string; limit: number; isOpen(timeZone: string): boolean },
): Promise<ContactRow[]> {
  const pending = selectWhere(database, "contacts", { campaign_id: id, status: "pending" }).selectAll();
  const zoneAfter = async (zone?: string): Promise<string | undefined> => {
    const later = zone === undefined ? pending : pending.where("time_zone", ">", zone);
    return (await later.orderBy("time_zone").limit(1).executeTakeFirst())?.time_zone;
  };
  const due: ContactRow[] = [];
  // Hopping from zone to zone along the index costs the same however long the list is.
  for (let zone = await zoneAfter(); zone !== undefined; zone = await zoneAfter(zone)) {
    if (!isOpen(zone)) continue;
    const inZone = pending.where("time_zone", "=", zone).where("due_at", "<=", now);
    // Never-tried contacts have an empty `due_at`, so this puts callbacks and retries first.
    due.push(...(await inZone.where("due_at", ">", "").orderBy("due_at").limit(limit).execute()));
    due.push(...(await inZone.where("due_at", "=", "").orderBy("position").limit(limit).execute()));
  }
  return due
    .sort((one, other) => Number(one.due_at === "") - Number(other.due_at === "") || one.position - other.position)
    .slice(0, limit);
}

/** Resolves to the contact as it now is, or to undefined if its status was not `from`. */
export function updateContact(
  database: Database,
  { campaign_id, number }: ContactKey,
  from: ContactStatus,
  changes: Partial<ContactRow>,
): Promise<ContactRow | undefined> {
  const contact = updateWhere(database, "contacts", { campaign_id, number, status: from });
  return contact.set(changes).returningAll().executeTakeFirst();
}

export async function campaignsWithCalls(database: Database): Promise<string[]> {
  const rows = await kysely(database)
    .selectFrom("campaigns")
    .select("id")
    .where(({ exists, selectFrom }) =>
      exists(
        selectFrom("contacts")
          .select("number")
          .whereRef("campaign_id", "=", "id")
          .where("contacts.status", "=", "calling"),
      ),
    )
    .execute();
  return rows.map(({ id }) => id);
}

/** A stopping node holds this for each call that it still has of a campaign which it has handed over. */
export const contactClaim = (id: string, number: string): string => `contact:${id}:${number}`;

/**
 * A call that was under way when the gateway stopped may have reached its contact, so only a callback is made.
 * `ownCalls` are the numbers that this node is calling.
 */
export async function settleInterruptedCalls(
  database: Database,
  id: string,
  ownCalls: readonly string[],
): Promise<void> {
  const settled = await updateWhere(database, "contacts", { campaign_id: id, status: "calling" })
    .$if(ownCalls.length > 0, (query) => query.where("number", "not in", ownCalls))
    .where(sql<boolean>`not ${isClaimed(sql`${contactClaim(id, "")} || contacts.number`)}`)
    .set({
      status: sql`case when callback_at is null then 'unknown' else 'pending' end`,
      due_at: sql`coalesce(callback_at, due_at)`,
      callback_at: null,
      outcome: "gateway_restarted",
    })
    .returningAll()
    .execute();
  for (const contact of settled) await applyPrivacy(database, contact);
}

/** A contact who will not be called again keeps of their variables only what the privacy of their call allows. */
export async function applyPrivacy(database: Database, contact: ContactRow | undefined): Promise<void> {
  if (!contact?.session_id || contact.status === "pending") return;
  const session = await findRow(database, "sessions", { id: contact.session_id });
  if (!session?.privacy) return;
  const variables = JSON.stringify(underPrivacy(session, JSON.parse(contact.variables)) ?? {});
  await updateContact(database, contact, contact.status, { variables });
  void walOf(database)?.checkpointSoon();
}

export async function deleteContactsOf(
  database: Database,
  { number, identifier }: { number?: string; identifier?: string },
): Promise<void> {
  if (number) await deleteRows(database, "contacts", { number: `+${number.replace(/\D/g, "")}` });
  if (identifier) await deleteRows(database, "contacts", { identifier });
}
