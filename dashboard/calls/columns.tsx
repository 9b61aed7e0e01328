import type { ReactNode } from "react";
import type { ReviewedSession } from "../../src/store/sessions/session-troubles.ts";
import { useAgentNames } from "../api/queries.ts";
import { Badge, Status } from "../ui/badge.tsx";
import { channelName, dateAndClock, duration } from "../ui/format.ts";
import { type Column, Subject, Time } from "../ui/table.tsx";
import { Concerns, concernsOf } from "./concerns.tsx";
import { callerName, endingName } from "./wording.ts";

/** Conversations outlive their agent. */
export function useAgentName(): (id: string) => string {
  const nameOf = useAgentNames();
  return (id) => (nameOf(id) === id ? "Deleted agent" : nameOf(id));
}

function Outcome({ of: session }: { of: ReviewedSession }): ReactNode {
  const { end_reason, draft } = session;
  return (
    <span className="row">
      {end_reason === null && <Status of="live" />}
      {end_reason && concernsOf(session).size === 0 && <span className="faint">{endingName(end_reason)}</span>}
      <Concerns of={session} />
      {draft && <Badge>Draft test</Badge>}
    </span>
  );
}

/** Of any table of conversations. */
export function useConversationColumns(): Column<ReviewedSession>[] {
  const nameOf = useAgentName();
  return [
    {
      name: "Caller",
      cell: (session) => (
        <Subject href={`#/calls/${session.id}`} detail={<Time of={session.created_at} format={dateAndClock} />}>
          {callerName(session)}
        </Subject>
      ),
    },
    { name: "Agent", kind: "minor", cell: ({ assistant_id }) => nameOf(assistant_id) },
    { name: "Channel", kind: "minor", cell: ({ channel }) => channelName(channel) },
    { name: "Outcome", cell: (session) => <Outcome of={session} /> },
    {
      name: "Length",
      kind: "minor number",
      cell: ({ created_at, ended_at }) => ended_at && duration(Date.parse(ended_at) - Date.parse(created_at)),
    },
  ];
}
