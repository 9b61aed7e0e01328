import type { ReactNode } from "react";
import { valuesIn } from "../api/types.ts";
import { ResourceForm } from "../forms/form.tsx";
import type { Schema } from "../forms/schema.ts";
import { Fields, FieldsOf, type FieldsProps } from "../forms/schema-field.tsx";
import { Code } from "../ui/code.tsx";
import { Disclosure } from "../ui/page.tsx";
import type { Connection, Connector } from "./catalogue.ts";

type Need = Connector["fields"][number]["needed"];

function ConnectionFields({
  connector: { fields: inputs, oauth, threads },
  ...fields
}: FieldsProps & { connector: Connector }): ReactNode {
  const properties = Object.fromEntries(
    inputs.map(({ name, label, secret, options, needed }): [string, Schema] => [
      name,
      {
        type: "string",
        title: label,
        enum: options,
        writeOnly: secret,
        description: needed === "never" ? "Optional." : undefined,
      },
    ]),
  );
  const credentials = (...needs: Need[]): ReactNode => (
    <FieldsOf
      {...fields}
      name="credentials"
      schema={{ properties: { credentials: { properties } } }}
      only={inputs.flatMap(({ name, needed }) => (needs.includes(needed) ? name : []))}
      // The API merges credentials, so one that is emptied must be sent as null.
      onChange={(next) => {
        const removed = Object.keys(valuesIn(fields.value.id && fields.value.credentials)).map((name) => [name, null]);
        fields.onChange({ ...next, credentials: { ...Object.fromEntries(removed), ...valuesIn(next.credentials) } });
      }}
    />
  );
  return (
    <>
      <Fields {...fields} only={["name"]} />
      {credentials("always", "token")}
      {!oauth && credentials("never")}
      {oauth && (
        <Disclosure summary={<strong>Sign in with OAuth, in place of a token</strong>} startsOpen>
          {credentials("oauth", "never")}
          <Code label="Register this redirect URI with your OAuth client" value={oauth.redirect_uri} />
        </Disclosure>
      )}
      {threads && (
        <Disclosure summary={<strong>Have an agent answer incoming messages</strong>} startsOpen>
          <Fields {...fields} only={["assistant_id"]} />
          {credentials("threads")}
        </Disclosure>
      )}
    </>
  );
}

export function WebhookFacts({ url, verify_token }: NonNullable<Connection["webhook"]>): ReactNode {
  return (
    <>
      <p>Give these to Meta's webhook form, and subscribe to messages.</p>
      <Code label="Callback URL" value={url} />
      <Code label="Verify token" value={verify_token} />
    </>
  );
}

export function ConnectionForm({
  connector,
  existing,
  close,
}: {
  connector: Connector;
  existing?: Connection;
  close(): void;
}): ReactNode {
  const outcome =
    connector.threads && !existing ? ({ webhook }: Connection) => webhook && <WebhookFacts {...webhook} /> : undefined;
  return (
    <ResourceForm<Connection>
      collection="/connections"
      initial={{ connector: connector.connector, name: connector.label }}
      {...{ existing, close, outcome }}
    >
      {(fields) => <ConnectionFields {...fields} connector={connector} />}
    </ResourceForm>
  );
}
