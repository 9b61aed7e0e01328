import { setImmediate as nextPass } from "node:timers/promises";
import { sql } from "kysely";
import * as z from "zod";
import type { TimeRange } from "./call-search.ts";
import { matchingSeries, type SeriesFilter } from "./call-series.ts";
import { CallTally, callSummarySchema } from "./call-tally.ts";
import type { Database } from "./tables.ts";

/** `prefix` is how much of an ISO time names the bucket. */
export const INTERVALS = {
  minute: { ms: 60_000, prefix: 16 },
  hour: { ms: 3_600_000, prefix: 13 },
  day: { ms: 86_400_000, prefix: 10 },
} as const;
type Interval = (typeof INTERVALS)[keyof typeof INTERVALS];

const overTimeSchema = callSummarySchema.extend({
  buckets: z.array(callSummarySchema.extend({ start: z.iso.datetime() })).optional(),
});
type OverTime = z.infer<typeof overTimeSchema>;

export const callStatisticsSchema = overTimeSchema.extend({
  from: z.iso.datetime(),
  to: z.iso.datetime(),
  tools: z.array(overTimeSchema.extend({ name: z.string() })),
});
export type CallStatistics = z.infer<typeof callStatisticsSchema>;

// About a millisecond of work, which is then the most that a live turn waits for it.
const CALLS_IN_SLICE = 1000;

class Timeline {
  readonly whole = new CallTally();
  readonly buckets = new Map<string, CallTally>();

  at(bucket: string): CallTally {
    const tally = this.buckets.get(bucket) ?? new CallTally();
    this.buckets.set(bucket, tally);
    return tally;
  }
}

/** Exact figures, from the series index alone. The time that it takes grows with the calls in the range. */
export async function callStatistics(
  database: Database,
  filter: SeriesFilter & Required<TimeRange>,
  interval: Interval | undefined,
): Promise<CallStatistics> {
  const { from, to } = filter;
  const allSeries = await matchingSeries(database, filter)
    .select(["tool", "status"])
    .where(({ exists, selectFrom }) =>
      exists(
        selectFrom("tool_calls")
          .select("series")
          .whereRef("series", "=", "call_series.id")
          .where("started_at", ">=", from)
          .where("started_at", "<", to),
      ),
    )
    .execute();
  const total = new Timeline();
  const byTool = new Map<string, Timeline>();
  for (const { id, tool, status } of allSeries) {
    const own = byTool.get(tool) ?? new Timeline();
    byTool.set(tool, own);
    for await (const { bucket, count, latencies } of groupsOf(database, id, filter, interval?.prefix ?? 0)) {
      const tallies = [total.whole, own.whole, ...(interval ? [total.at(bucket), own.at(bucket)] : [])];
      const latenciesMs = latencies?.split(",").map(Number) ?? [];
      for (const tally of tallies) tally.add(status, Number(count), latenciesMs);
    }
  }

  const starts = interval && bucketStarts(filter, interval);
  const summarise = async (timeline: Timeline, hasGaps: boolean): Promise<OverTime> => {
    const buckets: OverTime["buckets"] = starts && [];
    for (const start of starts ?? []) {
      const bucket = start.slice(0, interval?.prefix);
      if (hasGaps && !timeline.buckets.has(bucket)) continue;
      buckets?.push({ start, ...timeline.at(bucket).summary() });
      await nextPass();
    }
    return { ...timeline.whole.summary(), buckets };
  };
  const tools: CallStatistics["tools"] = [];
  for (const [name, timeline] of byTool) tools.push({ name, ...(await summarise(timeline, true)) });
  tools.sort((a, b) => b.count - a.count || (a.name < b.name ? -1 : 1));
  return { from, to, ...(await summarise(total, false)), tools };
}

function bucketStarts({ from, to }: Required<TimeRange>, { ms }: Interval): string[] {
  const first = Math.floor(Date.parse(from) / ms);
  const length = Math.ceil(Date.parse(to) / ms) - first;
  return Array.from({ length }, (_, index) => new Date((first + index) * ms).toISOString());
}

/** A series' calls by bucket, read in slices with a pass of the event loop between them. */
async function* groupsOf(
  database: Database,
  series: string,
  { from, to }: Required<TimeRange>,
  prefix: number,
): AsyncGenerator<{ bucket: string; count: number | string; latencies: string | null }> {
  const bucket = sql<string>`substr(started_at, 1, ${sql.lit(prefix)})`;
  for (let start = from; start < to; ) {
    const rest = database.selectFrom("tool_calls").where("series", "=", series);
    const next = await rest
      .select("started_at")
      .where("started_at", ">", start)
      .where("started_at", "<", to)
      .orderBy("started_at")
      .limit(1)
      .offset(CALLS_IN_SLICE)
      .executeTakeFirst();
    const end = next?.started_at ?? to;
    yield* await rest
      .select([
        bucket.as("bucket"),
        sql<number | string>`count(*)`.as("count"),
        sql<string | null>`string_agg(cast(latency_ms as text), ',')`.as("latencies"),
      ])
      .where("started_at", ">=", start)
      .where("started_at", "<", end)
      .groupBy("bucket")
      .execute();
    start = end;
    await nextPass();
  }
}
