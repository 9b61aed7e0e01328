import { RotateCw, Send, Webhook } from "lucide-react";
import type { ReactNode } from "react";
import type { HookEvent, ShownHook } from "../../src/deliveries/webhooks/hook-settings.ts";
import type { JobAttempt } from "../../src/store/outbox-jobs.ts";
import { request } from "../api/client.ts";
import { usePages } from "../api/pages.ts";
import { useAgentNames, useGet } from "../api/queries.ts";
import { Badge, Status } from "../ui/badge.tsx";
import { ActionButton } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { counted, duration } from "../ui/format.ts";
import { Card, Page } from "../ui/page.tsx";
import { DeleteButton, EditButton, NewButton } from "../ui/row-actions.tsx";
import { Empty, Loaded, Notice } from "../ui/states.tsx";
import { type Column, List, Subject, Table, Time } from "../ui/table.tsx";
import { masked } from "./masked-url.ts";
import { EVENT_NAMES, WebhookForm } from "./webhook-form.tsx";

const REFRESH_MS = 5000;

interface Hook extends ShownHook {
  last_attempt: JobAttempt | null;
  failures_in_a_row: number;
}

interface Delivery {
  id: string;
  event: HookEvent;
  session_id: string | null;
  status: string;
  attempts: JobAttempt[];
  next_attempt_at: string | null;
  created_at: string;
  body?: object;
}

const answerOf = ({ response_status, error }: JobAttempt): string | undefined =>
  response_status ? `HTTP ${response_status}` : error;

const addressOf = ({ target_url }: Hook): string => masked(target_url);

const agentOf = ({ assistant_id: id }: Hook, nameOf: (id: string) => string): string =>
  id ? nameOf(id) : "All agents";

function Health({ of: { enabled, last_attempt, failures_in_a_row } }: { of: Hook }): ReactNode {
  if (!enabled) return <Badge>Off</Badge>;
  if (failures_in_a_row > 0) return <Badge tone="bad">Failing</Badge>;
  return last_attempt ? <Badge tone="good">Delivering</Badge> : <Badge>Nothing sent yet</Badge>;
}

function DeliveryStatus({ of: { status, attempts } }: { of: Delivery }): ReactNode {
  if (status !== "pending") return <Status of={status} />;
  return attempts.at(-1)?.error ? <Badge tone="warn">Retrying</Badge> : <Badge>Sending</Badge>;
}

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
          {session_id && <a href={`#/calls/${session_id}`}>Open the conversation</a>}
        </>
      )}
    </Loaded>
  );
}

export function WebhookPage({ id }: { id: string }): ReactNode {
  const path = `/hooks/${id}`;
  const hook = useGet<Hook>(path, { refetchInterval: REFRESH_MS }).data?.data;
  const nameOf = useAgentNames();
  const columns: Column<Delivery>[] = [
    {
      name: "Event",
      cell: ({ event, created_at }) => <Subject detail={<Time of={created_at} />}>{EVENT_NAMES[event]}</Subject>,
    },
    { name: "Status", cell: (delivery) => <DeliveryStatus of={delivery} /> },
    { name: "Last answer", kind: "minor", cell: ({ attempts }) => attempts.slice(-1).map(answerOf) },
    { name: "Next attempt", kind: "minor", cell: ({ next_attempt_at: at }) => at && <Time of={at} /> },
    {
      name: "Actions",
      kind: "actions",
      cell: (delivery) => (
        <>
          <DialogButton
            tone="quiet"
            needs="viewer"
            heading={EVENT_NAMES[delivery.event]}
            wide
            content={() => <DeliveryDetails path={`${path}/deliveries/${delivery.id}`} />}
          >
            Details
          </DialogButton>
          {hook?.enabled && (
            <ActionButton
              tone="quiet"
              icon={RotateCw}
              label="Send again"
              done="It is being sent again"
              run={() => request("POST", `${path}/deliveries/${delivery.id}/resend`)}
            />
          )}
        </>
      ),
    },
  ];
  const actions = hook && (
    <>
      <EditButton heading="Edit the webhook" content={(close) => <WebhookForm existing={hook} close={close} />} />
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
      about={hook && `${addressOf(hook)} · ${agentOf(hook, nameOf)}`}
      back={["#/webhooks", "Webhooks"]}
      badge={hook && <Health of={hook} />}
      actions={actions}
    >
      {hook?.enabled && hook.failures_in_a_row > 0 && (
        <Notice level="warning">
          Events are not arriving: {counted(hook.failures_in_a_row, "attempt")} in a row failed.{" "}
          {hook.last_attempt?.error}
        </Notice>
      )}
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
  const columns: Column<Hook>[] = [
    {
      name: "URL",
      cell: (hook) => (
        <Subject href={`#/webhooks/${hook.id}`} detail={hook.events.map((event) => EVENT_NAMES[event]).join(", ")}>
          {addressOf(hook)}
        </Subject>
      ),
    },
    { name: "Agent", kind: "minor", cell: (hook) => agentOf(hook, nameOf) },
    { name: "Status", cell: (hook) => <Health of={hook} /> },
  ];
  return (
    <Page
      title="Webhooks"
      about="Signed events that tell your backend what happened."
      actions={<NewButton heading="New webhook" content={(close) => <WebhookForm close={close} />} />}
    >
      <List
        query={useGet<Hook[]>("/hooks", { refetchInterval: REFRESH_MS })}
        columns={columns}
        empty={
          <Empty icon={Webhook} title="No webhooks yet">
            Be told when a conversation starts or ends, or a tool call finishes.
          </Empty>
        }
      />
    </Page>
  );
}
