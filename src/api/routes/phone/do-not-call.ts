import * as z from "zod";
import { internationalNumber } from "../../../definitions/dial-target.ts";
import { phoneNumberSchema } from "../../../definitions/phone-number.ts";
import { notFound } from "../../../lib/errors.ts";
import { addDoNotCall } from "../../../store/numbers.ts";
import { deleteRows, findRow, listRows, readRows } from "../../../store/rows.ts";
import { deleteRoute } from "../../delete-route.ts";
import { pageQuerySchema, readPage } from "../../paging.ts";
import { defineRoute, type RouteInput } from "../../route.ts";
import { MAX_LIST_BYTES } from "./contacts.ts";

const LIST = "/api/v1/do-not-call";
const MAX_NUMBERS_PER_REQUEST = 5000;

const entrySchema = z.object({ number: z.string(), source: z.enum(["api", "caller"]), created_at: z.iso.datetime() });

async function entryOf({ gateway, params: { number = "" } }: RouteInput): Promise<z.infer<typeof entrySchema>> {
  const id = internationalNumber(number.replace(/^\+?/, "+")) ?? "";
  const found = await findRow(gateway.store.database, "do_not_call", { id });
  if (!found) throw notFound("listed number", number);
  return { number: found.id, source: found.source, created_at: found.created_at };
}

const add = defineRoute({
  method: "POST",
  url: LIST,
  summary: "List numbers that are never to be called or texted",
  access: "admin",
  body: z.strictObject({ numbers: z.array(phoneNumberSchema).min(1).max(MAX_NUMBERS_PER_REQUEST) }),
  data: z.object({ numbers: z.array(z.string()) }),
  audit: { details: ({ numbers }) => ({ count: numbers.length }) },
  async handle({ gateway, body: { numbers } }) {
    await addDoNotCall(gateway.store.database, numbers, "api");
    return { numbers };
  },
});

const addFile = defineRoute({
  method: "POST",
  url: `${LIST}/import`,
  summary: "List the numbers in a file. The body is CSV, .xlsx, or text with a number on each line",
  access: "admin",
  maxBodyBytes: MAX_LIST_BYTES,
  query: z.strictObject({ skip_bad_rows: z.stringbool().optional() }),
  data: z.object({ added: z.int(), already_listed: z.int(), skipped: z.int() }),
  audit: { details: ({ added }) => ({ count: added }) },
  async handle({ gateway, bytes, query, findings }) {
    const { importDoNotCall } = await import("../../../campaigns/do-not-call-file.ts");
    const own = (await readRows(gateway.store.database, "numbers")).map(({ number }) => number);
    return importDoNotCall(gateway, { bytes, own, skipsBadRows: query.skip_bad_rows === true }, findings);
  },
});

const list = defineRoute({
  method: "GET",
  url: LIST,
  summary: "Read the do-not-call list, newest first",
  access: "read",
  query: pageQuerySchema,
  data: z.array(entrySchema),
  async handle(input) {
    // A cursor has no room for the plus.
    const rows = await readPage(input, async ({ limit, after }) => {
      const page = { limit, after: after && { ...after, id: `+${after.id}` } };
      const found = await listRows(input.gateway.store.database, "do_not_call", page);
      return found.map((row) => ({ ...row, id: row.id.slice(1) }));
    });
    return rows.map(({ id, source, created_at }) => ({ number: `+${id}`, source, created_at }));
  },
});

const read = defineRoute({
  method: "GET",
  url: `${LIST}/:number`,
  summary: "Whether a number is on the do-not-call list",
  access: "read",
  data: entrySchema,
  handle: entryOf,
});

const remove = deleteRoute({
  url: `${LIST}/:number`,
  summary: "Take a number off the do-not-call list",
  // An entry's id is its number.
  audit: { subject: () => null },
  async remove(input) {
    const { number } = await entryOf(input);
    await deleteRows(input.gateway.store.database, "do_not_call", { id: number });
    return number;
  },
});

export const doNotCallRoutes = [add, addFile, list, read, remove];
