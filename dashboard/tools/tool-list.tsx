import { Wrench } from "lucide-react";
import type { ReactNode } from "react";
import type { Tool } from "../api/types.ts";
import { DraftList, DraftStatus } from "../drafts/draft-list.tsx";
import { navigate } from "../location.ts";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, Subject, Time } from "../ui/table.tsx";
import { AddToolButton } from "./add-tool.tsx";
import { ToolTraits } from "./tool-form.tsx";

const COLUMNS: Column<Tool>[] = [
  {
    name: "Tool",
    cell: ({ id, name, description }) => (
      <Subject href={`#/tools/${id}`} detail={description}>
        {name}
      </Subject>
    ),
  },
  {
    name: "Kind",
    kind: "minor",
    cell: (tool) => (
      <span className="row">
        <ToolTraits of={tool} />
      </span>
    ),
  },
  { name: "Status", cell: (tool) => <DraftStatus of={tool} /> },
  { name: "Edited", kind: "minor", cell: ({ updated_at }) => <Time of={updated_at} /> },
];

export function ToolList(): ReactNode {
  const add = <AddToolButton tone="primary" onAdded={(ids) => ids.length === 1 && navigate(`/tools/${ids[0]}`)} />;
  return (
    <Page title="Tools" about="Versioned on their own, for any agent to attach." actions={add}>
      <DraftList
        kind="tools"
        columns={COLUMNS}
        empty={
          <Empty icon={Wrench} title="No stored tools yet">
            Tools that came in an agent's file are on that agent's Tools tab.
          </Empty>
        }
      />
    </Page>
  );
}
