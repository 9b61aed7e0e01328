import { History } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Change } from "../../src/agents/drafts/changes.ts";
import { usePages } from "../api/pages.ts";
import { useGet } from "../api/queries.ts";
import type { Draft, DraftKind, Version } from "../api/types.ts";
import { Status } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { Card } from "../ui/page.tsx";
import { type Option, Select } from "../ui/select.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Column, List, Time } from "../ui/table.tsx";
import { Differences } from "./differences.tsx";
import { Restore } from "./restore.tsx";
import type { Editor } from "./use-editor.ts";

export function Versions({ kind, saved, editor }: { kind: DraftKind; saved: Draft; editor: Editor }): ReactNode {
  const path = `${editor.path}/versions`;
  const pages = usePages<Version>(path);
  const [{ from = saved.published_version?.toString(), to = "draft" }, setCompared] = useState<{
    from?: string;
    to?: string;
  }>({});
  const changes = useGet<Change[]>(from && `${path}/${from}/diff?to=${to}&with_names=true&with_tool_drafts=true`);
  const options = (pages.query.data?.data ?? []).map(({ version }): Option => [`${version}`, `Version ${version}`]);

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
          <DialogButton
            tone="quiet"
            heading={`Restore version ${version}?`}
            wide
            content={(close) => <Restore {...{ kind, saved, editor, version, close }} />}
          >
            Restore
          </DialogButton>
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
                <Differences kind={kind} changes={list} />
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
