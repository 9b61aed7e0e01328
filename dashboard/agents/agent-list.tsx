import { Bot, Import, MessageCircle, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { request } from "../api/client.ts";
import { type Agent, type Named, textIn, valuesIn } from "../api/types.ts";
import { DraftList, DraftStatus } from "../drafts/draft-list.tsx";
import { ResourceForm } from "../forms/form.tsx";
import { Fields } from "../forms/schema-field.tsx";
import { navigate } from "../location.ts";
import { ActionButton } from "../ui/button.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, Subject, Time } from "../ui/table.tsx";
import { EXAMPLE_AGENT } from "./example.ts";
import { ImportForm } from "./import-form.tsx";

const talkTo = (id: string): string => `/agents/${id}/test?start=text`;
const open = ({ id }: Named): void => navigate(`/agents/${id}`);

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
  {
    name: "Actions",
    kind: "actions",
    cell: ({ id, name }) => (
      <a className="button" href={`#${talkTo(id)}`} aria-label={`Talk to ${name}`}>
        <MessageCircle />
        Talk
      </a>
    ),
  },
];

export function AgentList(): ReactNode {
  const tryExample = async (): Promise<void> =>
    navigate(talkTo((await request<Named>("POST", "/assistants/import", EXAMPLE_AGENT)).data.id));
  const actions = (
    <>
      <DialogButton
        icon={Import}
        heading="Import an agent"
        wide
        content={(close) => <ImportForm onDone={open} onCancel={close} />}
      >
        Import
      </DialogButton>
      <DialogButton
        tone="primary"
        icon={Plus}
        heading="New agent"
        content={(close) => (
          <ResourceForm collection="/assistants" close={close} onDone={open}>
            {(fields) => <Fields {...fields} only={["name", "system_prompt"]} />}
          </ResourceForm>
        )}
      >
        New agent
      </DialogButton>
    </>
  );
  const example = (
    <ActionButton tone="primary" icon={MessageCircle} run={tryExample}>
      Talk to an example
    </ActionButton>
  );
  return (
    <Page title="Agents" about="An agent is a prompt, a model and its tools." actions={actions}>
      <DraftList
        kind="assistants"
        columns={COLUMNS}
        empty={
          <Empty icon={Bot} title="No agents yet" actions={example}>
            Start from a bike shop that looks things up and takes a booking. It needs no backend.
          </Empty>
        }
      />
    </Page>
  );
}
