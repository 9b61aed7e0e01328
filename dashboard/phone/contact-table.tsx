import { Download, RotateCw, Users } from "lucide-react";
import type { ReactNode } from "react";
import type { ShownContact } from "../../src/campaigns/shown-contact.ts";
import { apiUrl, request, withQuery } from "../api/client.ts";
import { inPlainWords } from "../api/messages.ts";
import { usePages } from "../api/pages.ts";
import { endingName } from "../calls/wording.ts";
import { useParameters } from "../location.ts";
import { Badge } from "../ui/badge.tsx";
import { ConfirmButton } from "../ui/dialog.tsx";
import { counted } from "../ui/format.ts";
import { Card } from "../ui/page.tsx";
import { DeleteButton } from "../ui/row-actions.tsx";
import { SearchInput } from "../ui/search-input.tsx";
import { Select } from "../ui/select.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, List, Subject, Time } from "../ui/table.tsx";
import { toast } from "../ui/toast.tsx";
import { type Campaign, CONTACT_STATUSES, clockIn, REFRESH_MS, totalOf, zoneName } from "./campaign.ts";

const NOT_RETRIED = "on the line, on the do-not-call list, or erased by the agent's privacy setting";

async function retry(path: string, whom: { numbers?: string[] }): Promise<void> {
  const { retried, skipped } = (await request<{ retried: number; skipped: number }>("POST", `${path}/retry`, whom))
    .data;
  if (retried === 0 && skipped > 0) throw new Error(`Nobody was retried: they are ${NOT_RETRIED}.`);
  toast(`${counted(retried, "contact")} will be rung again.${skipped > 0 ? ` The others are ${NOT_RETRIED}.` : ""}`);
}

function Outcome({ of: { status, outcome, next_attempt_at } }: { of: ShownContact }): ReactNode {
  const [words, tone] = CONTACT_STATUSES[status];
  return (
    <div className="contact-outcome">
      <Badge tone={tone}>{words}</Badge>
      {/* A refusal is kept as its message. */}
      {outcome && status !== "calling" && (
        <small>{outcome.includes(" ") ? inPlainWords(outcome) : endingName(outcome)}</small>
      )}
      {next_attempt_at && (
        <small>
          Again from <Time of={next_attempt_at} />
        </small>
      )}
    </div>
  );
}

export function ContactTable({ campaign }: { campaign: Campaign }): ReactNode {
  const path = `/campaigns/${campaign.id}/contacts`;
  const [{ status, q }, change] = useParameters();
  // A search reads every contact, so it does not repeat itself.
  const pages = usePages<ShownContact>(withQuery(path, { status, q }), q ? undefined : REFRESH_MS);
  const when = ["running", "completed"].includes(campaign.status) ? "within calling hours" : "once the campaign runs";
  const actionsFor = ({ number, name, status, attempts, next_attempt_at }: ShownContact): ReactNode => (
    <>
      {status !== "do_not_call" && (status !== "pending" || (next_attempt_at && attempts > 0)) && (
        <ConfirmButton
          tone="quiet"
          icon={RotateCw}
          verb="Retry"
          subject={name ?? number}
          consequence={`${number} is rung once more, ${when}.`}
          run={() => retry(path, { numbers: [number] })}
        />
      )}
      <DeleteButton
        path={`${path}/${encodeURIComponent(number)}`}
        verb="Remove"
        subject={name ?? number}
        consequence={`This campaign no longer rings ${number}. The records of their conversations stay.`}
      />
    </>
  );
  const columns: Column<ShownContact>[] = [
    {
      name: "Contact",
      cell: ({ number, name, identifier, session_id }) => (
        <Subject
          href={session_id ? `#/calls/${session_id}` : undefined}
          detail={[name && number, identifier].filter(Boolean).join(" · ")}
        >
          {name ?? number}
        </Subject>
      ),
    },
    {
      name: "Time zone",
      kind: "minor",
      cell: ({ time_zone }) =>
        time_zone && (
          <div className="contact-outcome">
            {zoneName(time_zone)} <small>{clockIn(time_zone, new Date())}</small>
          </div>
        ),
    },
    { name: "Status", cell: (contact) => <Outcome of={contact} /> },
    { name: "Attempts", kind: "minor number", cell: ({ attempts }) => attempts },
    { name: "Actions", kind: "actions", cell: (contact) => contact.status !== "calling" && actionsFor(contact) },
  ];
  const { failed } = campaign.contacts;
  const actions = totalOf(campaign) > 0 && (
    <>
      {failed > 0 && (
        <ConfirmButton
          icon={RotateCw}
          verb="Retry"
          subject={counted(failed, "contact")}
          consequence={`Each who was not reached is rung once more, ${when}.`}
          run={() => retry(path, {})}
        >
          Retry those not reached
        </ConfirmButton>
      )}
      <a className="button" href={apiUrl(withQuery(`${path}/export`, { status }))} download>
        <Download />
        Export
      </a>
    </>
  );
  return (
    <Card title="Contacts" actions={actions} flush>
      {totalOf(campaign) > 0 && (
        <div className="contact-filters">
          <SearchInput label="Search contacts" value={q} onChange={(next) => change({ q: next })} />
          <Select
            aria-label="Status"
            none="Any status"
            options={Object.entries(CONTACT_STATUSES).map(([name, [words]]) => [name, words])}
            value={status}
            onChange={(next) => change({ status: next })}
          />
        </div>
      )}
      <List
        {...pages}
        columns={columns}
        keyOf={({ number }) => number}
        empty={<Empty icon={Users} title={status || q ? "No contact matches" : "No contacts yet"} />}
      />
    </Card>
  );
}
