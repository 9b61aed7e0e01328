import type { ReactNode } from "react";
import type { Comparison, Metric } from "../../src/agents/experiments/comparison.ts";
import type { ExperimentRow } from "../../src/store/schema/management.ts";
import { withQuery } from "../api/client.ts";
import { Badge, type Tone } from "../ui/badge.tsx";
import { counted, duration, inWords, money } from "../ui/format.ts";
import { type Column, Subject, Table } from "../ui/table.tsx";

type Side = "control" | "candidate";

const TONES: Partial<Record<Metric["conclusion"], Tone>> = { better: "good", worse: "bad" };
const NAMES: Record<string, string> = {
  success: "Success",
  failed: "Failed conversations",
  flagged: "Needed a look",
  latency_ms: "Wait for an answer",
  duration_ms: "Duration",
  cost: "Cost per conversation",
};

function nameOf({ name }: Metric): string {
  const [, kind, own = ""] = /^(verdict|check):(.*)/s.exec(name) ?? [];
  return kind === "verdict" ? `Passes “${own}”` : kind ? inWords(own) : (NAMES[name] ?? name);
}

function amount(value: number, unit: Metric["unit"]): string {
  if (unit === "rate") return `${(value * 100).toFixed(1)}%`;
  return unit === "ms" ? duration(value) : money(value);
}

function Estimate({
  of,
  unit,
  isSigned,
}: {
  of: Metric["difference"];
  unit: Metric["unit"];
  isSigned?: boolean;
}): ReactNode {
  const { value, low, high } = of;
  const text = (each: number): string => `${each < 0 ? "−" : isSigned ? "+" : ""}${amount(Math.abs(each), unit)}`;
  if (value === null) return <span className="faint">Unknown</span>;
  return <Subject detail={low !== null && high !== null && `${text(low)} to ${text(high)}`}>{text(value)}</Subject>;
}

export function ComparisonTable({
  comparison,
  experiment,
}: {
  comparison: Comparison;
  experiment: Omit<ExperimentRow, "basis_points">;
}): ReactNode {
  const { assistant_id, created_at: from, ended_at: to } = experiment;
  const titleOf = (side: Side): string => `Version ${experiment[`${side}_version`]}`;
  const callsOf = (side: Side): ReactNode => (
    <a href={`#${withQuery("/calls", { assistant_id, version_id: experiment[`${side}_version_id`], from, to })}`}>
      {counted(comparison[side].started, "conversation")} on {titleOf(side).toLowerCase()}
    </a>
  );
  const sideColumn = (side: Side): Column<Metric> => ({
    name: titleOf(side),
    kind: "number",
    cell: (metric) => <Estimate of={metric[side]} unit={metric.unit} />,
  });
  const columns: Column<Metric>[] = [
    {
      name: "Measure",
      cell: (metric) => (
        <div className="measure">
          <strong>{nameOf(metric)}</strong>
          <Badge tone={TONES[metric.conclusion]}>{inWords(metric.conclusion).replace("calls", "conversations")}</Badge>
        </div>
      ),
    },
    sideColumn("control"),
    sideColumn("candidate"),
    {
      name: "Difference",
      kind: "minor number",
      cell: ({ difference, unit }) => <Estimate of={difference} unit={unit} isSigned />,
    },
  ];
  const unpriced = comparison.control.cost_unknown + comparison.candidate.cost_unknown;
  return (
    <div className="experiment">
      <Table items={comparison.metrics} columns={columns} keyOf={({ name }) => name} />
      <p className="faint experiment-notes">
        {callsOf("control")}, and {callsOf("candidate")}. The true value lies in each range with 95% confidence, and a
        conclusion needs 30 conversations on each side.
        {unpriced > 0 && ` A price is unknown in ${counted(unpriced, "conversation")}.`}
      </p>
    </div>
  );
}
