import { Copy, Trash2 } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { findingsOf, request } from "../api/client.ts";
import { useGet } from "../api/queries.ts";
import { type Draft, type DraftKind, type Finding, isValues } from "../api/types.ts";
import { FormContext, hasError } from "../forms/field.tsx";
import { JSON_TEXT, JsonField } from "../forms/inputs.tsx";
import { type Schema, useBodySchema } from "../forms/schema.ts";
import type { FieldsProps } from "../forms/schema-field.tsx";
import { isUnparsed } from "../forms/unparsed.ts";
import { navigate } from "../location.ts";
import { Badge } from "../ui/badge.tsx";
import { ActionButton, Button } from "../ui/button.tsx";
import { ConfirmButton } from "../ui/dialog.tsx";
import { counted } from "../ui/format.ts";
import { Card, Disclosure, Page, Tabs } from "../ui/page.tsx";
import { Failure, FaultBoundary, Findings, Loaded, Notice } from "../ui/states.tsx";
import { DraftStatus } from "./draft-list.tsx";
import { type Editor, useEditor } from "./use-editor.ts";
import { Versions } from "./versions.tsx";

const LISTS: Record<DraftKind, [href: string, label: string]> = {
  assistants: ["#/agents", "Agents"],
  tools: ["#/tools", "Tools"],
};

export interface Opened<Saved> {
  saved: Saved;
  editor: Editor;
  /** The published version is not what is on show. */
  isAhead: boolean;
}

interface DraftPageProps<Saved> {
  kind: DraftKind;
  id: string;
  tab: string | undefined;
  /** By name. Versions, JSON and Test follow them. */
  tabs(opened: Opened<Saved>): Record<string, ReactNode>;
  /** Beside the tabs on a wide screen, and otherwise a tab of its own. */
  tester(opened: Opened<Saved>): ReactNode;
}

/** The editor of an agent or a tool. */
export function DraftPage<Saved extends Draft>(props: DraftPageProps<Saved>): ReactNode {
  const draft = useGet<Saved>(`/${props.kind}/${props.id}`);
  const schema = useBodySchema(`/${props.kind}`);
  if (draft.data && schema.data)
    return (
      <Editing {...props} saved={draft.data.data} findings={draft.data.findings ?? []} schema={schema.data.data} />
    );
  return (
    <Page title={props.kind === "tools" ? "Tool" : "Agent"} back={LISTS[props.kind]}>
      <Loaded<unknown> query={draft.data ? schema : draft}>{() => null}</Loaded>
    </Page>
  );
}

function Editing<Saved extends Draft>({
  kind,
  tab = "",
  tabs,
  tester,
  saved,
  findings,
  schema,
}: DraftPageProps<Saved> & { saved: Saved; findings: Finding[]; schema: Schema }): ReactNode {
  const editor = useEditor(kind, saved, schema);
  const { path, isDirty, isBusy, perform } = editor;
  // An attached tool's new version changes what an agent would publish, though not its draft.
  const changes = useGet<unknown[]>(saved.published_version ? `${path}/versions/published/diff` : undefined).data?.data;
  const isChanged = saved.has_unpublished_changes || Boolean(changes?.length);
  const opened = { saved, editor, isAhead: isChanged || isDirty };
  const panels = {
    ...tabs(opened),
    Versions: <Versions {...{ saved, editor }} />,
    JSON: <WholeJson {...editor.fields} />,
  };
  const [name = "", panel] =
    Object.entries(panels).find(([title]) => title.toLowerCase() === tab) ?? Object.entries(panels)[0] ?? [];

  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (event.key !== "s" || !(event.metaKey || event.ctrlKey)) return;
      event.preventDefault();
      if (isDirty) perform("save");
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });

  const [list] = LISTS[kind];
  const duplicate = async (): Promise<void> =>
    navigate(`${list.slice(1)}/${(await request<Draft>("POST", `${path}/duplicate`)).data.id}`);
  const remove = async (): Promise<void> => {
    await request("DELETE", path);
    editor.discard();
    navigate(list.slice(1));
  };
  const actions = (
    <>
      <ActionButton tone="quiet" icon={Copy} label="Duplicate" run={duplicate} done="This is the copy" />
      <ConfirmButton
        tone="quiet"
        icon={Trash2}
        verb="Delete"
        subject={saved.name}
        consequence="Its draft and its versions are deleted for good."
        run={remove}
      />
      {isDirty && (
        <ConfirmButton
          verb="Discard"
          subject="your edits"
          consequence="The draft goes back to what was last saved."
          run={async () => editor.discard()}
        >
          Discard
        </ConfirmButton>
      )}
      <Button busy={isBusy || !isDirty} onClick={() => perform("save")}>
        Save
      </Button>
      <Button tone="primary" busy={isBusy || !opened.isAhead} onClick={() => perform("publish")}>
        Publish
      </Button>
    </>
  );
  const badge = isDirty ? (
    <Badge tone="warn">Unsaved</Badge>
  ) : (
    <DraftStatus of={{ ...saved, has_unpublished_changes: isChanged }} />
  );
  return (
    <div className="workbench" data-testing={tab === "test"} data-unsaved={isDirty}>
      <Page title={saved.name} back={LISTS[kind]} {...{ badge, actions }}>
        <Tabs
          base={`${list.slice(1)}/${saved.id}`}
          names={[...Object.keys(panels), "Test"]}
          current={name.toLowerCase()}
        />
        <Alerts {...{ saved, editor, findings }} />
        <div className="stack panel">
          <FormContext value={{ subject: kind, findings: editor.error ? findingsOf(editor.error) : findings }}>
            <FaultBoundary key={name}>{panel}</FaultBoundary>
          </FormContext>
        </div>
      </Page>
      <aside className="tester" aria-label="Test">
        <FaultBoundary>{tester(opened)}</FaultBoundary>
      </aside>
    </div>
  );
}

function Alerts({ saved, editor, findings }: { saved: Draft; editor: Editor; findings: Finding[] }): ReactNode {
  if (editor.isStale)
    return (
      <Notice level="warning" actions={<Button onClick={() => editor.perform("overwrite")}>Save mine over it</Button>}>
        The draft has been changed elsewhere since you began. Saving replaces only the fields that you edited.
      </Notice>
    );
  return (
    <>
      <Failure error={editor.error} />
      {saved.origin && editor.isDirty && (
        <Notice>
          This comes from <code>{saved.origin}</code>. Loading that again replaces what you save here.
        </Notice>
      )}
      {findings.length > 0 && !editor.error && (
        <Disclosure
          className="group panel"
          summary={<strong>{counted(findings.length, "finding")}</strong>}
          needsAttention={hasError(findings)}
        >
          <Findings of={findings} />
        </Disclosure>
      )}
    </>
  );
}

/** While the text is no JSON object, the form keeps it as the field `JSON`, which stops a save. */
function WholeJson({ value: { JSON: unparsed, ...value }, onChange }: FieldsProps): ReactNode {
  const change = (next: unknown): void => {
    if (isValues(next) && !isUnparsed(next)) onChange(next);
    else
      onChange({
        ...value,
        JSON: isUnparsed(next) ? next : { $unparsed: JSON_TEXT.write(next), problem: "Write a JSON object." },
      });
  };
  return (
    <Card title="The whole draft" about="The same fields as the other tabs, as the API takes them.">
      <JsonField label="Definition" path="JSON" rows={20} value={unparsed ?? value} onChange={change} />
    </Card>
  );
}
