import { Bot, MessageCircle } from "lucide-react";
import type { ReactNode } from "react";
import { type Agent, textIn, valuesIn } from "../api/types.ts";
import { DraftList, DraftStatus } from "../drafts/draft-list.tsx";
import { useIsAtLeast } from "../people/roles.ts";
import { NextStep } from "../start/progress.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, Subject, Time } from "../ui/table.tsx";
import { Beginnings, ImportButton, NewAgentButton } from "./new-agent.tsx";

const COLUMNS: Column<Agent>[] = [
  {
    name: "Agent",
    cell: ({ id, name, description, first_message }) => (
      <Subject href={`#/agents/${id}`} detail={description ?? textIn(first_message)}>
        {name}
      </Subject>
    ),
  },
  { name: "Status", kind: "minor", cell: (agent) => <DraftStatus of={agent} /> },
  {
    name: "Model",
    kind: "minor",
    cell: ({ model }) => textIn(valuesIn(model).name ?? valuesIn(model).provider) || "Automatic",
  },
  { name: "Tools", kind: "minor number", cell: ({ tools }) => tools.length },
  { name: "Edited", kind: "minor", cell: ({ updated_at }) => <Time of={updated_at} /> },
];

const TALK: Column<Agent> = {
  name: "Actions",
  kind: "actions",
  cell: ({ id, name }) => (
    <a className="button" href={`#/agents/${id}/test?start=text`} aria-label={`Talk to ${name}`}>
      <MessageCircle />
      Talk
    </a>
  ),
};

export function AgentList(): ReactNode {
  const mayEdit = useIsAtLeast("editor");
  const actions = (
    <>
      <ImportButton />
      <NewAgentButton tone="primary" />
    </>
  );
  const firstAgent = (
    <div className="stack first-agent">
      <strong>No agents yet</strong>
      <Beginnings />
    </div>
  );
  return (
    <Page title="Agents" about="An agent is a prompt, a model and its tools." actions={actions}>
      <NextStep />
      <DraftList
        kind="assistants"
        columns={mayEdit ? [...COLUMNS, TALK] : COLUMNS}
        empty={mayEdit ? firstAgent : <Empty icon={Bot} title="No agents yet" />}
      />
    </Page>
  );
}
