import * as z from "zod";
import { isTimeZone, localTime, whenClocksReach } from "../lib/local-time.ts";
import { HOUR_MS } from "../lib/time-units.ts";
import { phoneNumberSchema } from "./phone-number.ts";

export const CAMPAIGN_STATUSES = ["draft", "running", "paused", "completed"] as const;
export type CampaignStatus = (typeof CAMPAIGN_STATUSES)[number];

/** `unknown`: the call may have reached them, so it is not made again. */
export const CONTACT_STATUSES = ["pending", "calling", "completed", "failed", "do_not_call", "unknown"] as const;
export type ContactStatus = (typeof CONTACT_STATUSES)[number];

const DAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"] as const;
const RETRIED = ["busy", "no_answer", "call_failed", "voicemail"] as const;

/** An abbreviation is none: EST has no summer time, and CST and IST each name several zones. */
export function isRegionZone(name: string): boolean {
  return /^(?:utc|[a-z]+\/[\w/+-]+)$/i.test(name) && isTimeZone(name);
}

const clockTime = z.string().regex(/^(?:(?:[01]\d|2[0-3]):[0-5]\d|24:00)$/, "Write a time such as 09:00 or 17:30.");

const callingHoursSchema = z
  .strictObject({
    start: clockTime.default("09:00"),
    end: clockTime.default("20:00"),
    days: z
      .array(z.enum(DAYS))
      .min(1)
      .default([...DAYS]),
  })
  .refine(({ start, end }) => start < end, { path: ["end"], error: "Give a time after start." });
export type CallingHours = z.infer<typeof callingHoursSchema>;

export const campaignSettingsSchema = z.strictObject({
  name: z.string().trim().min(1).max(200),
  assistant_id: z.string().min(1).max(200),
  /** One of the agent's numbers. By default, its first. */
  from: phoneNumberSchema.optional(),
  /** For contacts that have none of their own. By default, the agent's. */
  time_zone: z.string().refine(isRegionZone, "Use an IANA time zone, such as Europe/Paris.").optional(),
  calling_hours: callingHoursSchema.prefault({}),
  concurrency: z.int().min(1).max(10_000).default(1),
  calls_per_second: z.int().min(1).max(100).default(1),
  retries: z
    .strictObject({
      max_attempts: z.int().min(1).max(10).default(2),
      delay_minutes: z.number().min(0).max(43_200).default(60),
      on: z.array(z.enum(RETRIED)).default(["busy", "no_answer", "call_failed"]),
    })
    .prefault({}),
  /** Absent: as the agent's `call_handling` says. */
  machine_detection: z.boolean().optional(),
  /** In place of the agent's. */
  voicemail_message: z.string().max(2000).optional(),
});
export type CampaignSettings = z.infer<typeof campaignSettingsSchema>;

export function isWithinHours({ start, end, days }: CallingHours, atMs: number, timeZone: string | undefined): boolean {
  const { date, time } = localTime(atMs, timeZone);
  return time >= start && time < end && days.some((day) => day === DAYS[new Date(date).getUTCDay()]);
}

/** `fromMs` if that is within the hours, and otherwise when they next begin. */
export function nextWithinHours(hours: CallingHours, fromMs: number, timeZone: string): number {
  let atMs = fromMs;
  let opening = Date.parse(`${localTime(fromMs, timeZone).date}T${hours.start}Z`);
  for (; !isWithinHours(hours, atMs, timeZone); opening += 24 * HOUR_MS)
    atMs = Math.max(fromMs, whenClocksReach(opening, timeZone));
  return atMs;
}
