import { FileUp, Megaphone, Pause, Play, Users } from "lucide-react";
import type { ReactNode } from "react";
import { request, withQuery } from "../api/client.ts";
import { usePages } from "../api/pages.ts";
import { useAgentNames, useGet } from "../api/queries.ts";
import type { Named } from "../api/types.ts";
import { Field } from "../forms/field.tsx";
import { Form, ResourceForm } from "../forms/form.tsx";
import { Switch } from "../forms/inputs.tsx";
import { SourceField } from "../forms/source-field.tsx";
import { navigate, useParameters } from "../location.ts";
import { Status } from "../ui/badge.tsx";
import { ActionButton } from "../ui/button.tsx";
import { ConfirmButton, DialogButton } from "../ui/dialog.tsx";
import { count, counted, inWords } from "../ui/format.ts";
import { Card, Facts, Page } from "../ui/page.tsx";
import { DeleteButton, EditButton, NewButton } from "../ui/row-actions.tsx";
import { Select } from "../ui/select.tsx";
import { Empty, Loaded, Notice } from "../ui/states.tsx";
import { type Column, List, Subject, Time } from "../ui/table.tsx";
import { DoNotCallList } from "./do-not-call.tsx";

const REFRESH_MS = 3000;

interface Campaign extends Named {
  assistant_id: string;
  status: string;
  paused_reason: string | null;
  contacts: Record<string, number>;
}

interface Contact {
  number: string;
  identifier: string | null;
  status: string;
  attempts: number;
  outcome: string | null;
  next_attempt_at: string | null;
  session_id: string | null;
}

const CONTACT_COLUMNS: Column<Contact>[] = [
  {
    name: "Contact",
    cell: ({ number, identifier, session_id }) => (
      <Subject href={session_id ? `#/calls/${session_id}` : undefined} detail={identifier}>
        {number}
      </Subject>
    ),
  },
  { name: "Status", cell: ({ status }) => <Status of={status} /> },
  { name: "Outcome", kind: "minor", cell: ({ outcome }) => outcome && inWords(outcome) },
  { name: "Next attempt", kind: "minor", cell: ({ next_attempt_at: at }) => at && <Time of={at} /> },
  { name: "Attempts", kind: "minor number", cell: ({ attempts }) => attempts },
];

function Progress({ contacts }: Pick<Campaign, "contacts">): ReactNode {
  const total = Object.values(contacts).reduce((sum, some) => sum + some, 0);
  const done = total - (contacts.pending ?? 0) - (contacts.calling ?? 0);
  return (
    <span className="row">
      <progress aria-label="Contacts done" value={done} max={total || 1} />
      {count(done)} of {count(total)}
    </span>
  );
}

function ContactsForm({ path, close }: { path: string; close(): void }): ReactNode {
  return (
    <Form<{ added: number; skipped: number }>
      name={`contacts of ${path}`}
      verb="Add"
      send={({ csv, skips }) => request("POST", `${path}/contacts?skip_bad_rows=${skips === true}`, csv ?? "")}
      outcome={({ added, skipped }) => (
        <p>
          Added {counted(added, "contact")}, and skipped {count(skipped)}.
        </p>
      )}
      onDone={close}
      onCancel={close}
    >
      {({ value, onChange }) => (
        <>
          <SourceField
            label="Contacts"
            path="csv"
            placeholder={"phone,first name\n+14155550201,Ada"}
            help="CSV or an Excel workbook (.xlsx), with a phone column. Each other column becomes a variable."
            keepsFile
            {...{ value, onChange }}
          />
          <Field label="Skip bad rows" path="skips" layout="switch" help="Otherwise one bad row stops them all.">
            {(control) => (
              <Switch {...control} value={value.skips === true} onChange={(skips) => onChange({ ...value, skips })} />
            )}
          </Field>
        </>
      )}
    </Form>
  );
}

function Controls({ path, campaign }: { path: string; campaign: Campaign }): ReactNode {
  const { name, status, contacts } = campaign;
  const verb = status === "paused" ? "Resume" : "Start";
  return (
    <>
      <EditButton
        heading={`Edit ${name}`}
        wide
        content={(close) => <ResourceForm collection="/campaigns" existing={campaign} close={close} />}
      />
      <DeleteButton
        path={path}
        subject={name}
        consequence="Its contacts go too. The records of its calls stay."
        leaveTo="/campaigns"
      />
      <DialogButton
        icon={FileUp}
        heading="Add contacts"
        wide
        content={(close) => <ContactsForm {...{ path, close }} />}
      >
        Add contacts
      </DialogButton>
      {status === "running" ? (
        <ActionButton icon={Pause} run={() => request("POST", `${path}/pause`)}>
          Pause
        </ActionButton>
      ) : (
        <ConfirmButton
          tone="primary"
          icon={Play}
          verb={verb}
          subject={name}
          consequence={`It will ring ${counted(contacts.pending ?? 0, "contact")}, within their calling hours.`}
          run={() => request("POST", `${path}/${verb.toLowerCase()}`)}
        >
          {verb}
        </ConfirmButton>
      )}
    </>
  );
}

export function CampaignPage({ id }: { id: string }): ReactNode {
  const path = `/campaigns/${id}`;
  const query = useGet<Campaign>(path, { refetchInterval: REFRESH_MS });
  const campaign = query.data?.data;
  const [{ status }, change] = useParameters();
  const pages = usePages<Contact>(withQuery(`${path}/contacts`, { status }), REFRESH_MS);
  return (
    <Page
      title={campaign?.name ?? "Campaign"}
      back={["#/campaigns", "Campaigns"]}
      badge={campaign && <Status of={campaign.status} />}
      actions={campaign && <Controls {...{ path, campaign }} />}
    >
      <Loaded query={query}>
        {({ contacts, paused_reason }) => (
          <>
            {paused_reason && <Notice level="warning">{paused_reason}</Notice>}
            <Facts
              className="figures"
              of={Object.fromEntries(Object.entries(contacts).map(([name, some]) => [inWords(name), count(some)]))}
            />
            <Card
              title="Contacts"
              flush
              actions={
                <Select
                  aria-label="Status"
                  none="Any status"
                  options={Object.keys(contacts).map((name) => [name, inWords(name)])}
                  value={status}
                  onChange={(next) => change({ status: next })}
                />
              }
            >
              <List
                {...pages}
                columns={CONTACT_COLUMNS}
                keyOf={({ number }) => number}
                empty={<Empty icon={Users} title={status ? "No contact matches" : "No contacts yet"} />}
              />
            </Card>
          </>
        )}
      </Loaded>
    </Page>
  );
}

export function CampaignList(): ReactNode {
  const nameOf = useAgentNames();
  const columns: Column<Campaign>[] = [
    {
      name: "Campaign",
      cell: ({ id, name, assistant_id }) => (
        <Subject href={`#/campaigns/${id}`} detail={nameOf(assistant_id)}>
          {name}
        </Subject>
      ),
    },
    { name: "Progress", kind: "minor", cell: ({ contacts }) => <Progress contacts={contacts} /> },
    { name: "Status", cell: ({ status }) => <Status of={status} /> },
  ];
  const form = (close: () => void): ReactNode => (
    <ResourceForm<Named> collection="/campaigns" close={close} onDone={({ id }) => navigate(`/campaigns/${id}`)} />
  );
  return (
    <Page
      title="Campaigns"
      about="An agent calls a list of contacts from one of its numbers."
      actions={<NewButton heading="New campaign" wide content={form} />}
    >
      <List
        {...usePages<Campaign>("/campaigns", REFRESH_MS)}
        columns={columns}
        empty={
          <Empty icon={Megaphone} title="No campaigns yet">
            A new one calls nobody until you start it.
          </Empty>
        }
      />
      <DoNotCallList />
    </Page>
  );
}
