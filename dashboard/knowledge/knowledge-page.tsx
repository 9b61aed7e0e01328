import { Bot, FileText, FileUp, Wrench } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Dependent } from "../../src/agents/drafts/dependents.ts";
import type { SearchHit } from "../../src/definitions/knowledge.ts";
import { request, withQuery } from "../api/client.ts";
import { usePages } from "../api/pages.ts";
import { useAction, useGet } from "../api/queries.ts";
import type { Finding, Named } from "../api/types.ts";
import { ResourceForm } from "../forms/form.tsx";
import { Fields } from "../forms/schema-field.tsx";
import { navigate } from "../location.ts";
import { useIsAtLeast } from "../people/roles.ts";
import { DeleteUnused, Users } from "../settings/delete-unused.tsx";
import { ActionButton, FileButton } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { count, counted } from "../ui/format.ts";
import { Card, Page } from "../ui/page.tsx";
import { DeleteButton, EditButton } from "../ui/row-actions.tsx";
import { SearchInput } from "../ui/search-input.tsx";
import { Empty, Findings, Loaded, Notice } from "../ui/states.tsx";
import { type Column, List, Subject, Time } from "../ui/table.tsx";
import { BASES, type KnowledgeBase } from "./knowledge-list.tsx";

interface Document extends Named {
  bytes: number;
  passages: number;
  created_at: string;
}

interface Passage {
  position: number;
  heading: string | null;
  page: number | null;
  text: string;
}

const placeOf = ({ heading, page }: Pick<Passage, "heading" | "page">): string[] =>
  [heading ?? [], page ? `page ${page}` : []].flat();

const PASSAGE_COLUMNS: Column<Passage>[] = [
  {
    name: "Passages, as a search returns them",
    cell: (passage) => <Code label={[passage.position + 1, ...placeOf(passage)].join(" · ")} value={passage.text} />,
  },
];

function Passages({ path }: { path: string }): ReactNode {
  return (
    <List
      {...usePages<Passage>(`${path}/passages`)}
      columns={PASSAGE_COLUMNS}
      keyOf={({ position }) => `${position}`}
      empty={<Empty icon={FileText} title="It has no text" />}
    />
  );
}

/** One bad file does not stop the others. Resolves to what went wrong, by file. */
export async function uploadEach(path: string, files: File[]): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const file of files) {
    const found = await request("POST", withQuery(path, { name: file.name }), file).then(
      (reply) => reply.findings ?? [],
      ({ message }: Error): Finding[] => [{ level: "error", path: "", message }],
    );
    for (const { level, message } of found)
      findings.push({ level, path: "", message: message.includes(file.name) ? message : `${file.name}: ${message}` });
  }
  return findings;
}

function Documents({ path }: { path: string }): ReactNode {
  const upload = useAction((files: File[]) => uploadEach(path, files));
  const columns: Column<Document>[] = [
    {
      name: "Document",
      cell: ({ name, bytes, passages }) => (
        <Subject detail={`${counted(passages, "passage")} · ${count(Math.ceil(bytes / 1000))} kB`}>{name}</Subject>
      ),
    },
    { name: "Added", kind: "minor", cell: ({ created_at }) => <Time of={created_at} /> },
    {
      name: "Actions",
      kind: "actions",
      cell: ({ id, name }) => (
        <>
          <DialogButton
            needs="viewer"
            tone="quiet"
            heading={name}
            wide
            content={() => <Passages path={`${path}/${id}`} />}
          >
            Read
          </DialogButton>
          <DeleteButton path={`${path}/${id}`} subject={name} consequence="Searches stop finding it at once." />
        </>
      ),
    },
  ];
  const add = useIsAtLeast("editor") && (
    <FileButton icon={FileUp} multiple onFiles={upload.mutate}>
      Upload
    </FileButton>
  );
  return (
    <>
      <div role="status" className="stack">
        {upload.isPending && <Notice>Reading and indexing {counted(upload.variables.length, "file")}…</Notice>}
        {Boolean(upload.data?.length) && (
          <Notice level="warning">
            <Findings of={upload.data} />
          </Notice>
        )}
      </div>
      <Card title="Documents" about="One with the same name is replaced." actions={add} flush>
        <List
          {...usePages<Document>(path)}
          columns={columns}
          empty={
            <Empty icon={FileText} title="No documents yet">
              Upload text, Markdown, HTML, PDF or Word files.
            </Empty>
          }
        />
      </Card>
    </>
  );
}

function Search({ path }: { path: string }): ReactNode {
  const [query, setQuery] = useState("");
  const hits = useGet<SearchHit[]>(query ? withQuery(path, { query }) : undefined);
  const show = ({ text, score, source }: SearchHit, index: number): ReactNode => (
    <Code
      key={index}
      label={[source.document, ...placeOf(source), `score ${score.toFixed(2)}`].join(" · ")}
      value={text}
    />
  );
  return (
    <Card title="Try a search" about="These passages are what the model would get.">
      <SearchInput label="Ask as a caller would" value={query} onChange={setQuery} />
      <Findings of={hits.data?.findings} />
      {query && (
        <Loaded query={hits}>
          {(found) => (found.length > 0 ? found.map(show) : <p className="faint">Nothing was found.</p>)}
        </Loaded>
      )}
    </Card>
  );
}

function UsedBy({ path }: { path: string }): ReactNode {
  return (
    <Card title="Used by" flush>
      <Loaded query={useGet<Dependent[]>(path)}>
        {(users) =>
          users.length > 0 ? (
            <Users of={users} />
          ) : (
            <Empty icon={Bot} title="No agent searches it yet">
              Open <a href="#/agents">an agent</a>, and attach it on the Tools tab.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

export function KnowledgePage({ id }: { id: string }): ReactNode {
  const path = `${BASES}/${id}`;
  const query = useGet<KnowledgeBase>(path);
  const base = query.data?.data;
  const makeTool = async ({ name, description }: KnowledgeBase): Promise<void> => {
    const tool = {
      name: `Search ${name}`.slice(0, 200),
      description: description || `Searches ${name} for the answer to a caller's question.`,
      type: "knowledge_base",
      config: { knowledge_base_id: id },
    };
    navigate(`/tools/${(await request<Named>("POST", "/tools", tool)).data.id}`);
  };
  const form = (close: () => void): ReactNode => (
    <ResourceForm collection={BASES} existing={base} close={close}>
      {(fields) => <Fields {...fields} except={["embedding"]} />}
    </ResourceForm>
  );
  const actions = base && (
    <>
      <EditButton heading={`Edit ${base.name}`} content={form} />
      <DeleteUnused
        path={path}
        subject={base.name}
        consequence="Nothing searches it. Its documents go too."
        leaveTo="/knowledge"
      />
      <ActionButton icon={Wrench} run={() => makeTool(base)} done="Add this tool on an agent's Tools tab">
        Make a tool of it
      </ActionButton>
    </>
  );
  return (
    <Page
      title={base?.name ?? "Knowledge base"}
      about={base?.description}
      back={["#/knowledge", "Knowledge"]}
      actions={actions}
    >
      <Loaded query={query}>
        {() => (
          <>
            <Documents path={`${path}/documents`} />
            <Search path={`${path}/search`} />
            <UsedBy path={`${path}/usage`} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
