import { LockKeyhole } from "lucide-react";
import type { ReactNode } from "react";
import { usePages } from "../api/pages.ts";
import type { Named } from "../api/types.ts";
import { Badge } from "../ui/badge.tsx";
import { Page } from "../ui/page.tsx";
import { EditButton, NewButton } from "../ui/row-actions.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, List, Subject, Time } from "../ui/table.tsx";
import { CredentialForm } from "./credential-form.tsx";
import { DeleteUnused } from "./delete-unused.tsx";

interface Credential extends Named {
  kind: "value" | "oauth2";
  inline: boolean;
  updated_at: string;
}

const formFor =
  (existing?: Credential) =>
  (close: () => void): ReactNode => <CredentialForm {...{ existing, close }} />;

const COLUMNS: Column<Credential>[] = [
  {
    name: "Credential",
    cell: ({ name, inline }) => (
      <Subject detail={!inline && /^[\w-]+$/.test(name) && <code>{`{{secret.${name}}}`}</code>}>{name}</Subject>
    ),
  },
  {
    name: "Kind",
    kind: "minor",
    cell: ({ kind, inline }) => (
      <Badge>{inline ? "From a tool or file" : kind === "oauth2" ? "OAuth 2" : "Secret"}</Badge>
    ),
  },
  { name: "Changed", kind: "minor", cell: ({ updated_at }) => <Time of={updated_at} /> },
  {
    name: "Actions",
    kind: "actions",
    cell: (credential) => (
      <>
        {!credential.inline && <EditButton heading={`Change ${credential.name}`} content={formFor(credential)} />}
        <DeleteUnused
          path={`/credentials/${credential.id}`}
          subject={credential.name}
          consequence="Nothing uses it. Its value cannot be recovered."
        />
      </>
    ),
  },
];

export function CredentialList(): ReactNode {
  return (
    <Page
      title="Credentials"
      about="Stored encrypted. No page, record or prompt ever shows a value."
      actions={<NewButton heading="New credential" content={formFor()} />}
    >
      <List
        {...usePages<Credential>("/credentials")}
        columns={COLUMNS}
        empty={
          <Empty icon={LockKeyhole} title="No credentials yet">
            Store a key once, and name it in any tool.
          </Empty>
        }
      />
    </Page>
  );
}
