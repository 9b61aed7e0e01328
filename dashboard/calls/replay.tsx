import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import type { ReplayReport } from "../../src/scenarios/replay/report.ts";
import { request } from "../api/client.ts";
import { useAll } from "../api/queries.ts";
import type { Version } from "../api/types.ts";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { Card, Disclosure } from "../ui/page.tsx";
import { type Option, Select } from "../ui/select.tsx";
import { Failure, Loading, Notice } from "../ui/states.tsx";
import { CallCard } from "./call-card.tsx";
import { Line } from "./line.tsx";
import { SaveAsTest } from "./save-as-test.tsx";

type ReplayedTurn = ReplayReport["turns"][number];

const MODELS: Option[] = [
  ["real", "Ask the real model"],
  ["recorded", "Repeat what the model did"],
];

function Side({ title, of: { lines, tool_calls } }: { title: string; of: ReplayedTurn["recorded"] }): ReactNode {
  return (
    <div className="said">
      <small>{title}</small>
      {tool_calls.map((call, index) => (
        <CallCard key={index} call={call} />
      ))}
      {lines.map((line, index) => (
        <Line key={index} line={line} />
      ))}
    </div>
  );
}

function Comparison({
  turn,
  number,
  startsOpen,
}: {
  turn: ReplayedTurn;
  number: number;
  startsOpen: boolean;
}): ReactNode {
  const { caller, recorded, replayed, differences, reworded } = turn;
  const summary = (
    <>
      <strong>{caller === null ? "Opening" : `Turn ${number}`}</strong>
      <span className="faint">{caller}</span>
      {differences.length > 0 ? <Badge tone="bad">Differs</Badge> : <Badge>{reworded ? "Reworded" : "Same"}</Badge>}
    </>
  );
  return (
    <Disclosure summary={summary} startsOpen={startsOpen}>
      {differences.map((difference, index) => (
        <figure key={index} className="code difference">
          <figcaption>{difference.subject === "calls" ? "Tool calls" : difference.subject}</figcaption>
          <pre>
            <del>{difference.recorded}</del>
            <ins>{difference.replayed}</ins>
          </pre>
        </figure>
      ))}
      <div className="sides">
        <Side title="Then" of={recorded} />
        <Side title="Now" of={replayed} />
      </div>
    </Disclosure>
  );
}

function Report({ session_id, turns, diverged_at, notes, scenario }: ReplayReport): ReactNode {
  const place = diverged_at === 0 ? "the opening" : `turn ${diverged_at}`;
  return (
    <>
      <h3 role="status">
        {diverged_at === null ? "The same tool calls, and the same ending" : `It first differs in ${place}`}
      </h3>
      {notes.length > 0 && <Notice>{notes.join(" ")}</Notice>}
      <div className="said">
        {turns.map((turn, index) => (
          <Comparison key={index} turn={turn} number={index} startsOpen={index === diverged_at} />
        ))}
      </div>
      <Card
        title="Keep it as a test"
        about="The callwright test command runs this file. Check it for personal details before you share it."
        actions={<SaveAsTest id={session_id} scenario={scenario} />}
      >
        <Disclosure summary="Read it first">
          <Code label="Scenario" value={scenario} />
        </Disclosure>
      </Card>
    </>
  );
}

export function Replay({ id, agentId }: { id: string; agentId: string }): ReactNode {
  const versions = useAll<Version>(`/assistants/${agentId}/versions`).data?.data ?? [];
  const [choice, setChoice] = useState<{ version?: string; model?: string }>({ version: "draft", model: "real" });
  // Closing the dialog stops the model's requests.
  const [leaving] = useState(() => new AbortController());
  useEffect(() => () => leaving.abort(), [leaving]);
  const run = useMutation({
    mutationFn: () => request<ReplayReport>("POST", `/sessions/${id}/replay`, choice, { signal: leaving.signal }),
  });
  const options: Option[] = [
    ["draft", "The saved draft"],
    ...versions.map(({ id, version }): Option => [id, `Version ${version}`]),
  ];
  return (
    <>
      <p className="faint">
        The caller's lines come again, and each tool gets its recorded reply. No tool request is sent.
      </p>
      <div className="row">
        <Select
          aria-label="Against"
          options={options}
          value={choice.version}
          onChange={(version) => setChoice({ ...choice, version })}
        />
        <Select
          aria-label="Model"
          options={MODELS}
          value={choice.model}
          onChange={(model) => setChoice({ ...choice, model })}
        />
        <Button tone="primary" busy={run.isPending} onClick={() => run.mutate()}>
          Run
        </Button>
      </div>
      {run.isPending && <Loading />}
      <Failure error={run.error} />
      {run.data && <Report {...run.data.data} />}
    </>
  );
}
