import { Blocks, Link2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { request } from "../api/client.ts";
import { inPlainWords } from "../api/messages.ts";
import { usePages } from "../api/pages.ts";
import { queryClient, useAgentNames } from "../api/queries.ts";
import { useIsAtLeast } from "../people/roles.ts";
import { DeleteUnused } from "../settings/delete-unused.tsx";
import { Badge, type Tone } from "../ui/badge.tsx";
import { ActionButton } from "../ui/button.tsx";
import { Dialog, DialogButton } from "../ui/dialog.tsx";
import { Card, Page } from "../ui/page.tsx";
import { EditButton } from "../ui/row-actions.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Column, List, Time } from "../ui/table.tsx";
import { Tile } from "../ui/tile.tsx";
import { type Connection, type Connector, useConnectors } from "./catalogue.ts";
import { ConnectionForm, WebhookFacts } from "./connection-form.tsx";

const STATUSES: Record<Connection["status"], [words: string, tone?: Tone]> = {
  pending: ["Needs sign-in", "warn"],
  untested: ["Not tested"],
  ok: ["Working", "good"],
  unauthorized: ["Access refused", "bad"],
  rate_limited: ["Rate limited", "warn"],
  failed: ["Failing", "bad"],
};

function Summary({ connection, label }: { connection: Connection; label: string | undefined }): ReactNode {
  const { name, status, last_error, assistant_id } = connection;
  const nameOf = useAgentNames();
  const [words, tone] = STATUSES[status];
  return (
    <>
      <div className="row">
        <strong>{name}</strong>
        {label !== name && <span className="faint">{label}</span>}
        <Badge tone={tone}>{words}</Badge>
      </div>
      {assistant_id && (
        <p className="faint">
          Answered by <a href={`#/agents/${assistant_id}`}>{nameOf(assistant_id)}</a>
        </p>
      )}
      {last_error && status !== "ok" && (
        <p className="explanation">
          {inPlainWords(last_error.message)}{" "}
          <small>
            <Time of={last_error.at} />
          </small>
        </p>
      )}
    </>
  );
}

function Actions({ connection, connector }: { connection: Connection; connector: Connector | undefined }): ReactNode {
  const { id, name, webhook, credentials, status, assistant_id } = connection;
  const nameOf = useAgentNames();
  const path = `/connections/${id}`;
  const test = async (): Promise<void> => {
    const { error } = (await request<{ error?: { message: string } }>("POST", `${path}/test`)).data;
    if (!error) return;
    void queryClient.invalidateQueries();
    throw new Error(`${name} failed its test.`);
  };
  const authorize = async (): Promise<void> =>
    location.assign(
      (await request<{ url: string }>("POST", `${path}/authorize`, { return_to: "/#/integrations" })).data.url,
    );
  const needsConsent =
    connector?.oauth && credentials.client_id && ["pending", "unauthorized", "failed"].includes(status);
  return (
    <>
      {needsConsent && <ActionButton run={authorize}>Authorise</ActionButton>}
      {status !== "pending" && (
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
      <DeleteUnused
        path={path}
        subject={name}
        consequence={
          assistant_id ? (
            <>
              <a href={`#/agents/${assistant_id}`}>{nameOf(assistant_id)}</a> stops answering its messages, and its
              stored keys are deleted.
            </>
          ) : (
            "No tool uses it. Its stored keys are deleted."
          )
        }
      />
    </>
  );
}

export function IntegrationList(): ReactNode {
  const catalogue = useConnectors();
  const mayConnect = useIsAtLeast("editor");
  const [connecting, setConnecting] = useState<Connector>();
  const close = (): void => setConnecting(undefined);
  const connectorOf = ({ connector }: Connection): Connector | undefined =>
    catalogue.data?.data.find((other) => other.connector === connector);
  const columns: Column<Connection>[] = [
    {
      name: "Account",
      cell: (connection) => <Summary connection={connection} label={connectorOf(connection)?.label} />,
    },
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
      {mayConnect && (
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
      )}
      {connecting && (
        <Dialog title={`Connect ${connecting.label}`} onClose={close}>
          <ConnectionForm connector={connecting} close={close} />
        </Dialog>
      )}
    </Page>
  );
}
