import { Bot } from "lucide-react";
import type { ReactNode } from "react";
import { useGet } from "../api/queries.ts";
import type { Named, Tool } from "../api/types.ts";
import { DraftPage, type Opened } from "../drafts/draft-page.tsx";
import { Card } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, List, Subject } from "../ui/table.tsx";
import { ToolForm } from "./tool-form.tsx";
import { ToolRunner } from "./tool-runner.tsx";

type User = Named & { version: number | null };

const COLUMNS: Column<User>[] = [
  { name: "Agent", cell: ({ id, name }) => <Subject href={`#/agents/${id}/tools`}>{name}</Subject> },
  { name: "In", cell: ({ version }) => (version ? `Published version ${version}` : "Draft") },
];

function Usage({ saved, editor }: Opened<Tool>): ReactNode {
  const health = (
    <a className="button" href={`#/health?tool=${saved.key}`}>
      Tool health
    </a>
  );
  return (
    <Card title="Used by" about="Publish offers your changes to each of these." actions={health} flush>
      <List
        query={useGet<User[]>(`${editor.path}/usage`)}
        columns={COLUMNS}
        keyOf={({ id, version }) => `${id} ${version}`}
        empty={
          <Empty icon={Bot} title="No agent uses it">
            Add it on an agent's Tools tab.
          </Empty>
        }
      />
    </Card>
  );
}

function Tester({ editor }: Opened<Tool>): ReactNode {
  // A type may add parameters that the draft does not list.
  const offered = useGet<{ parameters_schema?: object }>(`${editor.path}/preview`).data?.data;
  return (
    <>
      <div className="tester-head">
        <h2>Test</h2>
      </div>
      <div className="log stack">
        <ToolRunner
          path={`${editor.path}/test`}
          editor={editor}
          parameters={offered?.parameters_schema}
          identity={{ enabled: true }}
        />
      </div>
    </>
  );
}

export function ToolPage({ id, tab }: { id: string; tab?: string }): ReactNode {
  return (
    <DraftPage<Tool>
      kind="tools"
      {...{ id, tab }}
      tabs={(opened) => ({ Definition: <ToolForm {...opened.editor.fields} />, Usage: <Usage {...opened} /> })}
      tester={(opened) => <Tester {...opened} />}
    />
  );
}
