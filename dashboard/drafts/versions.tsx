import { diffWordsWithSpace } from "diff";
import { History } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import type { Change } from "../../src/agents/drafts/changes.ts";
import { request } from "../api/client.ts";
import { usePages } from "../api/pages.ts";
import { useGet } from "../api/queries.ts";
import type { Draft, Version } from "../api/types.ts";
import { Status } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { ConfirmButton } from "../ui/dialog.tsx";
import { readable } from "../ui/format.ts";
import { Card } from "../ui/page.tsx";
import { type Option, Select } from "../ui/select.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Column, List, Time } from "../ui/table.tsx";
import type { Editor } from "./use-editor.ts";

const DIFF_PATIENCE_MS = 100;

function Difference({ path, from, to }: Change): ReactNode {
  const parts = useMemo(() => {
    const [before, after] = [readable(from), readable(to)];
    const whole = [
      { value: before, removed: true, added: false },
      { value: after, removed: false, added: true },
    ];
    const words = diffWordsWithSpace(before, after, { timeout: DIFF_PATIENCE_MS }) ?? whole;
    // Of a text that was rewritten, the few words that happen to recur are only noise.
    const shared = words.reduce((sum, { value, added, removed }) => sum + (added || removed ? 0 : value.length), 0);
    return shared > Math.min(before.length, after.length) / 2 ? words : whole;
  }, [from, to]);
  return (
    <figure className="code difference">
      <figcaption>{path}</figcaption>
      <pre>
        {parts.map(({ value, added, removed }, index) => {
          const Part = added ? "ins" : removed ? "del" : "span";
          return <Part key={index}>{value}</Part>;
        })}
      </pre>
    </figure>
  );
}

export function Versions({ saved, editor }: { saved: Draft; editor: Editor }): ReactNode {
  const path = `${editor.path}/versions`;
  const pages = usePages<Version>(path);
  const [{ from = saved.published_version?.toString(), to = "draft" }, setCompared] = useState<{
    from?: string;
    to?: string;
  }>({});
  const changes = useGet<Change[]>(from && `${path}/${from}/diff?to=${to}`);
  const options = (pages.query.data?.data ?? []).map(({ version }): Option => [`${version}`, `Version ${version}`]);

  const restore = async (version: number): Promise<void> => {
    await request("POST", `${path}/${version}/restore`);
    editor.discard();
  };
  const columns: Column<Version>[] = [
    {
      name: "Version",
      cell: ({ version, is_published }) => (
        <span className="row">
          <strong>Version {version}</strong>
          {is_published && <Status of="published" />}
        </span>
      ),
    },
    { name: "Made", kind: "minor", cell: ({ created_at }) => <Time of={created_at} /> },
    {
      name: "Actions",
      kind: "actions",
      cell: ({ version }) => (
        <>
          {version > 1 && (
            <Button tone="quiet" onClick={() => setCompared({ from: `${version - 1}`, to: `${version}` })}>
              Changes
            </Button>
          )}
          <ConfirmButton
            tone="quiet"
            verb="Restore"
            subject={`version ${version}`}
            consequence="It replaces the draft, and any unsaved edits. Nothing changes for callers until you publish."
            run={() => restore(version)}
          >
            Restore
          </ConfirmButton>
        </>
      ),
    },
  ];
  const range = (
    <>
      <Select
        aria-label="Compare from"
        options={options}
        value={from}
        onChange={(next) => setCompared({ from: next, to })}
      />
      to
      <Select
        aria-label="Compare to"
        options={[["draft", "Saved draft"], ...options]}
        value={to}
        onChange={(next) => setCompared({ from, to: next })}
      />
    </>
  );
  return (
    <>
      {from && (
        <Card title="Changes" actions={range}>
          <Loaded query={changes}>
            {(list) =>
              list.length === 0 ? (
                <p className="faint">These two are the same.</p>
              ) : (
                list.map((change) => <Difference key={change.path} {...change} />)
              )
            }
          </Loaded>
        </Card>
      )}
      <Card title="Versions" about="A version never changes. A conversation keeps the one that it started with." flush>
        <List
          {...pages}
          columns={columns}
          empty={
            <Empty icon={History} title="Nothing is published yet">
              Publishing makes version 1.
            </Empty>
          }
        />
      </Card>
    </>
  );
}
