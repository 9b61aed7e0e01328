import { LockKeyhole } from "lucide-react";
import { type ReactNode, useState } from "react";
import { usePages } from "../api/pages.ts";
import type { Named } from "../api/types.ts";
import { ResourceForm } from "../forms/form.tsx";
import { branchesOf, withValue } from "../forms/schema.ts";
import { Fields, FieldsOf, type FieldsProps } from "../forms/schema-field.tsx";
import { Badge } from "../ui/badge.tsx";
import { Page, Segments } from "../ui/page.tsx";
import { DeleteButton, EditButton, NewButton } from "../ui/row-actions.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, List, Subject, Time } from "../ui/table.tsx";

interface Credential extends Named {
  kind: "value" | "oauth2";
  inline: boolean;
  reference: string;
  updated_at: string;
}

/** In the order of the branches of `value` in the route's schema. */
const KINDS = ["Token or key", "User and password", "OAuth 2"] as const;

function CredentialFields(fields: FieldsProps): ReactNode {
  const { schema, value, onChange } = fields;
  const [kind, setKind] = useState<(typeof KINDS)[number]>(value.kind === "oauth2" ? "OAuth 2" : "Token or key");
  const branch = branchesOf(schema.properties?.value ?? {})[KINDS.indexOf(kind)] ?? {};
  const secret = { ...fields, schema: { properties: { value: branch } } };
  const choose = (next: typeof kind): void => {
    setKind(next);
    onChange(withValue(value, "value", undefined));
  };
  return (
    <>
      <Fields {...fields} only={["name"]} />
      <Segments label="Kind" names={KINDS} value={kind} onChange={choose} />
      {branch.properties ? <FieldsOf {...secret} name="value" /> : <Fields {...secret} />}
    </>
  );
}

const formFor =
  (existing?: Credential) =>
  (close: () => void): ReactNode => (
    <ResourceForm collection="/credentials" {...{ existing, close }}>
      {(fields) => <CredentialFields {...fields} />}
    </ResourceForm>
  );

const COLUMNS: Column<Credential>[] = [
  {
    name: "Credential",
    cell: ({ name, inline, reference }) => (
      <Subject detail={<code>{inline || !/^[\w-]+$/.test(name) ? reference : `{{secret.${name}}}`}</code>}>
        {name}
      </Subject>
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
        <DeleteButton
          path={`/credentials/${credential.id}`}
          subject={credential.name}
          consequence="Its value cannot be recovered. If anything uses it, it stays, and you are told what."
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
