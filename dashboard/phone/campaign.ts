import type { CampaignSettings, CampaignStatus, ContactStatus } from "../../src/definitions/campaign.ts";
import type { Tone } from "../ui/badge.tsx";

export const REFRESH_MS = 3000;

export interface Campaign extends CampaignSettings {
  id: string;
  status: CampaignStatus;
  paused_reason: string | null;
  contacts: Record<ContactStatus, number>;
}

export const CONTACT_STATUSES: Record<ContactStatus, [words: string, tone?: Tone]> = {
  pending: ["Waiting"],
  calling: ["On the line", "live"],
  completed: ["Answered", "good"],
  failed: ["Not reached", "bad"],
  do_not_call: ["Do not call", "warn"],
  unknown: ["May have rung", "warn"],
};

export const DAYS = { mon: "Mon", tue: "Tue", wed: "Wed", thu: "Thu", fri: "Fri", sat: "Sat", sun: "Sun" };

export const totalOf = ({ contacts }: Campaign): number => Object.values(contacts).reduce((sum, some) => sum + some, 0);

export function hoursInWords({ calling_hours: { start, end, days } }: Campaign): string {
  const names = Object.entries(DAYS).flatMap(([day, name]) => (days.some((each) => each === day) ? name : []));
  return `${start} to ${end}, ${names.length === 7 ? "every day" : names.join(", ")}`;
}

/** What the clocks of a zone show at a moment, such as "Tue 09:00". */
export const clockIn = (timeZone: string, at: Date): string =>
  at.toLocaleString("en-GB", { timeZone, weekday: "short", hour: "2-digit", minute: "2-digit" });

export const zoneName = (timeZone: string): string => timeZone.replaceAll("_", " ");
