import { BookOpen } from "lucide-react";
import type { ReactNode } from "react";
import { usePages } from "../api/pages.ts";
import type { Named } from "../api/types.ts";
import { ResourceForm } from "../forms/form.tsx";
import { navigate } from "../location.ts";
import { count } from "../ui/format.ts";
import { Page } from "../ui/page.tsx";
import { NewButton } from "../ui/row-actions.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, List, Subject } from "../ui/table.tsx";

export const BASES = "/knowledge-bases";

export interface KnowledgeBase extends Named {
  description: string;
  embedding: { provider: string; model?: string };
  documents: number;
  passages: number;
}

const COLUMNS: Column<KnowledgeBase>[] = [
  {
    name: "Knowledge base",
    cell: ({ id, name, description }) => (
      <Subject href={`#/knowledge/${id}`} detail={description}>
        {name}
      </Subject>
    ),
  },
  {
    name: "Searched by",
    kind: "minor",
    cell: ({ embedding }) => (embedding.provider === "none" ? "Words" : "Words and meaning"),
  },
  { name: "Documents", kind: "number", cell: ({ documents }) => count(documents) },
  { name: "Passages", kind: "minor number", cell: ({ passages }) => count(passages) },
];

export function KnowledgeList(): ReactNode {
  const form = (close: () => void): ReactNode => (
    <ResourceForm<Named> collection={BASES} close={close} onDone={({ id }) => navigate(`/knowledge/${id}`)} />
  );
  return (
    <Page
      title="Knowledge"
      about="Documents that an agent can search."
      actions={<NewButton heading="New knowledge base" content={form} />}
    >
      <List
        {...usePages<KnowledgeBase>(BASES)}
        columns={COLUMNS}
        empty={
          <Empty icon={BookOpen} title="No knowledge bases yet">
            Upload documents, and attach them to an agent.
          </Empty>
        }
      />
    </Page>
  );
}
