import { useEffect } from "react";
import { apiUrl } from "../api/client.ts";
import { type Query, queryClient, useGet } from "../api/queries.ts";
import type { SessionRecord } from "../api/types.ts";

const BATCH_MS = 250;
const POLL_MS = 3000;
/** The summary and the last writes come after the end. */
const AFTERMATH_MS = 30_000;

const waiting = new Set<string>();

/** Reads a record again, once for a burst of news, and never by joining a read that began before the news. */
export function readSoon(path: string): void {
  if (waiting.has(path)) return;
  waiting.add(path);
  setTimeout(() => {
    waiting.delete(path);
    if (queryClient.isFetching({ queryKey: [path] })) readSoon(path);
    else void queryClient.invalidateQueries({ queryKey: [path] });
  }, BATCH_MS);
}

function mayChange({ ended_at, analysis, tool_calls }: SessionRecord): boolean {
  const isBusy = analysis?.status === "pending" || tool_calls.some(({ status }) => status === "running");
  return isBusy || !ended_at || Date.now() - Date.parse(ended_at) < AFTERMATH_MS;
}

/** A record that is read again as its events come. Polling covers what sends none, such as a typed message. */
export function useLiveRecord(path: string): Query<SessionRecord> {
  const query = useGet<SessionRecord>(path);
  const record = query.data?.data;
  const isLive = record?.status === "active";
  useEffect(() => {
    if (!record) return undefined;
    const poll = setInterval(() => mayChange(record) && readSoon(path), POLL_MS);
    return () => clearInterval(poll);
  }, [path, record]);
  useEffect(() => {
    if (!isLive) return undefined;
    const events = new EventSource(apiUrl(`${path}/events?onlooker=true`));
    events.onopen = events.onmessage = () => readSoon(path);
    return () => events.close();
  }, [path, isLive]);
  return query;
}
