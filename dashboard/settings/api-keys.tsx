import { KeyRound } from "lucide-react";
import type { ReactNode } from "react";
import { usePages } from "../api/pages.ts";
import type { ApiKey } from "../api/types.ts";
import { ResourceForm } from "../forms/form.tsx";
import { Badge } from "../ui/badge.tsx";
import { Code } from "../ui/code.tsx";
import { count } from "../ui/format.ts";
import { DeleteButton, NewButton } from "../ui/row-actions.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, List, Subject, Time } from "../ui/table.tsx";
import { SettingsPage } from "../workspace/settings-page.tsx";

const SCOPES: Record<ApiKey["scope"], string> = {
  admin: "Do anything",
  read: "Only read",
  sessions: "Only hold conversations",
};

const COLUMNS: Column<ApiKey>[] = [
  { name: "Key", cell: ({ name, hint }) => <Subject detail={`Ends in ${hint}`}>{name}</Subject> },
  { name: "May", cell: ({ scope }) => <Badge>{SCOPES[scope]}</Badge> },
  {
    name: "Limit",
    kind: "minor",
    cell: ({ requests_per_minute: limit }) => (limit ? `${count(limit)} a minute` : "Usual"),
  },
  { name: "Made", kind: "minor", cell: ({ created_at }) => <Time of={created_at} /> },
  {
    name: "Actions",
    kind: "actions",
    cell: ({ id, name }) => (
      <DeleteButton
        path={`/api-keys/${id}`}
        verb="Revoke"
        subject={name}
        consequence="It stops working at once, and whoever signed in with it is signed out."
      />
    ),
  },
];

export function ApiKeyList(): ReactNode {
  const form = (close: () => void): ReactNode => (
    <ResourceForm<{ key: string }>
      collection="/api-keys"
      close={close}
      outcome={({ key }) => <Code label="Copy it now: it is shown this once" value={key} />}
    />
  );
  return (
    <SettingsPage
      title="API keys"
      about="For your servers and scripts."
      actions={<NewButton heading="New key" content={form} />}
    >
      <List
        {...usePages<ApiKey>("/api-keys")}
        columns={COLUMNS}
        empty={
          <Empty icon={KeyRound} title="No stored keys">
            The key in CALLWRIGHT_API_KEY works, and is not listed.
          </Empty>
        }
      />
    </SettingsPage>
  );
}
