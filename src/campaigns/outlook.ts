import { agentForPhones } from "../channels/phone/numbers/ready-agent.ts";
import type { Telephony } from "../channels/phone/telephony.ts";
import { type CampaignSettings, nextWithinHours } from "../definitions/campaign.ts";
import { GatewayError } from "../lib/errors.ts";
import { type CampaignRow, countCalling, pendingByZone } from "../store/campaigns.ts";
import { agentOf } from "./campaign-agent.ts";
import { type CampaignServices, callerIdFor } from "./dialler.ts";
import type { Hold, Outlook } from "./replies.ts";

/** Why a campaign is not dialling, and when it will. It asks what the dialler asks, and changes nothing. */
export async function outlookOf(
  services: CampaignServices,
  telephony: Telephony,
  { id, status, settings: text }: CampaignRow,
  nowMs: number = Date.now(),
): Promise<Outlook> {
  const { store, costs } = services;
  const settings: CampaignSettings = JSON.parse(text);
  const holds: Hold[] = [];
  const attempt = async <T>(reason: Hold["reason"], work: () => T): Promise<Awaited<T> | undefined> => {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof GatewayError)) throw error;
      holds.push({ reason, detail: error.findings[0]?.message ?? error.message });
      return undefined;
    }
  };

  const hasNumber = telephony.numbers.ofAgent(settings.assistant_id).length > 0;
  const number = await attempt(hasNumber ? "number_unusable" : "no_number", () => callerIdFor(telephony, settings));
  if (number?.fault) holds.push({ reason: "number_unusable", detail: number.fault });
  else if (number && (await number.freeCalls()) <= 0) holds.push({ reason: "lines_busy" });
  const agent = await agentOf(services, settings);
  if (!agent.isPublished) holds.push({ reason: "agent_unpublished" });
  else await attempt("agent_unusable", () => agentForPhones(services, settings.assistant_id));
  await attempt("budget_spent", () => costs.budget.admit(nowMs));

  const pending = await pendingByZone(store.database, id);
  const calling = await countCalling(store.database, id);
  const zones = new Map<string, { waiting: number; dueMs: number }>();
  for (const { time_zone, waiting, first_due_at } of pending) {
    const name = time_zone || (settings.time_zone ?? agent.time_zone);
    if (!name) continue;
    const dueMs = Math.max(nowMs, Date.parse(first_due_at) || 0);
    const known = zones.get(name) ?? { waiting: 0, dueMs };
    zones.set(name, { waiting: known.waiting + waiting, dueMs: Math.min(known.dueMs, dueMs) });
  }
  if (!(settings.time_zone ?? agent.time_zone) && pending.some(({ time_zone }) => !time_zone))
    holds.push({ reason: "no_time_zone" });
  const times = [...zones]
    .map(([name, zone]) => ({ name, ...zone, atMs: nextWithinHours(settings.calling_hours, zone.dueMs, name) }))
    .sort((one, other) => one.atMs - other.atMs);
  const [soonest] = times;

  if (pending.length === 0 && calling === 0 && status !== "completed") holds.push({ reason: "no_contacts" });
  if (status === "draft" || status === "paused") holds.push({ reason: status === "draft" ? "not_started" : status });
  if (soonest && calling >= settings.concurrency) holds.push({ reason: "concurrency" });
  if (soonest && soonest.dueMs > nowMs) holds.push({ reason: "retry_wait" });
  if (soonest && soonest.atMs > soonest.dueMs) holds.push({ reason: "outside_hours" });
  return {
    from: number?.settings.number ?? null,
    holds,
    next_call_at: soonest ? new Date(soonest.atMs).toISOString() : null,
    zones: times.map(({ name, waiting, atMs }) => ({
      time_zone: name,
      waiting,
      next_call_at: new Date(atMs).toISOString(),
      is_due: atMs <= nowMs,
    })),
  };
}
