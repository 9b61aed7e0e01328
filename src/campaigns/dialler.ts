import type { ChannelServices } from "../channels/channel-module.ts";
import { CarrierError, type RefusalCause } from "../channels/phone/carrier.ts";
import type { BoundNumber } from "../channels/phone/numbers/bound-number.ts";
import type { Telephony } from "../channels/phone/telephony.ts";
import type { Budget } from "../cost/budget.ts";
import { type CampaignSettings, isWithinHours } from "../definitions/campaign.ts";
import { GatewayError, messageOf, unlessElsewhere } from "../lib/errors.ts";
import { localTime } from "../lib/local-time.ts";
import { MINUTE_MS } from "../lib/time-units.ts";
import { WorkQueue } from "../lib/work-queue.ts";
import type { LiveSession } from "../sessions/live-session.ts";
import {
  applyPrivacy,
  type CampaignRow,
  type ContactRow,
  campaignsWithCalls,
  completeIfDone,
  contactClaim,
  countCalling,
  dueContacts,
  runningCampaigns,
  settleInterruptedCalls,
  updateContact,
} from "../store/campaigns.ts";
import { retryDuringOutage } from "../store/database/faults.ts";
import { findRow, updateRows } from "../store/rows.ts";
import { CallFaults } from "./call-faults.ts";
import { offerCampaignTools } from "./campaign-tools.ts";

const INTERVAL_MS = 1000;
/** After an unclear refusal, other contacts are called first. If they connect, the fault was this contact's. */
const UNCLEAR_RETRY_MS = 3000;
/** The call broke down at the carrier or in the gateway. */
const BROKEN = ["call_failed", "voice_failed", "transcriber_failed"];
const NOT_REACHED = ["busy", "no_answer", ...BROKEN];
const IN_DOUBT = ["call_unknown", "gateway_stopped"];
const TRANSIENT_ERRORS = ["rate_limited", "unavailable", "store_unavailable"];
/** By the gateway's own error code. A missing variable is unclear: one row may lack it, or all of them. */
const CAUSES: Record<string, RefusalCause> = {
  forbidden: "destination",
  session_declined: "destination",
  validation_error: "unclear",
};

export type CampaignServices = Pick<ChannelServices, "log" | "store" | "journal" | "versions" | "voices"> & {
  costs: { budget: Budget };
};

const claimOf = (campaignId: string): string => `campaign:${campaignId}`;

export function callerIdFor(
  telephony: Telephony,
  { assistant_id, from, machine_detection }: CampaignSettings,
): BoundNumber {
  const paths = { assistant: "assistant_id", from: "from", detection: "machine_detection" };
  return telephony.callerIdOf(assistant_id, { from, detectsMachines: machine_detection }, paths);
}

/** The time zone of contacts that have none. It is not cached, so a change applies at once. */
async function timeZoneFor({ versions }: CampaignServices, settings: CampaignSettings): Promise<string | undefined> {
  return (
    settings.time_zone ?? (await versions.published(settings.assistant_id)).runnable.compiled.agent.definition.time_zone
  );
}

/** Calls the contacts of running campaigns. Each is marked in the store before it is dialled, so none is dialled twice. */
export class Dialler {
  /** Other work that is queued here runs while no pass is under way. */
  readonly passes = new WorkQueue();
  readonly #services: CampaignServices;
  readonly #telephony: Telephony;
  /** By campaign, with its calls and the numbers that they are to. */
  readonly #progress = new Map<string, { calls: Map<Promise<void>, string>; faults: CallFaults }>();
  #timer: NodeJS.Timeout | undefined;
  #stopping: Promise<void> | undefined;

  constructor(services: CampaignServices, telephony: Telephony) {
    this.#services = services;
    this.#telephony = telephony;
  }

  /** Makes a pass each second, for as long as a campaign is running. */
  wake(): void {
    if (this.#timer || this.#stopping) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      void this.pass().then((isNeeded) => isNeeded && this.wake());
    }, INTERVAL_MS).unref();
  }

  /** Begins the calls that are due at `nowMs`. Resolves to whether any campaign is running. */
  pass(nowMs: number = Date.now()): Promise<boolean> {
    const { store, log } = this.#services;
    const work = async (): Promise<boolean> => {
      const campaigns = this.#stopping ? [] : await runningCampaigns(store.database);
      for (const campaign of campaigns) if (await this.#claim(campaign.id)) await this.#advance(campaign, nowMs);
      for (const [id, { calls }] of this.#progress) {
        if (calls.size > 0 || campaigns.some((campaign) => campaign.id === id)) continue;
        this.#progress.delete(id);
        await store.cluster.release(claimOf(id));
      }
      return campaigns.length + this.#progress.size > 0;
    };
    return this.passes.run(work).catch((err: unknown) => {
      log.error({ err }, "Campaigns could not go on.");
      return true;
    });
  }

  /** Settles the calls that a server, or a node, had under way when it died. */
  recover(): Promise<void> {
    const { database, cluster } = this.#services.store;
    return this.passes.run(async () => {
      for (const id of await campaignsWithCalls(database)) {
        if (this.#progress.has(id) || !(await this.#claim(id))) continue;
        await cluster.release(claimOf(id));
      }
    });
  }

  /** Begins no more calls, and leaves the campaigns to other nodes. */
  stop(): Promise<void> {
    clearTimeout(this.#timer);
    this.#stopping ??= this.passes
      .run(() => this.#handOver())
      .catch((err: unknown) =>
        this.#services.log.error({ err }, "Campaigns could not be handed over before the exit."),
      );
    return this.#stopping;
  }

  async #handOver(): Promise<void> {
    const { cluster } = this.#services.store;
    for (const [id, { calls }] of this.#progress) {
      for (const [calling, number] of [...calls]) {
        await cluster.claim(contactClaim(id, number));
        void calling.then(() => cluster.release(contactClaim(id, number)));
      }
      await cluster.release(claimOf(id));
    }
  }

  /** Resolves once the calls under way have ended, and are recorded. */
  settled(): Promise<unknown> {
    return Promise.all([...this.#progress.values()].flatMap(({ calls }) => [...calls.keys()]));
  }

  /** One node at a time dials for a campaign, so that its limits hold. It keeps the claim until its calls have ended, or it stops. */
  async #claim(id: string): Promise<boolean> {
    const { database, cluster } = this.#services.store;
    if (!(await cluster.claim(claimOf(id)).catch(unlessElsewhere))) return false;
    // Any other contact that is marked as being called was left so by a crash or an outage.
    await settleInterruptedCalls(database, id, [...(this.#progress.get(id)?.calls.values() ?? [])]);
    return true;
  }

  async #advance({ id, settings: text }: CampaignRow, nowMs: number): Promise<void> {
    const { store, log } = this.#services;
    const settings: CampaignSettings = JSON.parse(text);
    const progress = this.#progress.get(id) ?? { calls: new Map(), faults: new CallFaults() };
    this.#progress.set(id, progress);
    let number: BoundNumber;
    let timeZone: string | undefined;
    try {
      number = callerIdFor(this.#telephony, settings);
      timeZone = await timeZoneFor(this.#services, settings);
    } catch (error) {
      if (!(error instanceof GatewayError) || TRANSIENT_ERRORS.includes(error.code)) throw error;
      return this.#pause(id, messageOf(error));
    }
    const limit = Math.min(
      // A node that is stopping may still have some.
      settings.concurrency - Math.max(progress.calls.size, await countCalling(store.database, id)),
      settings.calls_per_second,
      await number.freeCalls(),
    );
    const isOpen = (zone: string): boolean =>
      !(zone || timeZone) || isWithinHours(settings.calling_hours, nowMs, zone || timeZone);
    const due =
      limit > 0 ? await dueContacts(store.database, id, { now: new Date(nowMs).toISOString(), limit, isOpen }) : [];
    // Their sessions start side by side, and on PostgreSQL any may be ready first, so each waits for those before it.
    const dialling = new WorkQueue();
    for (const next of due) {
      const time_zone = next.time_zone || timeZone;
      if (!time_zone) return this.#pause(id, "Calling hours need a time zone. Give the campaign one.");
      const contact = await updateContact(store.database, next, "pending", {
        status: "calling",
        attempts: next.attempts + 1,
      });
      if (!contact) continue;
      const calling = this.#call({ ...contact, time_zone }, settings, number, dialling)
        .catch((err: unknown) => log.error({ err, campaign_id: id }, "A campaign call could not be recorded."))
        .finally(() => progress.calls.delete(calling));
      progress.calls.set(calling, contact.number);
    }
    await completeIfDone(store.database, id);
  }

  async #call(
    contact: ContactRow,
    settings: CampaignSettings,
    number: BoundNumber,
    dialling: WorkQueue,
  ): Promise<void> {
    const { database } = this.#services.store;
    let markReady = (): void => {};
    const ready = new Promise<void>((resolve) => {
      markReady = resolve;
    });
    const turn = dialling.run(() => ready);
    const prepare = async (session: LiveSession): Promise<void> => {
      const { spoken_date, time } = localTime(Date.now(), contact.time_zone);
      await updateContact(database, contact, "calling", { session_id: session.id });
      await offerCampaignTools(database, session, { contact, hours: settings.calling_hours });
      await session.conversation.inject({
        context: `You are making this call. Where they are, it is ${time} on ${spoken_date}.`,
      });
      markReady();
      await turn;
    };
    const record = (changes: Partial<ContactRow>): Promise<unknown> =>
      retryDuringOutage(async () => {
        const settled = await updateContact(database, contact, "calling", { ...changes, callback_at: null });
        await applyPrivacy(database, settled);
        await completeIfDone(database, contact.campaign_id);
      });
    let placed: Awaited<ReturnType<Telephony["placeCall"]>>;
    try {
      const detects =
        settings.machine_detection ?? (await this.#telephony.detectsMachines(settings.assistant_id, number));
      placed = await this.#telephony.placeCall({
        agentId: settings.assistant_id,
        number,
        to: contact.number,
        identifier: contact.identifier ?? undefined,
        variables: JSON.parse(contact.variables),
        machines: detects ? { voicemailMessage: settings.voicemail_message } : undefined,
        prepare,
      });
    } catch (error) {
      markReady();
      return void (await record(await this.#afterRefusal(contact, error)));
    }
    const { failure, call } = placed;
    if (failure && !failure.isInDoubt && failure.about !== "destination")
      return void (await record(await this.#afterRefusal(contact, failure)));
    // From here on the contact may have been rung, so no failure may put them back in the queue.
    if (!failure) this.#progress.get(contact.campaign_id)?.faults.notePlaced(contact.number);
    await this.#count(contact, "placed", failure?.message);
    const outcome = await call.ended;
    const isBroken = BROKEN.includes(outcome) || outcome === "call_unknown";
    if (!failure)
      await this.#count(contact, "held", isBroken ? `The last ended as ${outcome}: see the log.` : undefined);
    await record({ outcome, ...(await retryDuringOutage(() => this.#afterCall(contact, settings, outcome))) });
  }

  async #afterCall(contact: ContactRow, { retries }: CampaignSettings, outcome: string): Promise<Partial<ContactRow>> {
    const { database } = this.#services.store;
    if (await findRow(database, "do_not_call", { id: contact.number })) return { status: "do_not_call" };
    const callbackAt = (await updateContact(database, contact, "calling", { outcome }))?.callback_at;
    if (callbackAt) return { status: "pending", due_at: callbackAt, attempts: 0 };
    const kind = BROKEN.includes(outcome) ? "call_failed" : outcome;
    if (retries.on.some((each) => each === kind) && contact.attempts < retries.max_attempts)
      return { status: "pending", due_at: new Date(Date.now() + retries.delay_minutes * MINUTE_MS).toISOString() };
    return { status: NOT_REACHED.includes(outcome) ? "failed" : IN_DOUBT.includes(outcome) ? "unknown" : "completed" };
  }

  /** Nobody was rung, so no attempt is used, and the contact is given up only if the fault is their own. */
  async #afterRefusal(contact: ContactRow, error: unknown): Promise<Partial<ContactRow>> {
    const code = error instanceof GatewayError ? error.code : "internal_error";
    const changes = { outcome: messageOf(error), attempts: contact.attempts - 1 };
    if (code === "do_not_call") return { ...changes, status: "do_not_call" };
    if (code === "budget_exceeded") await retryDuringOutage(() => this.#pause(contact.campaign_id, changes.outcome));
    if (code === "budget_exceeded" || TRANSIENT_ERRORS.includes(code)) return { ...changes, status: "pending" };
    const about: RefusalCause = error instanceof CarrierError ? error.about : (CAUSES[code] ?? "setup");
    const faults = this.#progress.get(contact.campaign_id)?.faults;
    if (about === "destination" || (about === "unclear" && faults?.isContactAtFault(contact.number)))
      return { ...changes, status: "failed" };
    await this.#count(contact, "placed", changes.outcome);
    const due_at = about === "unclear" ? new Date(Date.now() + UNCLEAR_RETRY_MS).toISOString() : contact.due_at;
    return { ...changes, status: "pending", due_at };
  }

  async #count({ campaign_id }: ContactRow, stage: "placed" | "held", fault: string | undefined): Promise<void> {
    const reason = this.#progress.get(campaign_id)?.faults.count(stage, fault);
    if (reason) await retryDuringOutage(() => this.#pause(campaign_id, reason));
  }

  async #pause(id: string, paused_reason: string): Promise<void> {
    this.#services.log.warn({ campaign_id: id, paused_reason }, "A campaign has paused itself.");
    await updateRows(this.#services.store.database, "campaigns", { id }, { status: "paused", paused_reason });
  }
}
