import * as z from "zod";
import type { Gateway } from "../../../app.ts";
import { CALL_FLAGS, LATENCY_BOUNDS_MS } from "../../../store/outcomes/call-figures.ts";
import { needsIndex } from "../../../store/outcomes/call-terms.ts";
import { searchIndex } from "../../../store/outcomes/term-search.ts";
import type { CallPage } from "../../../store/sessions/call-search.ts";
import { SESSION_STATUSES } from "../../../store/sessions/session-records.ts";
import { type FoundSessions, searchSessions, withDigests } from "../../../store/sessions/session-search.ts";
import { callStatusesParameter, historyFilterSchema, listParameter, textParameter } from "../../history-query.ts";
import type { RouteInput } from "../../route.ts";

const MOST_CONDITIONS = 20;

/** A parameter that may be repeated, and whose commas are text. */
function conditionsParameter(pattern: RegExp, form: string): z.ZodType<string[]> {
  return z.preprocess((given) => [given].flat(), z.array(textParameter.regex(pattern, form)).max(MOST_CONDITIONS));
}

/** The filters of the list of sessions, and of its export. */
export const sessionFilterSchema = historyFilterSchema.safeExtend({
  q: z.string().trim().max(500).optional(),
  id: textParameter.trim().toLowerCase().min(1).optional(),
  // An unescaped + in a query arrives as a space.
  number: textParameter.overwrite((text) => text.replace(/^ /, "+")).optional(),
  identifier: textParameter.optional(),
  status: z.enum(SESSION_STATUSES).optional(),
  tool_status: callStatusesParameter.optional(),
  version_id: textParameter.optional(),
  end_reason: listParameter(textParameter).optional(),
  flag: listParameter(z.enum(CALL_FLAGS)).optional(),
  check: listParameter(textParameter).optional(),
  verdict: conditionsParameter(
    /(?:^|:)\s*(?:pass|fail|unknown)$/i,
    "Use NAME:pass, NAME:fail or NAME:unknown, or the result alone for any criterion.",
  ).optional(),
  data: conditionsParameter(/^[^:]+:/, "Use FIELD:VALUE, such as outcome:booked.").optional(),
  min_latency_ms: z.coerce
    .number()
    .int()
    .min(1)
    .max(Math.max(...LATENCY_BOUNDS_MS))
    .optional(),
});
export type SessionQuery = z.infer<typeof sessionFilterSchema>;

type Input = Pick<RouteInput, "gateway" | "findings">;

/** Waits for the index, or says in the reply that it is behind. */
export async function catchUpIndex({ gateway, findings }: Input, mostBusy?: number): Promise<void> {
  if (await gateway.callIndex.catchUp(mostBusy)) return;
  const message = "Older conversations are still being indexed, and are left out until they have been.";
  findings.push({ level: "warning", path: "", message });
}

/** Resolves to the search that this filter needs, once it would find all that has been saved. */
export async function sessionSearch(
  input: Input,
  query: SessionQuery,
): Promise<(page: CallPage) => Promise<FoundSessions>> {
  const { store, workspace }: Gateway = input.gateway;
  const filter = withDigests(store.keyring, query);
  if (!needsIndex(filter)) return (page) => searchSessions(store.database, filter, page);
  await catchUpIndex(input);
  return (page) => searchIndex(store.database, workspace.id, filter, page);
}
