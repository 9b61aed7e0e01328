// What the API says about a campaign. Its routes load these, and the code behind them only once it is needed.
import * as z from "zod";

export const previewSchema = z.object({
  columns: z.array(
    z.object({
      heading: z.string(),
      /** Null for one that is left out, or has no name. */
      variable: z.string().nullable(),
      role: z.enum(["number", "name", "time_zone", "variable", "none"]),
      examples: z.array(z.string()),
    }),
  ),
  required_variables: z.array(z.string()),
  missing_variables: z.array(z.string()),
  /** Why no row can be added. */
  problems: z.array(z.string()),
  /** The rows, counted. Those on the do-not-call list are among the new ones, and will not be rung. */
  rows: z.object({ new: z.int(), bad: z.int(), repeated: z.int(), do_not_call: z.int() }),
});
export type ContactPreview = z.infer<typeof previewSchema>;

const HOLDS = [
  ...["no_number", "number_unusable", "agent_unpublished", "agent_unusable", "no_time_zone", "budget_spent"],
  ...["no_contacts", "not_started", "paused", "lines_busy", "concurrency", "outside_hours", "retry_wait"],
] as const;

const holdSchema = z.object({ reason: z.enum(HOLDS), detail: z.string().optional() });
export type Hold = z.infer<typeof holdSchema>;

export const outlookSchema = z.object({
  /** The number that it calls from. */
  from: z.string().nullable(),
  /** Each thing that keeps it from beginning a call now. */
  holds: z.array(holdSchema),
  /** When calling hours and retry waits next allow a call, whatever else holds it. Null if nobody waits. */
  next_call_at: z.iso.datetime().nullable(),
  /** The zones of those who wait, the soonest first. */
  zones: z.array(
    z.object({ time_zone: z.string(), waiting: z.int(), next_call_at: z.iso.datetime(), is_due: z.boolean() }),
  ),
});
export type Outlook = z.infer<typeof outlookSchema>;
