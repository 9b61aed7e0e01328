import { FileUp, Pause, Play } from "lucide-react";
import type { ReactNode } from "react";
import type { Outlook } from "../../src/campaigns/replies.ts";
import { request } from "../api/client.ts";
import { useAgentNames, useGet } from "../api/queries.ts";
import { Status } from "../ui/badge.tsx";
import { ActionButton } from "../ui/button.tsx";
import { ConfirmButton, DialogButton } from "../ui/dialog.tsx";
import { count, counted } from "../ui/format.ts";
import { Facts, Page } from "../ui/page.tsx";
import { DeleteButton, EditButton } from "../ui/row-actions.tsx";
import { Loaded } from "../ui/states.tsx";
import { type Campaign, CONTACT_STATUSES, hoursInWords, REFRESH_MS, totalOf } from "./campaign.ts";
import { CampaignForm } from "./campaign-form.tsx";
import { ContactTable } from "./contact-table.tsx";
import { ContactsForm } from "./contacts-form.tsx";
import { OutlookCard } from "./outlook.tsx";

function Controls({ path, campaign }: { path: string; campaign: Campaign }): ReactNode {
  const { name, status, contacts } = campaign;
  const verb = status === "paused" ? "Resume" : "Start";
  return (
    <>
      <EditButton heading={`Edit ${name}`} content={(close) => <CampaignForm existing={campaign} close={close} />} />
      {status !== "running" && (
        <DeleteButton
          path={path}
          subject={name}
          consequence="Its contacts go too. The records of its conversations stay."
          leaveTo="/campaigns"
        />
      )}
      <DialogButton
        icon={FileUp}
        tone={totalOf(campaign) === 0 ? "primary" : undefined}
        heading="Add contacts"
        wide
        content={(close) => <ContactsForm path={`${path}/contacts`} close={close} />}
      >
        Add contacts
      </DialogButton>
      {status === "running" && (
        <ActionButton icon={Pause} run={() => request("POST", `${path}/pause`)}>
          Pause
        </ActionButton>
      )}
      {status !== "running" && contacts.pending > 0 && (
        <ConfirmButton
          tone="primary"
          icon={Play}
          verb={verb}
          subject={name}
          consequence={`It will ring ${counted(contacts.pending, "contact")}: ${hoursInWords(campaign)}, by their own clocks. It skips any on the do-not-call list.`}
          run={() => request("POST", `${path}/${verb.toLowerCase()}`)}
        >
          {verb}
        </ConfirmButton>
      )}
    </>
  );
}

function figuresOf({ contacts }: Campaign): Record<string, string> {
  const shown = Object.entries(CONTACT_STATUSES).map(([status, [words]]) => [words, count(Object(contacts)[status])]);
  return Object.fromEntries(shown);
}

export function CampaignPage({ id }: { id: string }): ReactNode {
  const path = `/campaigns/${id}`;
  const query = useGet<Campaign>(path, { refetchInterval: REFRESH_MS });
  const outlook = useGet<Outlook>(`${path}/outlook`, { refetchInterval: REFRESH_MS }).data?.data;
  const nameOf = useAgentNames();
  const campaign = query.data?.data;
  const about = campaign && (
    <>
      <a href={`#/agents/${campaign.assistant_id}`}>{nameOf(campaign.assistant_id)}</a>
      {outlook?.from && ` rings from ${outlook.from}`} · {hoursInWords(campaign)}
    </>
  );
  return (
    <Page
      title={campaign?.name ?? "Campaign"}
      about={about}
      back={["#/campaigns", "Campaigns"]}
      badge={campaign && <Status of={campaign.status} />}
      actions={campaign && <Controls {...{ path, campaign }} />}
    >
      <Loaded query={query}>
        {(shown) => (
          <>
            {outlook && <OutlookCard campaign={shown} outlook={outlook} />}
            {totalOf(shown) > 0 && <Facts className="figures" of={figuresOf(shown)} />}
            <ContactTable campaign={shown} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
