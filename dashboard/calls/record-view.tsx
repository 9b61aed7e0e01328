import { type ReactNode, useMemo, useState } from "react";
import type { SessionRecord } from "../api/types.ts";
import { useParameters } from "../location.ts";
import { Code } from "../ui/code.tsx";
import { count, dateAndClock, duration } from "../ui/format.ts";
import { Card, Facts } from "../ui/page.tsx";
import { Time } from "../ui/table.tsx";
import { CostCard, totalOf } from "./cost-card.tsx";
import { Follow } from "./follow.tsx";
import { AnalysisCard, ChecksCard } from "./outcome.tsx";
import { type Spot, Transcript } from "./transcript.tsx";
import { Troubles } from "./troubles.tsx";
import { type Turn, turnsOf, waitOf } from "./turns.ts";
import { endingName, knownCaller } from "./wording.ts";

function figuresOf(
  { created_at, ended_at, tool_calls, cost }: SessionRecord,
  turns: Turn[],
): Record<string, ReactNode> {
  const waits = turns.flatMap((turn) => waitOf(turn) ?? []).sort((one, other) => one - other);
  const [median, slowest] = [waits[Math.floor((waits.length - 1) / 2)], waits.at(-1)];
  return {
    Length: ended_at ? duration(Date.parse(ended_at) - Date.parse(created_at)) : "Ongoing",
    "Median wait": median === undefined ? "–" : duration(median),
    "Longest wait": slowest === undefined ? "–" : duration(slowest),
    "Tool calls": count(tool_calls.length),
    Cost: cost && totalOf(cost),
  };
}

function UsageCard({ usage }: Pick<SessionRecord, "usage">): ReactNode {
  const used = (amount?: number, write = count): string | undefined => (amount ? write(amount) : undefined);
  if (!Object.values(usage).some(Boolean)) return null;
  return (
    <Card title="Usage">
      <Facts
        of={{
          "Model requests": used(usage.model_requests),
          "Tokens read": used(usage.input_tokens),
          "Of those, cached": used(usage.cached_input_tokens),
          "Tokens written": used(usage.output_tokens),
          "Early answers not used": used(usage.wasted_model_requests),
          "Early tool calls not used": used(usage.wasted_tool_runs),
          "Speech transcribed": used(usage.transcribed_ms, duration),
          "Characters spoken": used(usage.synthesised_characters),
        }}
      />
    </Card>
  );
}

interface RecordViewProps {
  record: SessionRecord;
  facts: Record<string, ReactNode>;
  detailActions?: ReactNode;
  /** Stays in view under the transcript while it is live. */
  dock?: ReactNode;
  children?: ReactNode;
}

/** A session's record, or a report that has been put in its shape. */
export function RecordView({ record, facts, detailActions, dock, children }: RecordViewProps): ReactNode {
  const { variables, end_reason, created_at, ended_at, status } = record;
  const { number, identifier } = knownCaller(record);
  const [{ call, line }] = useParameters();
  const linked = useMemo((): Spot => ({ call, line: line === undefined ? undefined : Number(line) }), [call, line]);
  const [chosen, choose] = useState<Spot>();
  const turns = useMemo(() => turnsOf(record), [record]);
  return (
    <>
      <Troubles record={record} onShow={choose} />
      <Facts className="figures" of={figuresOf(record, turns)} />
      <div className="record">
        <Follow isLive={status === "active"} startsAtEnd={!call && !line} dock={dock}>
          <Transcript {...{ record, turns }} wanted={chosen ?? linked} />
        </Follow>
        <div className="stack">
          {children}
          <AnalysisCard record={record} />
          <ChecksCard record={record} onShow={choose} />
          <Card title="Details" actions={detailActions}>
            <Facts
              of={{
                Number: number,
                Identifier: identifier,
                ...facts,
                Started: <Time of={created_at} format={dateAndClock} />,
                Ended: ended_at && <Time of={ended_at} format={dateAndClock} />,
                Ending: end_reason && endingName(end_reason),
              }}
            />
            {Object.keys(variables).length > 0 && <Code label="Variables" value={variables} />}
          </Card>
          {record.cost && <CostCard cost={record.cost} />}
          <UsageCard usage={record.usage} />
        </div>
      </div>
    </>
  );
}
