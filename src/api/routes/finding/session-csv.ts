import { type Cell, csvLineOf } from "../../../lib/documents/csv-line.ts";
import type { SessionRecord } from "../../../store/sessions/session-records.ts";

const COLUMNS: Record<string, (record: SessionRecord & { assistant_name?: string }) => Cell> = {
  id: ({ id }) => id,
  created_at: ({ created_at }) => created_at,
  ended_at: ({ ended_at }) => ended_at,
  duration_seconds: ({ created_at, ended_at }) => ended_at && (Date.parse(ended_at) - Date.parse(created_at)) / 1000,
  assistant_id: ({ assistant_id }) => assistant_id,
  assistant_name: ({ assistant_name }) => assistant_name,
  assistant_version_id: ({ assistant_version_id }) => assistant_version_id,
  channel: ({ channel }) => channel,
  caller_number: ({ caller }) => caller.number,
  caller_identifier: ({ caller }) => caller.identifier,
  status: ({ status }) => status,
  end_reason: ({ end_reason }) => end_reason,
  cost: ({ cost }) => cost.total,
  currency: ({ cost }) => cost.currency,
  summary: ({ summary }) => summary,
  checks: ({ checks }) => [...new Set(checks?.map(({ name }) => name))].join("\n"),
  verdicts: ({ analysis }) => analysis?.verdicts.map(({ name, result }) => `${name}: ${result}`).join("\n"),
  data: ({ analysis }) => analysis?.data && JSON.stringify(analysis.data),
  tool_calls: ({ tool_calls }) => tool_calls.map(({ name, status }) => `${name}: ${status}`).join("\n"),
  transcript: ({ transcript }) =>
    transcript.flatMap(({ role, kind, by, text }) => (kind === "log" ? [] : `${by ? kind : role}: ${text}`)).join("\n"),
};

/** Without the byte order mark, Excel does not read the file as UTF-8. */
export const CSV_HEADER = `\ufeff${Object.keys(COLUMNS)}\r\n`;

export function csvLine(record: Parameters<(typeof COLUMNS)[string]>[0]): string {
  return csvLineOf(Object.values(COLUMNS).map((cellOf) => cellOf(record)));
}
