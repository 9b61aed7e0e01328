import { BellRing, CircleCheck, Send } from "lucide-react";
import type { ReactNode } from "react";
import type { Incident, ShownAlert } from "../../src/alerts/rule.ts";
import { request, withQuery } from "../api/client.ts";
import { usePages } from "../api/pages.ts";
import { useAgentNames, useAll, useGet } from "../api/queries.ts";
import { type Agent, listIn, textIn, valuesIn } from "../api/types.ts";
import { Field, OwnWordings } from "../forms/field.tsx";
import { ResourceForm } from "../forms/form.tsx";
import { memberOf } from "../forms/inputs.tsx";
import { branchesOf } from "../forms/schema.ts";
import { Fields, type FieldsProps } from "../forms/schema-field.tsx";
import type { Wordings } from "../forms/wording.ts";
import { useIsAtLeast } from "../people/roles.ts";
import { Badge, Status } from "../ui/badge.tsx";
import { ActionButton } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { counted, duration, inWords, money } from "../ui/format.ts";
import { Card, Page } from "../ui/page.tsx";
import { DeleteButton, EditButton, NewButton } from "../ui/row-actions.tsx";
import { Select } from "../ui/select.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, List, Subject, Time } from "../ui/table.tsx";
import { BudgetCard } from "./budget.tsx";
import { PercentField } from "./percent-field.tsx";

const PATH = "/alerts";
const REFRESH_MS = 15_000;

const TYPES: Record<ShownAlert["type"], [name: string, threshold?: string]> = {
  failure_rate: ["Conversations fail", "Share that fail (%)"],
  latency: ["Answers are slow", "Longest wait (ms)"],
  pass_rate: ["A criterion is missed", "Share that should pass (%)"],
  write_in_doubt: ["A write is in doubt", "How many"],
  webhook_failing: ["A webhook is failing", "Failed attempts in a row"],
  spend: ["Spend is high", "US dollars"],
  budget: ["The budget runs low"],
};

const percent = (share: number): string => `${Number((share * 100).toFixed(1))}%`;

function conditionOf(alert: ShownAlert): string {
  const minutes = "window_minutes" in alert ? alert.window_minutes : 0;
  const within = ` in ${minutes % 60 === 0 ? counted(minutes / 60, "hour") : counted(minutes, "minute")}`;
  switch (alert.type) {
    case "failure_rate":
      return `${percent(alert.threshold)} of conversations fail${within}`;
    case "latency":
      return `Over ${100 - alert.percentile}% of answers take longer than ${duration(alert.threshold)}${within}`;
    case "pass_rate":
      return `Under ${percent(alert.threshold)} pass “${alert.criterion}”${within}`;
    case "write_in_doubt":
      return `${counted(alert.threshold, "write")} in doubt${within}`;
    case "webhook_failing":
      return `${counted(alert.threshold, "failed attempt")} in a row`;
    case "spend":
      return `${money(alert.threshold)} is spent${within}`;
    case "budget":
      return "It warns, or is spent";
  }
}

function AlertFields({ schema, value, onChange, isNew }: FieldsProps & { isNew: boolean }): ReactNode {
  const type = value.type as ShownAlert["type"];
  const branch = branchesOf(schema).find(({ properties }) => properties?.type?.const === type) ?? {};
  const agents = useAll<Agent>("/assistants").data?.data.filter(({ id }) => id === (value.assistant_id ?? id)) ?? [];
  const criteria = agents.flatMap(({ analysis }) =>
    listIn(valuesIn(analysis).criteria).map((each) => textIn(valuesIn(each).name)),
  );
  const isShare = type === "failure_rate" || type === "pass_rate";
  const wordings: Wordings = {
    threshold: { label: TYPES[type][1] },
    criterion: { choices: [...new Set(criteria)], help: "Criteria are set in an agent's analysis." },
    min_calls: { label: "Fewest conversations", help: "Fewer than this open no incident." },
    window_minutes: { label: "Over the last (minutes)" },
    recovery_minutes: { label: "Resolves after (minutes)", help: "How long all must be well." },
    assistant_id: { placeholder: "All agents", help: undefined },
    url: {
      isWide: true,
      placeholder: "https://hooks.slack.com/services/…",
      help: "A Slack or webhook address. It is kept secret.",
    },
    format: { placeholder: "Automatic", help: undefined },
  };
  return (
    <OwnWordings value={wordings}>
      {isNew && (
        <Field label="Tell me when" path="type">
          {(control) => (
            <Select
              {...control}
              value={type}
              options={Object.entries(TYPES).map(([key, [name]]) => [key, name])}
              onChange={(next) => onChange({ type: next, name: value.name, url: value.url })}
            />
          )}
        </Field>
      )}
      {isShare && (
        <PercentField
          label={TYPES[type][1] ?? ""}
          path="threshold"
          usual={Number(branch.properties?.threshold?.default)}
          {...memberOf({ value, onChange }, "threshold")}
        />
      )}
      <Fields
        key={type}
        schema={branch}
        path=""
        except={isShare ? ["type", "threshold"] : ["type"]}
        {...{ value, onChange }}
      />
    </OwnWordings>
  );
}

function AlertForm({ existing, close }: { existing?: ShownAlert; close(): void }): ReactNode {
  const outcome = ({ signing_secret }: { signing_secret: string }): ReactNode => (
    <Code label="Its signing secret, shown this once. Slack does not need it" value={signing_secret} />
  );
  return (
    <ResourceForm
      collection={PATH}
      initial={{ type: "failure_rate" }}
      outcome={existing ? undefined : outcome}
      {...{ existing, close }}
    >
      {(fields) => <AlertFields {...fields} isNew={!existing} />}
    </ResourceForm>
  );
}

async function sendTest(id: string): Promise<void> {
  const { data } = await request<{ error?: string }>("POST", `${PATH}/${id}/test`);
  if (data.error) throw new Error(data.error);
}

/** Where to see what an incident is about. */
function placeOf({ type, assistant_id, session_ids: [session] = [] }: Incident): string | undefined {
  if (type === "budget") return undefined;
  if (type === "webhook_failing") return "#/webhooks";
  return session
    ? `#/calls/${session}`
    : `#${withQuery(type === "spend" || type === "latency" ? "/overview" : "/calls", { assistant_id })}`;
}

function IncidentName(incident: Incident): ReactNode {
  const { name, type, message } = incident;
  return (
    <div className="incident">
      <Subject href={useIsAtLeast("viewer") ? placeOf(incident) : undefined} detail={message}>
        {name === inWords(type) ? TYPES[type][0] : name}
      </Subject>
    </div>
  );
}

const INCIDENT_COLUMNS: Column<Incident>[] = [
  { name: "Incident", cell: (incident) => <IncidentName {...incident} /> },
  { name: "Opened", kind: "minor", cell: ({ created_at }) => <Time of={created_at} /> },
  {
    name: "Status",
    cell: ({ resolved_at }) => (resolved_at ? <Badge tone="good">Resolved</Badge> : <Badge tone="bad">Open</Badge>),
  },
];

export function AlertsPage(): ReactNode {
  const nameOf = useAgentNames();
  const mayEdit = useIsAtLeast("editor");
  const columns: Column<ShownAlert>[] = [
    {
      name: "Alert",
      cell: (alert) => <Subject detail={conditionOf(alert)}>{alert.name ?? TYPES[alert.type][0]}</Subject>,
    },
    {
      name: "Agent",
      kind: "minor",
      cell: (alert) => ("assistant_id" in alert && alert.assistant_id ? nameOf(alert.assistant_id) : "All"),
    },
    { name: "Sent to", kind: "minor", cell: ({ url }) => new URL(url).host },
    { name: "Status", kind: "minor", cell: ({ enabled }) => <Status of={enabled ? "enabled" : "off"} /> },
    {
      name: "Actions",
      kind: "actions",
      cell: (alert) =>
        mayEdit && (
          <>
            <ActionButton
              tone="quiet"
              icon={Send}
              label="Send a test"
              done="The test arrived"
              run={() => sendTest(alert.id)}
            />
            <EditButton heading="Edit the alert" content={(close) => <AlertForm existing={alert} close={close} />} />
            <DeleteButton path={`${PATH}/${alert.id}`} subject="this alert" consequence="Its incidents go too." />
          </>
        ),
    },
  ];
  return (
    <Page
      title="Alerts and budget"
      about="Be told once when something goes wrong, and again when it is over."
      actions={<NewButton heading="New alert" content={(close) => <AlertForm close={close} />} />}
    >
      <BudgetCard />
      <Card title="Alerts" flush>
        <List
          query={useGet<ShownAlert[]>(PATH)}
          columns={columns}
          empty={
            <Empty icon={BellRing} title="No alerts yet">
              Send failures, slow answers and spend to Slack or a webhook.
            </Empty>
          }
        />
      </Card>
      <Card title="Incidents" flush>
        <List
          {...usePages<Incident>("/incidents", REFRESH_MS)}
          columns={INCIDENT_COLUMNS}
          empty={<Empty icon={CircleCheck} title="No incidents" />}
        />
      </Card>
    </Page>
  );
}
