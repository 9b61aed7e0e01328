import * as z from "zod";
import { invalid, notFound } from "../../lib/errors.ts";
import { eraseCaller, eraseSessions } from "../../sessions/erasure.ts";
import { foundCallSchema, searchCalls } from "../../store/sessions/call-search.ts";
import { callStatistics, callStatisticsSchema, INTERVALS } from "../../store/sessions/call-statistics.ts";
import { findSession } from "../../store/sessions/session-records.ts";
import { reviewedSessionSchema, withTroubles } from "../../store/sessions/session-troubles.ts";
import { deleteRoute } from "../delete-route.ts";
import { callStatusesParameter, historyFilterSchema, readHistoryPage, textParameter } from "../history-query.ts";
import { pageQuerySchema } from "../paging.ts";
import { defineRoute } from "../route.ts";
import { exportRoute } from "./finding/export.ts";
import { overviewRoute } from "./finding/overview.ts";
import { sessionFilterSchema, sessionSearch } from "./finding/session-query.ts";

const MAX_BUCKETS = 1500;
const MAX_LOGGED_IDS = 100;

const callerShape = { number: textParameter.optional(), identifier: textParameter.optional() };

const sessions = defineRoute({
  method: "GET",
  url: "/api/v1/sessions",
  summary: "Search conversations, the newest first",
  access: "read",
  query: sessionFilterSchema.safeExtend(pageQuerySchema.shape),
  data: z.array(reviewedSessionSchema),
  async handle(input) {
    const found = await readHistoryPage(input, await sessionSearch(input, input.query));
    return withTroubles(input.gateway.store.database, found);
  },
});

const calls = defineRoute({
  method: "GET",
  url: "/api/v1/tool-calls",
  summary: "Search tool calls, the newest first",
  access: "read",
  query: historyFilterSchema.safeExtend({
    status: callStatusesParameter.optional(),
    session_id: textParameter.optional(),
    ...pageQuerySchema.shape,
  }),
  data: z.array(foundCallSchema),
  handle(input) {
    const { gateway, query } = input;
    const filter = { ...query, among: query.session_id ? [query.session_id] : undefined };
    return readHistoryPage(input, (page) => searchCalls(gateway.store.database, filter, page));
  },
});

const statistics = defineRoute({
  method: "GET",
  url: "/api/v1/tool-calls/stats",
  summary: "Count tool calls and give their latency percentiles, for each tool and over time",
  access: "read",
  role: "analyst",
  query: historyFilterSchema.safeExtend({
    status: callStatusesParameter.optional(),
    interval: z.enum(["minute", "hour", "day"]).optional(),
  }),
  data: callStatisticsSchema,
  async handle({ gateway, key, query }) {
    const to = query.to ?? new Date(Date.now() + 1).toISOString();
    const from = query.from ?? new Date(Math.max(Date.parse(to) - INTERVALS.day.ms, 0)).toISOString();
    const interval = query.interval && INTERVALS[query.interval];
    if (interval && Date.parse(to) - Date.parse(from) > MAX_BUCKETS * interval.ms) {
      const message = `That would be over ${MAX_BUCKETS} buckets. Use a longer interval or a shorter range.`;
      throw invalid("The request", [{ level: "error", path: "interval", message }]);
    }
    return callStatistics(gateway.store.database, { ...query, from, to }, interval, key?.member?.role !== "analyst");
  },
});

const eraseOne = deleteRoute({
  url: "/api/v1/sessions/:id",
  summary: "Erase one conversation, with its deliveries and recording. A live one ends first",
  audit: { action: "session.erase" },
  async remove({ gateway, params: { id = "" } }) {
    if (!(await findSession(gateway.store, id))) throw notFound("session", id);
    await eraseSessions(gateway, [id]);
  },
});

// The caller is named in a body, which no proxy's log of URLs would keep.
const erase = defineRoute({
  method: "POST",
  url: "/api/v1/erasures",
  summary: "Erase every conversation of one caller",
  access: "admin",
  body: z
    .strictObject(callerShape)
    .refine(({ number, identifier }) => number || identifier, "Name the caller by number, by identifier, or by both."),
  data: z.object({ count: z.int(), session_ids: z.array(z.string()) }),
  audit: {
    action: "caller.erase",
    details: ({ count, session_ids }) => ({ count, session_ids: session_ids.slice(0, MAX_LOGGED_IDS) }),
  },
  async handle({ gateway, body }) {
    const ids = await eraseCaller(gateway, body);
    return { count: ids.length, session_ids: ids };
  },
});

export const historyRoutes = [sessions, exportRoute, overviewRoute, calls, statistics, eraseOne, erase];
