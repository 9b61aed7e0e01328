import { Stethoscope } from "lucide-react";
import { type ReactNode, useState } from "react";
import { request } from "../api/client.ts";
import { useAction, useAgentNames, useAll } from "../api/queries.ts";
import type { Agent, CheckResult, DoctorReport } from "../api/types.ts";
import { Status } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { count, inWords } from "../ui/format.ts";
import { Page } from "../ui/page.tsx";
import { Select } from "../ui/select.tsx";
import { Empty, Failure, Loading, Notice } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { usePlainWords, useProviders } from "../workspace/providers.ts";

const WORST_FIRST = ["failed", "warning", "passed", "skipped"];
const MAX_AGENTS_SHOWN = 3;

/** Its name, where it is set up, and the tab of an agent that chooses it. */
const KINDS: Record<CheckResult["kind"], [name: string, page?: [slug: string, name: string], tab?: string]> = {
  agent: ["Agent"],
  model: ["Model", ["providers", "Open Providers"], "prompt"],
  transcriber: ["Transcriber", ["providers", "Open Providers"], "voice"],
  voice: ["Voice", ["providers", "Open Providers"], "voice"],
  carrier: ["Carrier", ["numbers", "Open Numbers"]],
  connection: ["Integration", ["integrations", "Open Integrations"], "tools"],
  public_url: ["Public address", ["start", "How to set it up"]],
  sign_in: ["Single sign-on", ["settings", "Open Settings"]],
};

function Service({ kind, name, status, message, assistant_ids }: CheckResult): ReactNode {
  const [kindName, page, tab = ""] = KINDS[kind];
  const [nameOf, plain] = [useAgentNames(), usePlainWords()];
  const [vendor = "", ...rest] = name.split(" ");
  const provider = useProviders().data?.data.find((each) => each.name === vendor)?.label;
  const label = provider ?? (kind === "carrier" || kind === "connection" ? inWords(vendor) : vendor);
  const more = assistant_ids.length - MAX_AGENTS_SHOWN;
  return (
    <div className="explanation">
      <strong>{`${kindName}: ${[label, ...rest.filter((word) => word !== "default")].join(" ")}`}</strong>
      <p>{plain(message).replace(/, or with PATCH \S+$/, ".")}</p>
      <p className="row faint">
        {page && status !== "passed" && <a href={`#/${page[0]}`}>{page[1]}</a>}
        {assistant_ids.length > 0 && "Used by"}
        {assistant_ids.slice(0, MAX_AGENTS_SHOWN).map((id) => (
          <a key={id} href={`#/agents/${id}${tab && `/${tab}`}`}>
            {nameOf(id)}
          </a>
        ))}
        {more > 0 && `and ${more} more`}
      </p>
    </div>
  );
}

const COLUMNS: Column<CheckResult>[] = [
  { name: "Service", cell: (check) => <Service {...check} /> },
  { name: "Status", cell: ({ status }) => <Status of={status} /> },
  { name: "Time", kind: "minor number", cell: ({ latency_ms: ms }) => (ms === null ? "" : `${count(ms)} ms`) },
];

export function DoctorPage(): ReactNode {
  const [agentId, setAgentId] = useState<string>();
  const doctor = useAction(() => request<DoctorReport>("POST", "/doctor", { assistant_id: agentId }));
  const published = useAll<Agent>("/assistants").data?.data.filter(({ published_version }) => published_version) ?? [];
  const checks = doctor.data?.data.checks
    .map((check, id) => ({ ...check, id }))
    .sort((a, b) => WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status));
  const failures = checks?.filter(({ status }) => status === "failed").length;
  const choose = (id: string | undefined): void => {
    setAgentId(id);
    doctor.reset();
  };
  return (
    <Page title="Doctor" about="Learn of a wrong key, voice or address here, and not from a caller.">
      <div className="filters">
        <Select
          options={published.map(({ id, name }) => [id, name])}
          aria-label="Agent"
          none="Everything"
          value={agentId}
          onChange={choose}
        />
        <Button tone="primary" icon={Stethoscope} busy={doctor.isPending} onClick={() => doctor.mutate()}>
          Run checks
        </Button>
      </div>
      <Failure error={doctor.error} />
      {checks && (
        <Notice level={failures ? "error" : "info"}>
          {failures ? `${failures} of ${checks.length} checks failed.` : "No check failed."}
        </Notice>
      )}
      <div className="list wordy">
        {checks && <Table<CheckResult> items={checks} columns={COLUMNS} />}
        {doctor.isPending && <Loading />}
        {!checks && !doctor.isPending && (
          <Empty icon={Stethoscope} title="Nothing checked yet">
            Each model, transcriber, voice, carrier and integration gets one small real request, which its vendor may
            bill.
          </Empty>
        )}
      </div>
    </Page>
  );
}
