import { keepPreviousData } from "@tanstack/react-query";
import { Activity, SearchX, X } from "lucide-react";
import type { ReactNode } from "react";
import type { FoundCall } from "../../src/store/sessions/call-search.ts";
import type { CallStatistics } from "../../src/store/sessions/call-statistics.ts";
import type { CallSummary } from "../../src/store/sessions/call-tally.ts";
import { withQuery } from "../api/client.ts";
import { usePages } from "../api/pages.ts";
import { useGet } from "../api/queries.ts";
import { CallStatus } from "../calls/call-card.tsx";
import { useAgentName } from "../calls/columns.tsx";
import { FAILURES, hasFailed } from "../calls/turns.ts";
import { causeOf } from "../calls/wording.ts";
import { useParameters } from "../location.ts";
import { useIsAtLeast } from "../people/roles.ts";
import { Button } from "../ui/button.tsx";
import { count, dateAndClock, dateAndTime, duration } from "../ui/format.ts";
import { Card, Facts, Page, Segments } from "../ui/page.tsx";
import { Picker } from "../ui/select.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Column, List, Subject, Table, Time } from "../ui/table.tsx";
import { type Bar, BarChart } from "./bar-chart.tsx";

const MINUTE = { interval: "minute", ms: 60_000 };
const HOUR = { interval: "hour", ms: 3_600_000 };
const DAY = { interval: "day", ms: 86_400_000 };
const RANGES = {
  Hour: { ...MINUTE, buckets: 60 },
  Day: { ...HOUR, buckets: 24 },
  Week: { ...DAY, buckets: 7 },
  Month: { ...DAY, buckets: 30 },
};
const RANGE_NAMES = Object.keys(RANGES) as (keyof typeof RANGES)[];
const SHOWN = { All: undefined, Failed: FAILURES.join(), "Unknown writes": "unknown" };
const SHOWN_NAMES = Object.keys(SHOWN) as (keyof typeof SHOWN)[];

const iso = (ms: number): string => new Date(ms).toISOString();
const failuresIn = ({ by_status }: CallSummary): number =>
  FAILURES.reduce((sum, status) => sum + (by_status[status] ?? 0), 0);
const failureRate = (summary: CallSummary): string => `${((100 * failuresIn(summary)) / summary.count).toFixed(1)}%`;
const latency = ({ latency_ms }: CallSummary, rank: "p50" | "p95"): string =>
  latency_ms ? duration(latency_ms[rank]) : "–";

/** The API's days are those of UTC. */
const labelOf = (start: string, ms: number): string =>
  ms < DAY.ms
    ? dateAndTime(start)
    : new Date(start).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

function CallsBehind({ filter, when }: { filter: Record<string, string | undefined>; when: ReactNode }): ReactNode {
  const [parameters, change] = useParameters();
  const shown = SHOWN_NAMES.find((name) => name === parameters.show) ?? "All";
  const nameOf = useAgentName();
  const columns: Column<FoundCall>[] = [
    {
      name: "Tool",
      cell: (call) => (
        <Subject
          href={withQuery(`#/calls/${call.session_id}`, { call: call.id })}
          detail={(hasFailed(call) ? causeOf(call) : call.result)?.slice(0, 200)}
        >
          {call.name}
        </Subject>
      ),
    },
    { name: "Agent", kind: "minor", cell: ({ assistant_id }) => nameOf(assistant_id) },
    { name: "Started", kind: "minor", cell: ({ started_at }) => <Time of={started_at} format={dateAndClock} /> },
    { name: "Status", cell: (call) => <CallStatus of={call} /> },
    { name: "Latency", kind: "minor number", cell: ({ latency_ms }) => latency_ms !== null && duration(latency_ms) },
  ];
  const pages = usePages<FoundCall>(withQuery("/tool-calls", { ...filter, status: SHOWN[shown] }));
  return (
    <Card
      title="The tool calls behind it"
      about="Choose a bar or a tool to narrow them."
      actions={
        <>
          {when}
          <Segments label="Show" names={SHOWN_NAMES} value={shown} onChange={(show) => change({ show })} />
        </>
      }
      flush
    >
      <List
        {...pages}
        columns={columns}
        keyOf={({ id, session_id }) => session_id + id}
        empty={<Empty icon={SearchX} title="No tool call matches" />}
      />
    </Card>
  );
}

export function HealthPage(): ReactNode {
  const seesCalls = useIsAtLeast("viewer");
  const [{ assistant_id, tool, ...parameters }, change] = useParameters();
  const range = RANGE_NAMES.find((name) => name === parameters.range) ?? "Day";
  const { interval, ms, buckets } = RANGES[range];
  const first = (Math.floor(Date.now() / ms) - buckets + 1) * ms;
  const starts = Array.from({ length: buckets }, (_, index) => iso(first + index * ms));
  const at = starts.find((start) => start === parameters.at);
  const filter = { assistant_id, tool, from: iso(first) };
  const statistics = useGet<CallStatistics>(withQuery("/tool-calls/stats", { ...filter, interval }), {
    placeholderData: keepPreviousData,
  });

  const columns: Column<CallStatistics["tools"][number]>[] = [
    {
      name: "Tool",
      cell: ({ name }) => <Subject href={withQuery("#/health", { range, assistant_id, tool: name })}>{name}</Subject>,
    },
    { name: "Tool calls", kind: "number", cell: (summary) => count(summary.count) },
    {
      name: "Failed",
      kind: "number",
      cell: (summary) => <span className={failuresIn(summary) > 0 ? "alarming" : "faint"}>{failureRate(summary)}</span>,
    },
    { name: "Median", kind: "minor number", cell: (summary) => latency(summary, "p50") },
    { name: "95% take under", kind: "minor number", cell: (summary) => latency(summary, "p95") },
  ];
  const show = (whole: CallStatistics): ReactNode => {
    if (whole.count === 0)
      return (
        <div className="list">
          <Empty icon={Activity} title={`No tool calls in the last ${range.toLowerCase()}`}>
            Volume, failures and latency appear here once an agent uses a tool.
          </Empty>
        </div>
      );
    const barsOf = (valuesOf: (summary: CallSummary) => number[]): Bar[] =>
      starts.map((start) => {
        const bucket = whole.buckets?.find((candidate) => candidate.start === start) ?? {
          count: 0,
          by_status: {},
          unknown_writes: 0,
          latency_ms: null,
        };
        return { id: start, label: labelOf(start, ms), values: valuesOf(bucket) };
      });
    const choice = { chosen: at, onChoose: seesCalls ? (next: string | undefined) => change({ at: next }) : undefined };
    const unknown = whole.unknown_writes;
    return (
      <>
        <Facts
          className="figures"
          of={{
            "Tool calls": count(whole.count),
            Failed: failureRate(whole),
            "Unknown writes": unknown > 0 ? <span className="alarming">{count(unknown)}</span> : 0,
            Median: latency(whole, "p50"),
            "95% take under": latency(whole, "p95"),
          }}
        />
        <div className="charts">
          <BarChart
            {...choice}
            title="Volume"
            format={count}
            series={[
              { name: "Tool calls", tone: "soft" },
              { name: "Failed", tone: "bad" },
            ]}
            bars={barsOf((bucket) => [bucket.count, failuresIn(bucket)])}
          />
          <BarChart
            {...choice}
            title="Latency"
            format={duration}
            series={[
              { name: "95%", tone: "soft" },
              { name: "Median", tone: "strong" },
            ]}
            bars={barsOf(({ latency_ms }) => (latency_ms ? [latency_ms.p95, latency_ms.p50] : []))}
          />
        </div>
        {!tool && (
          <Card title="By tool" flush>
            <Table items={whole.tools} columns={columns} keyOf={({ name }) => name} />
          </Card>
        )}
        {seesCalls && (
          <CallsBehind
            filter={at ? { ...filter, from: at, to: iso(Date.parse(at) + ms) } : filter}
            when={
              at && (
                <Button icon={X} title="Show the whole range" onClick={() => change({ at: undefined })}>
                  {labelOf(at, ms)}
                </Button>
              )
            }
          />
        )}
      </>
    );
  };
  return (
    <Page title="Tool health" about="How often each tool runs, how often it fails, and how long it takes.">
      <div className="filters">
        <Segments
          label="The last"
          names={RANGE_NAMES}
          value={range}
          onChange={(next) => change({ range: next, at: undefined })}
        />
        <Picker
          aria-label="Agent"
          none="All agents"
          from="/assistants"
          value={assistant_id}
          onChange={(next) => change({ assistant_id: next })}
        />
        {tool && (
          <Button icon={X} title="Show all tools" onClick={() => change({ tool: undefined })}>
            {tool}
          </Button>
        )}
      </div>
      <Loaded query={statistics}>{show}</Loaded>
    </Page>
  );
}
