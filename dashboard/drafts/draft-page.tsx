import { Copy, Trash2 } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { findingsOf, request } from "../api/client.ts";
import { useGet } from "../api/queries.ts";
import { type Draft, type DraftKind, isValues } from "../api/types.ts";
import { FormContext } from "../forms/field.tsx";
import { JSON_TEXT, JsonField } from "../forms/inputs.tsx";
import { type Schema, useBodySchema } from "../forms/schema.ts";
import type { FieldsProps } from "../forms/schema-field.tsx";
import { isUnparsed } from "../forms/unparsed.ts";
import { navigate } from "../location.ts";
import { useIsAtLeast } from "../people/roles.ts";
import { Badge } from "../ui/badge.tsx";
import { ActionButton, Button } from "../ui/button.tsx";
import { ConfirmButton } from "../ui/dialog.tsx";
import { Card, Page, Tabs } from "../ui/page.tsx";
import { FaultBoundary, Loaded } from "../ui/states.tsx";
import { Alerts } from "./alerts.tsx";
import { DraftStatus } from "./draft-list.tsx";
import { PublishButton, usePublication } from "./publish.tsx";
import { type Editor, useEditor } from "./use-editor.ts";
import { Versions } from "./versions.tsx";

const LISTS: Record<DraftKind, [href: string, label: string]> = {
  assistants: ["#/agents", "Agents"],
  tools: ["#/tools", "Tools"],
};

/** The tabs that hold nothing but fields. */
const FORMS = ["Prompt", "Voice", "Settings", "Definition", "JSON"];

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
  if (draft.data && schema.data) return <Editing {...props} saved={draft.data.data} schema={schema.data.data} />;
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
  schema,
}: DraftPageProps<Saved> & { saved: Saved; schema: Schema }): ReactNode {
  const editor = useEditor(kind, saved, schema);
  const { path, isDirty, isBusy } = editor;
  // The draft's own findings know nothing of its tools' unpublished changes.
  const publication = usePublication(path).data;
  const findings = publication?.findings ?? [];
  const { changes = [], shared_with = [] } = publication?.data ?? {};
  const isChanged = saved.has_unpublished_changes || changes.length > 0;
  const behind = kind === "tools" ? shared_with : [];
  const canEdit = useIsAtLeast("editor");
  const opened = { saved, editor, isAhead: isChanged || isDirty };
  const panels = {
    ...tabs(opened),
    Versions: <Versions {...{ kind, saved, editor }} />,
    JSON: <WholeJson {...editor.fields} />,
  };
  const [name = "", panel] =
    Object.entries(panels).find(([title]) => title.toLowerCase() === tab) ?? Object.entries(panels)[0] ?? [];

  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (event.key !== "s" || !(event.metaKey || event.ctrlKey)) return;
      event.preventDefault();
      if (isDirty) editor.save();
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
      <Button needs="editor" busy={isBusy || !isDirty} onClick={() => editor.save()}>
        Save
      </Button>
      <PublishButton {...{ kind, saved, editor }} isAhead={opened.isAhead || behind.length > 0} />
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
        <Alerts {...{ kind, saved, editor, findings, behind }} />
        <fieldset className="stack panel editable" disabled={!canEdit && FORMS.includes(name)}>
          <FormContext
            value={{
              subject: kind,
              findings: editor.error ? findingsOf(editor.error) : findings,
              agent: kind === "assistants" ? editor.fields.value : undefined,
            }}
          >
            <FaultBoundary key={name}>{panel}</FaultBoundary>
          </FormContext>
        </fieldset>
      </Page>
      <aside className="tester" aria-label="Test">
        <FaultBoundary>{tester(opened)}</FaultBoundary>
      </aside>
    </div>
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
