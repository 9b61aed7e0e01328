import { Download, KeyRound, Trash2, Wallet } from "lucide-react";
import type { ReactNode } from "react";
import type { Workspace } from "../../src/definitions/workspace.ts";
import { apiUrl, request } from "../api/client.ts";
import { usePages } from "../api/pages.ts";
import { useGet } from "../api/queries.ts";
import { textIn } from "../api/types.ts";
import { Form } from "../forms/form.tsx";
import { TextField } from "../people/text-field.tsx";
import { AllowanceCard } from "../settings/budget.tsx";
import { Code } from "../ui/code.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { money } from "../ui/format.ts";
import { EditButton, NewButton } from "../ui/row-actions.tsx";
import { type Column, List, Subject, Time } from "../ui/table.tsx";
import { SettingsPage } from "./settings-page.tsx";
import { WorkspaceForm } from "./workspace-form.tsx";

const PATH = "/workspaces";

interface Costs {
  workspaces: { workspace_id: string; known: number; total: number | null }[];
}

const showKey = (key: string): ReactNode => (
  <>
    <p>Whoever signs in with this key owns that workspace, and can invite its people.</p>
    <Code label="Copy it now: it is shown this once" value={key} />
  </>
);

function DeleteForm({ workspace: { id, name }, close }: { workspace: Workspace; close(): void }): ReactNode {
  return (
    <Form
      name={`delete ${id}`}
      verb="Delete for good"
      send={async ({ typed }) => {
        if (textIn(typed).trim() !== name) throw new Error("That is not its name, so nothing was deleted.");
        return request("DELETE", `${PATH}/${id}`);
      }}
      onDone={close}
      onCancel={close}
    >
      {({ value, onChange }) => (
        <>
          <p>
            Its live conversations end and its people are signed out. Its agents, conversations and recordings are
            deleted, and cannot be brought back.
          </p>
          <TextField
            label="Type its name"
            name="typed"
            autoComplete="off"
            value={textIn(value.typed)}
            onChange={({ target }) => onChange({ typed: target.value })}
          />
        </>
      )}
    </Form>
  );
}

function Actions({ workspace }: { workspace: Workspace }): ReactNode {
  const { id, name } = workspace;
  const path = `${PATH}/${id}`;
  const titled = (heading: string) => ({ tone: "quiet", label: heading, heading }) as const;
  const keyForm = (close: () => void): ReactNode => (
    <Form<{ key: string }>
      name={`${path}/api-keys`}
      verb="Make key"
      send={() => request("POST", `${path}/api-keys`, {})}
      outcome={({ key }) => showKey(key)}
      onDone={close}
      onCancel={close}
    >
      {() => <p>For when its people have lost their way in. Its other keys keep working.</p>}
    </Form>
  );
  return (
    <>
      <EditButton
        heading={`Edit ${name}`}
        content={(close) => (
          <WorkspaceForm existing={workspace} parts={["name", "grants", "limits"]} {...{ path, close }} />
        )}
      />
      <DialogButton
        icon={Wallet}
        {...titled(`Budget of ${name}`)}
        content={() => <AllowanceCard path={`${path}/budget`} />}
      />
      <DialogButton icon={KeyRound} {...titled(`New key for ${name}`)} content={keyForm} />
      <a
        className="button quiet icon-only"
        href={apiUrl(`${path}/export`)}
        download
        aria-label={`Export ${name}`}
        title={`Export ${name}`}
      >
        <Download />
      </a>
      <DialogButton
        icon={Trash2}
        {...titled(`Delete ${name}`)}
        content={(close) => <DeleteForm {...{ workspace, close }} />}
      />
    </>
  );
}

export function WorkspaceList(): ReactNode {
  const costs = useGet<Costs>("/costs/workspaces").data?.data.workspaces;
  const columns: Column<Workspace>[] = [
    { name: "Workspace", cell: ({ id, name }) => <Subject detail={id === "default" && "Yours"}>{name}</Subject> },
    {
      name: "Cost this month",
      kind: "minor number",
      cell({ id }) {
        const cost = costs?.find(({ workspace_id }) => workspace_id === id);
        return cost && `${cost.total === null ? "At least " : ""}${money(cost.known)}`;
      },
    },
    { name: "Made", kind: "minor", cell: ({ created_at }) => <Time of={created_at} /> },
    {
      name: "Actions",
      kind: "actions",
      cell: (workspace) => workspace.id !== "default" && <Actions workspace={workspace} />,
    },
  ];
  const form = (close: () => void): ReactNode => (
    <WorkspaceForm<{ api_key: string }>
      path={PATH}
      parts={["name", "grants", "limits"]}
      outcome={({ api_key }) => showKey(api_key)}
      close={close}
    />
  );
  return (
    <SettingsPage
      title="Workspaces"
      about="Each keeps one client's or team's agents, conversations and keys apart."
      actions={<NewButton heading="New workspace" content={form} />}
    >
      <List {...usePages<Workspace>(PATH)} columns={columns} empty={null} />
    </SettingsPage>
  );
}
