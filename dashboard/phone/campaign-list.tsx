import { Megaphone } from "lucide-react";
import type { ReactNode } from "react";
import { usePages } from "../api/pages.ts";
import { useAgentNames } from "../api/queries.ts";
import { Status } from "../ui/badge.tsx";
import { count } from "../ui/format.ts";
import { Page } from "../ui/page.tsx";
import { NewButton } from "../ui/row-actions.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, List, Subject } from "../ui/table.tsx";
import { type Campaign, REFRESH_MS, totalOf } from "./campaign.ts";
import { CampaignForm } from "./campaign-form.tsx";
import { DoNotCallList } from "./do-not-call.tsx";

function Progress({ of: campaign }: { of: Campaign }): ReactNode {
  const total = totalOf(campaign);
  const done = total - campaign.contacts.pending - campaign.contacts.calling;
  return (
    <span className="row">
      <progress aria-label="Contacts done" value={done} max={total || 1} />
      {count(done)} of {count(total)}
    </span>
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
    { name: "Progress", kind: "minor", cell: (campaign) => <Progress of={campaign} /> },
    { name: "Status", cell: ({ status }) => <Status of={status} /> },
  ];
  return (
    <Page
      title="Campaigns"
      about="An agent rings a list of contacts from one of its numbers."
      actions={<NewButton heading="New campaign" content={(close) => <CampaignForm close={close} />} />}
    >
      <List
        {...usePages<Campaign>("/campaigns", REFRESH_MS)}
        columns={columns}
        empty={
          <Empty icon={Megaphone} title="No campaigns yet">
            A new one rings nobody until you start it.
          </Empty>
        }
      />
      <DoNotCallList />
    </Page>
  );
}
