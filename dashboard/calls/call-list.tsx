import { Download, FileUp, MessagesSquare, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import type { FoundCall } from "../../src/store/sessions/call-search.ts";
import { apiUrl, withQuery } from "../api/client.ts";
import { usePages } from "../api/pages.ts";
import { useAgentNames, useGet } from "../api/queries.ts";
import type { ListedSession } from "../api/types.ts";
import { Badge, Status } from "../ui/badge.tsx";
import { channelName, duration, inWords } from "../ui/format.ts";
import { Page } from "../ui/page.tsx";
import { Empty, Findings } from "../ui/states.tsx";
import { type Column, List, Subject, Time } from "../ui/table.tsx";
import { CallStatus } from "./call-card.tsx";
import { CallFilters, useCallFilter } from "./call-filters.tsx";
import { Concerns, type FoundSession } from "./concerns.tsx";
import { FAILURES, isInDoubt } from "./turns.ts";

const REFRESH_MS = 5000;
const SEARCH_REFRESH_MS = 30_000;
const PLAIN_FILTERS = ["assistant_id", "channel", "status", "tool_status", "identifier", "from", "to"];

/** The worst failed tool call of each of these sessions. */
function useTroubles(
  sessions: ListedSession[],
  assistant_id: string | undefined,
): (id: string) => FoundCall | undefined {
  const ends = sessions.map(({ ended_at }) => (ended_at ? Date.parse(ended_at) + 1 : Number.POSITIVE_INFINITY));
  const end = Math.max(...ends);
  const range = {
    from: sessions.at(-1)?.created_at,
    to: Number.isFinite(end) ? new Date(end).toISOString() : undefined,
  };
  const path = range.from && withQuery("/tool-calls", { ...range, assistant_id, status: FAILURES.join(), limit: 200 });
  const calls = useGet<FoundCall[]>(path, { refetchInterval: !range.to && REFRESH_MS }).data?.data ?? [];
  return (id) => {
    const own = calls.filter(({ session_id }) => session_id === id);
    return own.find(isInDoubt) ?? own[0];
  };
}

export function CallList(): ReactNode {
  const filter = useCallFilter();
  const path = withQuery("/sessions", filter);
  // A search has the gateway index its live calls first.
  const isSearch = Object.entries(filter).some(([name, value]) => value && !PLAIN_FILTERS.includes(name));
  const pages = usePages<FoundSession>(path, isSearch ? SEARCH_REFRESH_MS : REFRESH_MS);
  const nameOf = useAgentNames();
  const troubleOf = useTroubles(pages.query.data?.data ?? [], filter.assistant_id);

  const outcome = (call: FoundSession): ReactNode => {
    const { id, status: state, end_reason, draft } = call;
    const trouble = troubleOf(id);
    return (
      <span className="row">
        {state === "active" ? (
          <Status of="live" />
        ) : (
          !trouble && <span className="faint">{inWords(end_reason ?? "ended")}</span>
        )}
        {trouble && (isInDoubt(trouble) ? <CallStatus of={trouble} /> : <Badge tone="bad">Tool failed</Badge>)}
        <Concerns of={call} />
        {draft && <Badge>Draft test</Badge>}
      </span>
    );
  };
  const columns: Column<FoundSession>[] = [
    {
      name: "Call",
      cell: (call) => (
        <Subject href={`#/calls/${call.id}`} detail={<Time of={call.created_at} />}>
          {nameOf(call.assistant_id)}
        </Subject>
      ),
    },
    {
      name: "Caller",
      kind: "minor",
      cell: ({ caller: { number, identifier } }) => number ?? identifier ?? <span className="faint">Anonymous</span>,
    },
    { name: "Channel", kind: "minor", cell: (call) => channelName(call.channel) },
    { name: "Outcome", cell: outcome },
    {
      name: "Length",
      kind: "minor number",
      cell: ({ created_at, ended_at }) => ended_at && duration(Date.parse(ended_at) - Date.parse(created_at)),
    },
  ];
  const actions = (
    <>
      {Object.entries({ csv: "CSV", jsonl: "JSON lines" }).map(([format, name]) => (
        <a
          key={format}
          className="button"
          href={apiUrl(withQuery("/sessions/export", { ...filter, format }))}
          aria-label={`Export as ${name}`}
          download
        >
          <Download />
          {name}
        </a>
      ))}
      <a className="button" href="#/calls/report">
        <FileUp />
        Open a report
      </a>
    </>
  );
  const empty =
    path === "/sessions" ? (
      <Empty
        icon={MessagesSquare}
        title="No calls yet"
        actions={
          <a className="button" href="#/agents">
            Talk to an agent
          </a>
        }
      >
        Every conversation appears here as it starts.
      </Empty>
    ) : (
      <Empty
        icon={SearchX}
        title="No call matches"
        actions={
          <a className="button" href="#/calls">
            Clear the filters
          </a>
        }
      />
    );
  return (
    <Page title="Calls" about="Conversations on every channel, live and past." actions={actions}>
      <CallFilters />
      <Findings of={pages.query.data?.findings} />
      <List {...pages} columns={columns} empty={empty} />
    </Page>
  );
}
