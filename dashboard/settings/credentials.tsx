import { LockKeyhole } from "lucide-react";
import { type ReactNode, useState } from "react";
import { usePages } from "../api/pages.ts";
import { isValues, type Named, type Values } from "../api/types.ts";
import { OwnWordings } from "../forms/field.tsx";
import { ResourceForm } from "../forms/form.tsx";
import { branchesOf, withValue } from "../forms/schema.ts";
import { Fields, FieldsOf, type FieldsProps } from "../forms/schema-field.tsx";
import type { Wordings } from "../forms/wording.ts";
import { Badge } from "../ui/badge.tsx";
import { Page, Segments } from "../ui/page.tsx";
import { EditButton, NewButton } from "../ui/row-actions.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, List, Subject, Time } from "../ui/table.tsx";
import { DeleteUnused } from "./delete-unused.tsx";

interface Credential extends Named {
  kind: "value" | "oauth2";
  inline: boolean;
  updated_at: string;
}

/** In the order of the branches of `value` in the route's schema. */
const KINDS = ["Token or key", "User and password", "OAuth 2"] as const;

type Kind = (typeof KINDS)[number];

const WORDINGS: Wordings = {
  name: { placeholder: "shop-api-key", help: "Tools pick it by this name." },
  refresh_token: { help: "Optional. Without one, the client signs in as itself." },
  client_auth: { label: "Send the client's ID and secret in" },
};

/** A form that is opened again has kept what was typed, and another kind's field would show that as plain JSON. */
function kindOf({ value, kind }: Values): Kind {
  if (isValues(value)) return "username" in value || "password" in value ? "User and password" : "OAuth 2";
  return value === undefined && kind === "oauth2" ? "OAuth 2" : "Token or key";
}

function CredentialFields(fields: FieldsProps): ReactNode {
  const { schema, value, onChange } = fields;
  const [kind, setKind] = useState(kindOf(value));
  const branch = branchesOf(schema.properties?.value ?? {})[KINDS.indexOf(kind)] ?? {};
  const secret = { ...fields, schema: { properties: { value: branch } } };
  const choose = (next: Kind): void => {
    if (next === kind) return;
    setKind(next);
    onChange(withValue(value, "value", undefined));
  };
  return (
    <OwnWordings value={WORDINGS}>
      <Fields {...fields} only={["name"]} />
      <Segments label="Kind" names={KINDS} value={kind} onChange={choose} />
      {branch.properties ? <FieldsOf {...secret} name="value" /> : <Fields {...secret} />}
      {Boolean(value.id) && <p className="help">The stored secret is never shown. Leave this empty to keep it.</p>}
    </OwnWordings>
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
