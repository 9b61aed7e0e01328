import { type ReactNode, use, useState } from "react";
import type { Comparison } from "../../src/agents/experiments/comparison.ts";
import type { ExperimentRow } from "../../src/store/schema/management.ts";
import { request } from "../api/client.ts";
import { useAction, useAll, useGet } from "../api/queries.ts";
import type { Agent, Finding, Version } from "../api/types.ts";
import type { Opened } from "../drafts/draft-page.tsx";
import { FormContext } from "../forms/field.tsx";
import { useIsAtLeast } from "../people/roles.ts";
import { Badge, Status } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { ConfirmButton } from "../ui/dialog.tsx";
import { dateAndTime, inWords } from "../ui/format.ts";
import { Card } from "../ui/page.tsx";
import { type Option, Select } from "../ui/select.tsx";
import { Failure, Findings, Loaded, Notice } from "../ui/states.tsx";
import { ComparisonTable } from "./experiment-comparison.tsx";

type Experiment = Omit<ExperimentRow, "basis_points"> & { share: number };

interface Reporting {
  /** The warnings of a change, which outlast the card that made it. */
  onFindings(findings: Finding[] | undefined): void;
}

const REFRESH_MS = 10_000;
const SHARES = [0, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 1];

const shareInWords = (share: number): string => `${Number((share * 100).toFixed(2))}% of callers`;

function ShareSelect({ value, onChange }: { value: number; onChange(share: number): void }): ReactNode {
  const options = [...new Set([...SHARES, value])]
    .sort((one, other) => one - other)
    .map((share): Option => [`${share}`, shareInWords(share)]);
  return (
    <Select aria-label="Share" options={options} value={`${value}`} onChange={(share) => onChange(Number(share))} />
  );
}

function StartCard({ saved, editor, onFindings }: Opened<Agent> & Reporting): ReactNode {
  const versions = useAll<Version>(`${editor.path}/versions`).data?.data ?? [];
  const [choice, setChoice] = useState<{ version?: string; share: number }>({ version: "draft", share: 0.1 });
  const start = useAction(
    () => request("POST", `${editor.path}/experiments`, choice),
    ({ findings }) => onFindings(findings),
  );
  const options: Option[] = [
    ["draft", "The saved draft"],
    ...versions.filter((each) => !each.is_published).map(({ id, version }): Option => [id, `Version ${version}`]),
  ];
  const isUnsaved = editor.isDirty && choice.version === "draft";
  return (
    <Card
      title="Try a version"
      about={`A share of new conversations gets it, and version ${saved.published_version} keeps the rest. A caller stays on the same side.`}
    >
      <div className="row">
        <Select
          aria-label="Candidate"
          options={options}
          value={choice.version}
          onChange={(version) => setChoice({ ...choice, version })}
        />
        <ShareSelect value={choice.share} onChange={(share) => setChoice({ ...choice, share })} />
        <Button tone="primary" busy={start.isPending || isUnsaved} onClick={() => start.mutate()}>
          Start
        </Button>
      </div>
      {isUnsaved && <Notice>Save your edits first. Publishing would give them to every caller.</Notice>}
      <Failure error={start.error} />
    </Card>
  );
}

function ExperimentCard({
  path,
  experiment,
  canUndo,
  onFindings,
}: Reporting & {
  path: string;
  experiment: Experiment;
  canUndo: boolean;
}): ReactNode {
  const { status, share, control_version, candidate_version, created_at, ended_at } = experiment;
  const isRunning = status === "running";
  const query = useGet<{ comparison: Comparison }>(path, { refetchInterval: isRunning && REFRESH_MS });
  const change = useAction((next: number) => request("PATCH", path, { share: next }));
  const end = async (how: string): Promise<void> => onFindings((await request("POST", `${path}/${how}`)).findings);
  const actions = (
    <>
      {useIsAtLeast("editor") && isRunning && <ShareSelect value={share} onChange={change.mutate} />}
      {(isRunning || canUndo) && (
        <ConfirmButton
          verb="Roll back"
          subject={`to version ${control_version}`}
          consequence={`All new conversations get version ${control_version}. Those under way keep theirs, and the draft stays as it is.`}
          run={() => end("rollback")}
        >
          Roll back
        </ConfirmButton>
      )}
      {isRunning && (
        <ConfirmButton
          tone="primary"
          verb="Promote"
          subject={`version ${candidate_version}`}
          consequence="It is published, and all new conversations get it. The draft stays as it is."
          run={() => end("promote")}
        >
          Promote
        </ConfirmButton>
      )}
    </>
  );
  return (
    <Card title={`Version ${candidate_version} against version ${control_version}`} actions={actions} flush>
      <div className="stack experiment-notes">
        <p className="row faint">
          {isRunning ? <Status of={status} /> : <Badge>{inWords(status)}</Badge>}
          {ended_at
            ? `From ${dateAndTime(created_at)} to ${dateAndTime(ended_at)}.`
            : `Since ${dateAndTime(created_at)}, on ${shareInWords(share)}. Publishing another version ends it.`}
        </p>
        <Failure error={change.error} />
        <Findings of={query.data?.findings} />
      </div>
      <Loaded query={query}>{({ comparison }) => <ComparisonTable {...{ comparison, experiment }} />}</Loaded>
    </Card>
  );
}

export function ExperimentTab(opened: Opened<Agent>): ReactNode {
  const { saved, editor } = opened;
  const path = `${editor.path}/experiments`;
  const query = useGet<Experiment[]>(path);
  const [chosen, setChosen] = useState<string>();
  const [findings, onFindings] = useState<Finding[]>();
  const toDo = use(FormContext).findings;
  const mayEdit = useIsAtLeast("editor");
  if (!saved.published_version)
    return <Notice>Publish the agent first. An experiment compares another version with that one.</Notice>;
  return (
    <Loaded query={query}>
      {(all) => {
        const [latest] = all;
        const shown = all.find(({ id }) => id === chosen) ?? latest;
        const canUndo =
          shown === latest && shown?.status === "promoted" && shown.candidate_version === saved.published_version;
        const options = all.map(
          (each): Option => [each.id, `Version ${each.candidate_version}, ${dateAndTime(each.created_at)}`],
        );
        return (
          <>
            {!latest && !mayEdit && <Notice>No other version has been tried on callers.</Notice>}
            {mayEdit && latest?.status !== "running" && <StartCard {...opened} onFindings={onFindings} />}
            <Findings of={findings?.filter(({ message }) => !toDo.some((task) => task.message === message))} />
            {all.length > 1 && (
              <div className="row">
                <Select
                  aria-label="Experiment"
                  options={options}
                  value={shown?.id}
                  onChange={(id) => setChosen(id === latest?.id ? undefined : id)}
                />
              </div>
            )}
            {shown && (
              <ExperimentCard
                key={shown.id}
                path={`${path}/${shown.id}`}
                experiment={shown}
                canUndo={canUndo}
                onFindings={onFindings}
              />
            )}
          </>
        );
      }}
    </Loaded>
  );
}
