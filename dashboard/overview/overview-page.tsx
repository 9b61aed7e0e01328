import { keepPreviousData } from "@tanstack/react-query";
import { CircleCheck, LayoutDashboard } from "lucide-react";
import type { ReactNode } from "react";
import type { Overview, Summary } from "../../src/store/outcomes/overview.ts";
import type { ReviewedSession } from "../../src/store/sessions/session-troubles.ts";
import { withQuery } from "../api/client.ts";
import { useGet } from "../api/queries.ts";
import { useAgentName, useConversationColumns } from "../calls/columns.tsx";
import { checkName } from "../calls/wording.ts";
import { navigate, useParameters } from "../location.ts";
import { useIsAtLeast } from "../people/roles.ts";
import { count, counted, duration } from "../ui/format.ts";
import { Card, Facts, Page, Segments } from "../ui/page.tsx";
import { Picker } from "../ui/select.tsx";
import { Empty, Findings, Loaded } from "../ui/states.tsx";
import { type Column, List, Subject, Table } from "../ui/table.tsx";
import { OverviewCharts } from "./overview-charts.tsx";
import { costOf, overviewPath, percent, RANGE_NAMES } from "./overview-figures.ts";

const REFRESH = { refetchInterval: 30_000, placeholderData: keepPreviousData };
const CALLS_SHOWN = 8;

type Filter = Record<string, string | number | undefined>;

function NeedALook({ filter }: { filter: Filter }): ReactNode {
  const wanted = { ...filter, flag: "needs_look" };
  const query = useGet<ReviewedSession[]>(withQuery("/sessions", { ...wanted, limit: CALLS_SHOWN }), REFRESH);
  const columns = useConversationColumns();
  const all = (
    <a className="button" href={withQuery("#/calls", wanted)}>
      See all
    </a>
  );
  return (
    <Card
      title="Conversations that need a look"
      about="They failed, missed a criterion or tripped a check."
      actions={all}
      flush
    >
      <List
        className="conversations"
        query={query}
        columns={columns}
        empty={<Empty icon={CircleCheck} title="Nothing needs a look" />}
      />
    </Card>
  );
}

function Figures({ whole, assistant_id }: { whole: Overview; assistant_id: string | undefined }): ReactNode {
  const seesCalls = useIsAtLeast("viewer");
  const nameOf = useAgentName();
  const filter = { from: whole.from, to: whole.to, assistant_id };
  const linked = (figure: ReactNode, more?: Filter): ReactNode =>
    seesCalls ? <a href={withQuery("#/calls", { ...filter, ...more })}>{figure}</a> : figure;
  const figuresOf = (summary: Summary, own: Filter = {}) => {
    const latency = (rank: "p50" | "p95"): ReactNode =>
      summary.latency_ms
        ? linked(duration(summary.latency_ms[rank]), { ...own, min_latency_ms: summary.latency_ms[rank] })
        : "–";
    return {
      Conversations: linked(count(summary.calls), own),
      Success:
        summary.success_rate === null ? "–" : linked(percent(summary.success_rate), { ...own, flag: "successful" }),
      "Need a look": linked(count(summary.needs_look), { ...own, flag: "needs_look" }),
      "Median wait": latency("p50"),
      "95% wait under": latency("p95"),
      Cost: linked(costOf(summary), own),
    };
  };
  const ofAgents = whole.assistants.map(({ assistant_id: id, ...summary }) => ({
    id,
    ...figuresOf(summary, { assistant_id: id }),
  }));
  const agentColumns: Column<(typeof ofAgents)[number]>[] = [
    { name: "Agent", cell: ({ id }) => <Subject>{nameOf(id)}</Subject> },
    ...(["Conversations", "Success", "Need a look", "Median wait", "Cost"] as const).map((name) => ({
      name,
      kind: ["Conversations", "Success"].includes(name) ? ("number" as const) : ("minor number" as const),
      cell: (row: (typeof ofAgents)[number]) => row[name],
    })),
  ];
  const findings = [
    ...Object.entries(whole.verdicts).map(([name, { pass, fail }]) => ({
      ...{ id: `verdict ${name}`, name, kind: "Criterion", calls: fail, of: pass + fail },
      filter: { verdict: `${name}:fail` },
    })),
    ...Object.entries(whole.checks).map(([name, calls]) => ({
      ...{ id: name, name: checkName(name), kind: "Check", calls, of: whole.ended },
      filter: { check: name },
    })),
  ].sort((a, b) => b.calls - a.calls);
  const findingColumns: Column<(typeof findings)[number]>[] = [
    { name: "Name", cell: ({ name, kind }) => <Subject detail={kind}>{name}</Subject> },
    { name: "Conversations", kind: "number", cell: (row) => linked(count(row.calls), row.filter) },
    { name: "Share", kind: "number", cell: (row) => percent(row.calls / Math.max(row.of, 1)) },
  ];
  const unknown = whole.cost.unknown_calls;
  return (
    <>
      <Facts className="figures" of={figuresOf(whole)} />
      {unknown > 0 && (
        <p className="faint">
          The cost leaves out what has no known price, in{" "}
          {linked(counted(unknown, "conversation"), { flag: "cost_unknown" })}.
        </p>
      )}
      <OverviewCharts
        of={whole}
        onChoose={seesCalls ? (more) => navigate(withQuery("/calls", { ...filter, ...more })) : undefined}
      />
      {seesCalls && <NeedALook filter={filter} />}
      {findings.length > 0 && (
        <Card
          title="Criteria and checks"
          about="How often each of your criteria was missed, and each built-in check found something."
          flush
        >
          <Table items={findings} columns={findingColumns} />
        </Card>
      )}
      {!assistant_id && (
        <Card title="By agent" flush>
          <Table items={ofAgents} columns={agentColumns} />
        </Card>
      )}
    </>
  );
}

export function OverviewPage(): ReactNode {
  const [{ assistant_id, ...parameters }, change] = useParameters();
  const range = RANGE_NAMES.find((name) => name === parameters.range) ?? "Month";
  const overview = useGet<Overview>(overviewPath(range, assistant_id), REFRESH);
  const empty = (
    <div className="list">
      <Empty icon={LayoutDashboard} title="No conversations in this time">
        Volume, success, waits and cost appear here once an agent has had a conversation.
      </Empty>
    </div>
  );
  return (
    <Page title="Overview" about="How many conversations there were, how they went, and what they cost.">
      <div className="filters">
        <Segments label="Time" names={RANGE_NAMES} value={range} onChange={(next) => change({ range: next })} />
        <Picker
          aria-label="Agent"
          none="All agents"
          from="/assistants"
          value={assistant_id}
          onChange={(next) => change({ assistant_id: next })}
        />
      </div>
      <Findings of={overview.data?.findings} />
      <Loaded query={overview}>
        {(whole) => (whole.calls === 0 ? empty : <Figures {...{ whole, assistant_id }} />)}
      </Loaded>
    </Page>
  );
}
