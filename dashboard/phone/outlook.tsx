import type { ReactNode } from "react";
import type { Hold, Outlook } from "../../src/campaigns/replies.ts";
import { inPlainWords } from "../api/messages.ts";
import type { Finding } from "../api/types.ts";
import { useIsAtLeast } from "../people/roles.ts";
import { count, counted, duration } from "../ui/format.ts";
import { Card, Disclosure } from "../ui/page.tsx";
import { LevelIcon } from "../ui/states.tsx";
import { type Column, Table, Time } from "../ui/table.tsx";
import { type Campaign, clockIn, hoursInWords, zoneName } from "./campaign.ts";

type Zone = Outlook["zones"][number];

/** These pass by themselves. */
const PASSING: Hold["reason"][] = ["lines_busy", "concurrency", "outside_hours", "retry_wait"];
/** These wait only for a button on this page. */
const CHOSEN: Hold["reason"][] = ["no_contacts", "not_started", "paused"];
const MOST_ZONES_UNFOLDED = 4;

const ZONE_COLUMNS: Column<Zone>[] = [
  { name: "Time zone", cell: ({ time_zone }) => zoneName(time_zone) },
  { name: "Time there", kind: "minor", cell: ({ time_zone }) => clockIn(time_zone, new Date()) },
  {
    name: "May be rung",
    cell: ({ time_zone, next_call_at, is_due }) =>
      is_due ? "Now" : `${clockIn(time_zone, new Date(next_call_at))} there`,
  },
  { name: "Waiting", kind: "number", cell: ({ waiting }) => count(waiting) },
];

function explain(
  { reason, detail = "" }: Hold,
  campaign: Campaign,
  isOnlyHold: boolean,
): [string, fix?: [href: string, label: string]] {
  const { assistant_id: agent, concurrency, paused_reason } = campaign;
  const said = inPlainWords(detail);
  switch (reason) {
    case "no_number":
      return ["The agent has no number to ring from.", [`#/numbers?agent=${agent}`, "Add a number"]];
    case "number_unusable":
      return [`Its number cannot be used. ${said}`, ["#/numbers", "Open Numbers"]];
    case "agent_unpublished":
      return ["The agent is not published.", [`#/agents/${agent}`, "Open the agent"]];
    case "agent_unusable":
      return [`The agent cannot start. ${said}`, [`#/agents/${agent}`, "Open the agent"]];
    case "no_time_zone":
      return ["Some contacts have no time zone. Edit the campaign, and give it one."];
    case "budget_spent":
      return ["The monthly budget is spent.", ["#/alerts", "Open the budget"]];
    case "no_contacts":
      return ["Nobody is waiting to be rung. Add contacts."];
    case "not_started":
      return ["It has not been started."];
    case "paused":
      // While its cause lasts, that is listed too.
      return [
        paused_reason && isOnlyHold
          ? `It paused itself: ${inPlainWords(paused_reason)}`
          : "It is paused, until it is resumed.",
      ];
    case "lines_busy":
      return ["Every line of its number is in use. It goes on when one is free."];
    case "concurrency":
      return [`It makes ${counted(concurrency, "phone call")} at once. The next begins when one ends.`];
    case "retry_wait":
      return ["The next contact is waiting for a retry, or asked to be rung later."];
    case "outside_hours":
      return [`It waits for its calling hours: ${hoursInWords(campaign)}, in each contact's own time zone.`];
  }
}

const levelOf = ({ reason }: Hold): Finding["level"] => ([...PASSING, ...CHOSEN].includes(reason) ? "info" : "warning");

function headline({ status, contacts }: Campaign, { holds }: Outlook): string {
  if (contacts.calling > 0) return `${counted(contacts.calling, "contact")} on the line`;
  return status === "running" && holds.length === 0 ? "Dialling" : "Nothing is dialling";
}

/** Why nothing is dialling, and when it will. */
export function OutlookCard({ campaign, outlook }: { campaign: Campaign; outlook: Outlook }): ReactNode {
  const { holds, zones, next_call_at: next } = outlook;
  const canMend = useIsAtLeast("editor");
  if (campaign.status === "completed") return <Card title="Finished" about="Nobody is left to ring." />;

  const isTimed = next && holds.some(({ reason }) => reason === "outside_hours" || reason === "retry_wait");
  const isOnlyWaiting = holds.every(({ reason }) => PASSING.includes(reason));
  const about = isTimed && (
    <>
      {isOnlyWaiting ? "The next phone call is at" : "The earliest that it could ring is"} <Time of={next} /> your time,
      in {duration(Math.max(Date.parse(next) - Date.now(), 1000))}.
    </>
  );
  const hasFault = holds.some((hold) => levelOf(hold) === "warning");
  return (
    <Card title={headline(campaign, outlook)} about={about}>
      {holds.length > 0 && (
        <ul className="findings">
          {holds.map((hold) => {
            const [words, fix] = explain(hold, campaign, !hasFault);
            const level = hold.reason === "paused" && campaign.paused_reason ? "warning" : levelOf(hold);
            return (
              <li key={hold.reason} className={level}>
                <LevelIcon of={level} />
                <span>
                  {words} {fix && canMend && <a href={fix[0]}>{fix[1]}</a>}
                </span>
              </li>
            );
          })}
        </ul>
      )}
      {zones.length > 0 && (
        <Disclosure
          summary={<strong>By time zone</strong>}
          needsAttention={zones.length <= MOST_ZONES_UNFOLDED && zones.some(({ is_due }) => !is_due)}
        >
          <Table items={zones} columns={ZONE_COLUMNS} keyOf={({ time_zone }) => time_zone} />
        </Disclosure>
      )}
    </Card>
  );
}
