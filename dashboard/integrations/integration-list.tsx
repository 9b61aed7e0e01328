import { Blocks, Link2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { request } from "../api/client.ts";
import { usePages } from "../api/pages.ts";
import { queryClient, useAgentNames } from "../api/queries.ts";
import { valuesIn } from "../api/types.ts";
import { ResourceForm } from "../forms/form.tsx";
import type { Schema } from "../forms/schema.ts";
import { Fields, FieldsOf, type FieldsProps } from "../forms/schema-field.tsx";
import { Status } from "../ui/badge.tsx";
import { ActionButton } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { Dialog, DialogButton } from "../ui/dialog.tsx";
import { Card, Disclosure, Page } from "../ui/page.tsx";
import { DeleteButton, EditButton } from "../ui/row-actions.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Column, List, Subject } from "../ui/table.tsx";
import { Tile } from "../ui/tile.tsx";
import { type Connection, type Connector, useConnectors } from "./catalogue.ts";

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

function WebhookFacts({ url, verify_token }: NonNullable<Connection["webhook"]>): ReactNode {
  return (
    <>
      <p>Give these to Meta's webhook form, and subscribe to messages.</p>
      <Code label="Callback URL" value={url} />
      <Code label="Verify token" value={verify_token} />
    </>
  );
}

function ConnectionForm({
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

function Actions({ connection, connector }: { connection: Connection; connector: Connector | undefined }): ReactNode {
  const { id, name, webhook, credentials, status } = connection;
  const path = `/connections/${id}`;
  const test = async (): Promise<void> => {
    const { error } = (await request<{ error?: { message: string } }>("POST", `${path}/test`)).data;
    if (!error) return;
    void queryClient.invalidateQueries();
    throw new Error(error.message);
  };
  const authorize = async (): Promise<void> =>
    location.assign(
      (await request<{ url: string }>("POST", `${path}/authorize`, { return_to: "/#/integrations" })).data.url,
    );
  const needsConsent = connector?.oauth && credentials.client_id && ["pending", "unauthorized"].includes(status);
  return (
    <>
      {needsConsent ? (
        <ActionButton run={authorize}>Authorise</ActionButton>
      ) : (
        <ActionButton tone="quiet" run={test} done={`${name} works`}>
          Test
        </ActionButton>
      )}
      {webhook && (
        <DialogButton
          tone="quiet"
          icon={Link2}
          label={`Webhook of ${name}`}
          heading={`Webhook of ${name}`}
          content={() => <WebhookFacts {...webhook} />}
        />
      )}
      {connector && (
        <EditButton
          heading={`Edit ${name}`}
          content={(close) => <ConnectionForm {...{ connector, close }} existing={connection} />}
        />
      )}
      <DeleteButton
        path={path}
        subject={name}
        consequence="Its stored keys are deleted. If a tool uses it, it stays, and you are told which."
      />
    </>
  );
}

export function IntegrationList(): ReactNode {
  const catalogue = useConnectors();
  const nameOf = useAgentNames();
  const [connecting, setConnecting] = useState<Connector>();
  const close = (): void => setConnecting(undefined);
  const connectorOf = ({ connector }: Connection): Connector | undefined =>
    catalogue.data?.data.find((other) => other.connector === connector);
  const columns: Column<Connection>[] = [
    {
      name: "Connection",
      cell: (connection) => (
        <Subject detail={connection.last_error?.message ?? connectorOf(connection)?.label}>{connection.name}</Subject>
      ),
    },
    {
      name: "Answered by",
      kind: "minor",
      cell: ({ assistant_id, connector }) =>
        assistant_id && (
          <a href={`#/calls?assistant_id=${assistant_id}&channel=${connector}`}>{nameOf(assistant_id)}</a>
        ),
    },
    { name: "Status", kind: "minor", cell: ({ status }) => <Status of={status === "ok" ? "working" : status} /> },
    {
      name: "Actions",
      kind: "actions",
      cell: (connection) => <Actions connection={connection} connector={connectorOf(connection)} />,
    },
  ];
  const offerOf = ({ threads, capabilities }: Connector): string =>
    [...(threads ? ["Answer messages"] : []), ...capabilities.map(({ label }) => label)].join(" · ");
  return (
    <Page title="Integrations" about="Connect an account once. Its actions then appear as cards under Add tool.">
      <List
        {...usePages<Connection>("/connections")}
        columns={columns}
        empty={<Empty icon={Blocks} title="Nothing is connected yet" />}
      />
      <Card title="Connect an account">
        <Loaded query={catalogue}>
          {(connectors) => (
            <div className="tiles">
              {connectors.map((connector) => (
                <Tile
                  key={connector.connector}
                  title={connector.label}
                  about={offerOf(connector)}
                  onClick={() => setConnecting(connector)}
                />
              ))}
            </div>
          )}
        </Loaded>
      </Card>
      {connecting && (
        <Dialog title={`Connect ${connecting.label}`} onClose={close}>
          <ConnectionForm connector={connecting} close={close} />
        </Dialog>
      )}
    </Page>
  );
}
