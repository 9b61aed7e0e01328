import { type ReactNode, useState } from "react";
import { isValues, type Named, type Values } from "../api/types.ts";
import { OwnWordings } from "../forms/field.tsx";
import { ResourceForm } from "../forms/form.tsx";
import { branchesOf, withValue } from "../forms/schema.ts";
import { Fields, FieldsOf, type FieldsProps } from "../forms/schema-field.tsx";
import type { Wordings } from "../forms/wording.ts";
import { Segments } from "../ui/page.tsx";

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

export function CredentialForm(props: { existing?: Named; close(): void; onDone?(made: Named): void }): ReactNode {
  return (
    <ResourceForm<Named> collection="/credentials" {...props}>
      {(fields) => <CredentialFields {...fields} />}
    </ResourceForm>
  );
}
