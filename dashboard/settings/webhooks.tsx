import { RotateCw, Send, Webhook } from "lucide-react";
import type { ReactNode } from "react";
import type { ShownHook } from "../../src/deliveries/webhooks/hook-settings.ts";
import type { JobAttempt } from "../../src/store/outbox-jobs.ts";
import { request } from "../api/client.ts";
import { usePages } from "../api/pages.ts";
import { useAgentNames, useGet } from "../api/queries.ts";
import { ResourceForm } from "../forms/form.tsx";
import { Status } from "../ui/badge.tsx";
import { ActionButton } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { duration } from "../ui/format.ts";
import { Card, Page } from "../ui/page.tsx";
import { DeleteButton, EditButton, NewButton } from "../ui/row-actions.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Column, List, Subject, Table, Time } from "../ui/table.tsx";

const REFRESH_MS = 5000;

interface Delivery {
  id: string;
  event: string;
  session_id: string | null;
  status: string;
  attempts: JobAttempt[];
  created_at: string;
  body?: object;
}

const answerOf = ({ response_status, error }: JobAttempt): string | undefined =>
  response_status ? `HTTP ${response_status}` : error;

const ATTEMPT_COLUMNS: Column<JobAttempt>[] = [
  { name: "Attempt", cell: ({ at }) => <Time of={at} /> },
  { name: "Answer", cell: answerOf },
  { name: "Took", kind: "number", cell: ({ duration_ms }) => duration(duration_ms) },
];

function DeliveryDetails({ path }: { path: string }): ReactNode {
  return (
    <Loaded query={useGet<Delivery>(path)}>
      {({ attempts, body, session_id }) => (
        <>
          <div className="list">
            <Table items={attempts} columns={ATTEMPT_COLUMNS} keyOf={({ at }) => at} />
          </div>
          <Code label="Body" value={body} />
          {session_id && <a href={`#/calls/${session_id}`}>Open the call</a>}
        </>
      )}
    </Loaded>
  );
}

export function WebhookPage({ id }: { id: string }): ReactNode {
  const path = `/hooks/${id}`;
  const hook = useGet<ShownHook>(path).data?.data;
  const columns: Column<Delivery>[] = [
    { name: "Event", cell: ({ event, created_at }) => <Subject detail={<Time of={created_at} />}>{event}</Subject> },
    { name: "Status", cell: ({ status }) => <Status of={status} /> },
    { name: "Last answer", kind: "minor", cell: ({ attempts }) => attempts.slice(-1).map(answerOf) },
    {
      name: "Actions",
      kind: "actions",
      cell: (delivery) => (
        <>
          <DialogButton
            tone="quiet"
            heading={delivery.event}
            wide
            content={() => <DeliveryDetails path={`${path}/deliveries/${delivery.id}`} />}
          >
            Details
          </DialogButton>
          <ActionButton
            tone="quiet"
            icon={RotateCw}
            label="Send again"
            done="It is being sent again"
            run={() => request("POST", `${path}/deliveries/${delivery.id}/resend`)}
          />
        </>
      ),
    },
  ];
  const actions = hook && (
    <>
      <EditButton
        heading="Edit the webhook"
        content={(close) => <ResourceForm collection="/hooks" existing={hook} close={close} />}
      />
      <DeleteButton
        path={path}
        subject="this webhook"
        consequence="Its deliveries go too, including those that are still waiting."
        leaveTo="/webhooks"
      />
    </>
  );
  return (
    <Page
      title="Webhook"
      about={hook?.target_url}
      back={["#/webhooks", "Webhooks"]}
      badge={hook && <Status of={hook.enabled ? "enabled" : "off"} />}
      actions={actions}
    >
      <Card title="Deliveries" about="A failed one is tried again for about a day." flush>
        <List
          {...usePages<Delivery>(`${path}/deliveries`, REFRESH_MS)}
          columns={columns}
          empty={<Empty icon={Send} title="Nothing has been sent yet" />}
        />
      </Card>
    </Page>
  );
}

export function WebhookList(): ReactNode {
  const nameOf = useAgentNames();
  const columns: Column<ShownHook>[] = [
    {
      name: "URL",
      cell: ({ id, target_url, events }) => (
        <Subject href={`#/webhooks/${id}`} detail={events.join(", ")}>
          {target_url}
        </Subject>
      ),
    },
    { name: "Agent", kind: "minor", cell: ({ assistant_id }) => (assistant_id ? nameOf(assistant_id) : "All") },
    { name: "Status", cell: ({ enabled }) => <Status of={enabled ? "enabled" : "off"} /> },
  ];
  const form = (close: () => void): ReactNode => (
    <ResourceForm<{ signing_secret: string }>
      collection="/hooks"
      close={close}
      outcome={({ signing_secret }) => <Code label="Its signing secret, shown this once" value={signing_secret} />}
    />
  );
  return (
    <Page
      title="Webhooks"
      about="Signed events that tell your backend what happened."
      actions={<NewButton heading="New webhook" content={form} />}
    >
      <List
        query={useGet<ShownHook[]>("/hooks")}
        columns={columns}
        empty={
          <Empty icon={Webhook} title="No webhooks yet">
            Be told when a call starts or ends, or a tool runs.
          </Empty>
        }
      />
    </Page>
  );
}
