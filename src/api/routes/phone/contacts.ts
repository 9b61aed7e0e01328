import { Readable } from "node:stream";
import * as z from "zod";
import { contactsAsCsv } from "../../../campaigns/contact-export.ts";
import { previewSchema } from "../../../campaigns/replies.ts";
import { contactMatcher, contactSchema, type ShownContact, showContact } from "../../../campaigns/shown-contact.ts";
import { CONTACT_STATUSES } from "../../../definitions/campaign.ts";
import { phoneNumberSchema } from "../../../definitions/phone-number.ts";
import { deleteRoute } from "../../delete-route.ts";
import { limitSchema } from "../../paging.ts";
import { defineRoute } from "../../route.ts";

const CONTACTS = "/api/v1/campaigns/:id/contacts";
const CSV = "text/csv; charset=utf-8";
const MAX_RETRIED_NUMBERS = 200;
export const MAX_LIST_BYTES = 32 * 1024 * 1024;

/** A variable's name for each column, in order and between commas. Empty keeps its heading, and "-" leaves it out. */
const columnsSchema = z
  .string()
  .max(4000)
  .transform((names) => names.split(",").map((name) => name.trim()))
  .optional();
const statusSchema = z.enum(CONTACT_STATUSES).optional();

const add = defineRoute({
  method: "POST",
  url: CONTACTS,
  summary: "Add contacts. The body is a CSV or .xlsx file",
  access: "admin",
  audit: { action: "campaign.add_contacts" },
  maxBodyBytes: MAX_LIST_BYTES,
  query: z.strictObject({ skip_bad_rows: z.stringbool().optional(), columns: columnsSchema }),
  data: z.object({ added: z.int(), skipped: z.int() }),
  async handle({ gateway, params: { id = "" }, bytes, query: { columns, skip_bad_rows = false }, findings }) {
    return (await gateway.campaigns.open()).addContacts(id, { bytes, columns }, skip_bad_rows, findings);
  },
});

const preview = defineRoute({
  method: "POST",
  url: `${CONTACTS}/preview`,
  summary: "Say how a file of contacts would be read, and add nobody",
  access: "admin",
  audit: { action: "campaign.preview_contacts" },
  maxBodyBytes: MAX_LIST_BYTES,
  query: z.strictObject({ columns: columnsSchema }),
  data: previewSchema,
  async handle({ gateway, params: { id = "" }, bytes, query: { columns }, findings, reply }) {
    // A form asks again with each change, and a long list takes seconds to read.
    const wanted = new AbortController();
    reply.raw.once("close", () => wanted.abort());
    const campaigns = await gateway.campaigns.open();
    return campaigns.contacts.preview(await campaigns.get(id), { bytes, columns }, findings, wanted.signal);
  },
});

const list = defineRoute({
  method: "GET",
  url: CONTACTS,
  summary: "List a campaign's contacts, in the order in which they were added",
  access: "read",
  query: z.strictObject({
    status: statusSchema,
    /** Part of a number, or words of its variables. */
    q: z.string().trim().max(200).optional(),
    limit: limitSchema,
    cursor: z
      .string()
      .regex(/^\d{1,9}$/)
      .optional(),
  }),
  data: z.array(contactSchema),
  async handle({ gateway, params: { id = "" }, query: { status, q, limit, cursor }, page }) {
    const campaigns = await gateway.campaigns.open();
    const timeZone = await campaigns.timeZoneOf(id);
    const matches = q ? contactMatcher(q) : () => true;
    const found: { position: number; contact: ShownContact }[] = [];
    for await (const rows of campaigns.contacts.batches(id, status, Number(cursor ?? 0))) {
      const shown = rows.map((row) => ({ position: row.position, contact: showContact(row, timeZone) }));
      if (found.push(...shown.filter(({ contact }) => matches(contact))) > limit) break;
    }
    page.next_cursor = found.length > limit ? String(found[limit - 1]?.position) : null;
    return found.slice(0, limit).map(({ contact }) => contact);
  },
});

const exportAll = defineRoute({
  method: "GET",
  url: `${CONTACTS}/export`,
  summary: "Export a campaign's contacts as CSV, with how each call went",
  access: "read",
  audit: { action: "campaign.export" },
  query: z.strictObject({ status: statusSchema }),
  contentType: CSV,
  data: z.unknown(),
  async handle({ gateway, key, params: { id = "" }, query: { status }, reply }) {
    const campaigns = await gateway.campaigns.open();
    const timeZone = await campaigns.timeZoneOf(id);
    async function* read(): AsyncGenerator<ShownContact[]> {
      for await (const rows of campaigns.contacts.batches(id, status)) {
        if (key) gateway.apiKeys.assertValid(key.id);
        yield rows.map((row) => showContact(row, timeZone));
      }
    }
    void reply.header("content-type", CSV).header("content-disposition", 'attachment; filename="contacts.csv"');
    return Readable.from(contactsAsCsv(read), { objectMode: false });
  },
});

const retry = defineRoute({
  method: "POST",
  url: `${CONTACTS}/retry`,
  summary: "Give contacts one more attempt: those named, or else all of a status. A completed campaign runs again",
  access: "admin",
  audit: { action: "campaign.retry_contacts", details: ({ retried }) => ({ count: retried }) },
  body: z.strictObject({
    numbers: z.array(phoneNumberSchema).min(1).max(MAX_RETRIED_NUMBERS).optional(),
    status: z.enum(["failed", "unknown"]).default("failed"),
  }),
  data: z.object({ retried: z.int(), skipped: z.int() }),
  handle: async ({ gateway, params: { id = "" }, body }) => (await gateway.campaigns.open()).retry(id, body),
});

const remove = deleteRoute({
  url: `${CONTACTS}/:number`,
  summary: "Take a contact who is not on the line out of a campaign. The records of their calls stay",
  // A contact's id is their number.
  audit: { action: "campaign.remove_contact", subject: ({ params }) => params.id ?? null },
  async remove({ gateway, params: { id = "", number = "" } }) {
    const campaigns = await gateway.campaigns.open();
    const wanted = number.replace(/^\+?/, "+");
    await campaigns.contacts.remove((await campaigns.get(id)).id, wanted);
    return wanted;
  },
});

export const contactRoutes = [add, preview, list, exportAll, retry, remove];
