import { randomUUID } from "node:crypto";
import type { Telephony } from "../channels/phone/telephony.ts";
import { type CampaignSettings, campaignSettingsSchema } from "../definitions/campaign.ts";
import type { NumberSettings } from "../definitions/phone-number.ts";
import { GatewayError, invalid, notFound } from "../lib/errors.ts";
import { checkWith, type Finding, warningAt } from "../lib/finding.ts";
import { type JsonObject, withoutNulls } from "../lib/json.ts";
import { type CampaignRow, countContacts, deleteCampaignPart, runningCampaigns } from "../store/campaigns.ts";
import { reloadOnChange } from "../store/cluster/cluster.ts";
import { findRow, insertRow, updateRows } from "../store/rows.ts";
import { agentOf } from "./campaign-agent.ts";
import { type ContactFile, Contacts } from "./contacts.ts";
import { type CampaignServices, callerIdFor, Dialler } from "./dialler.ts";
import { outlookOf } from "./outlook.ts";
import type { Outlook } from "./replies.ts";

const DELETE_BATCH = 1000;

/** Manages campaigns. */
export class Campaigns {
  readonly dialler: Dialler;
  readonly contacts: Contacts;
  readonly #services: CampaignServices;
  readonly #telephony: Telephony;

  constructor(services: CampaignServices, telephony: Telephony) {
    this.#services = services;
    this.#telephony = telephony;
    this.dialler = new Dialler(services, telephony);
    this.contacts = new Contacts(services, telephony);
    // Answered between two passes, so that no node begins a call once a pause has been acknowledged.
    reloadOnChange(services.store.cluster, "campaigns", () => this.recover());
  }

  async recover(): Promise<void> {
    await this.dialler.recover();
    this.dialler.wake();
  }

  async get(id: string): Promise<CampaignRow> {
    const row = await findRow(this.#services.store.database, "campaigns", { id });
    if (!row) throw notFound("campaign", id);
    return row;
  }

  async create(fields: JsonObject, findings: Finding[]): Promise<CampaignRow> {
    const settings = JSON.stringify(this.#check(fields, findings));
    const row: CampaignRow = {
      id: randomUUID(),
      status: "draft",
      paused_reason: null,
      settings,
      created_at: new Date().toISOString(),
    };
    await insertRow(this.#services.store.database, "campaigns", row);
    return row;
  }

  /** Replaces each given field whole. */
  async update(id: string, fields: JsonObject, findings: Finding[]): Promise<CampaignRow> {
    const settings = JSON.stringify(this.#check({ ...JSON.parse((await this.get(id)).settings), ...fields }, findings));
    await updateRows(this.#services.store.database, "campaigns", { id }, { settings });
    return this.get(id);
  }

  /** Pausing lets the calls under way finish. */
  async setStatus(id: string, status: "running" | "paused"): Promise<CampaignRow> {
    const settings: CampaignSettings = JSON.parse((await this.get(id)).settings);
    if (status === "running") {
      callerIdFor(this.#telephony, settings);
      (await this.#services.versions.published(settings.assistant_id)).runnable.model();
    }
    await this.dialler.passes.run(() =>
      updateRows(this.#services.store.database, "campaigns", { id }, { status, paused_reason: null }),
    );
    await this.#services.store.cluster.announce("campaigns");
    const row = await this.get(id);
    this.dialler.wake();
    return row;
  }

  async delete(id: string): Promise<void> {
    if ((await this.get(id)).status === "running")
      throw new GatewayError("conflict", { problem: "The campaign is running.", fix: "Pause it first." });
    let isGone = false;
    while (!isGone)
      await this.#services.journal.run(async (transaction) => {
        isGone = await deleteCampaignPart(transaction, id, DELETE_BATCH);
      });
  }

  /** A completed campaign that gains contacts is paused, so that adding a file rings nobody unasked. */
  async addContacts(
    id: string,
    file: ContactFile,
    skipsBadRows: boolean,
    findings: Finding[],
  ): ReturnType<Contacts["add"]> {
    const counts = await this.contacts.add(await this.get(id), file, skipsBadRows, findings);
    await this.#reopen(id);
    return counts;
  }

  /** A completed campaign runs again. */
  async retry(id: string, whom: Parameters<Contacts["retry"]>[1]): ReturnType<Contacts["retry"]> {
    const counts = await this.contacts.retry((await this.get(id)).id, whom);
    if (await this.#reopen(id)) await this.setStatus(id, "running");
    return counts;
  }

  async outlook(id: string): Promise<Outlook> {
    return outlookOf(this.#services, this.#telephony, await this.get(id));
  }

  /** The time zone of contacts that have none. */
  async timeZoneOf(id: string): Promise<string | undefined> {
    const settings: CampaignSettings = JSON.parse((await this.get(id)).settings);
    return settings.time_zone ?? (await agentOf(this.#services, settings)).time_zone;
  }

  /** The running campaigns that call from a number. */
  async callingFrom({ number, assistant_id }: NumberSettings): Promise<{ id: string; name: string }[]> {
    const usual = this.#telephony.numbers.ofAgent(assistant_id)[0]?.settings.number;
    return (await runningCampaigns(this.#services.store.database)).flatMap(({ id, settings: text }) => {
      const settings: CampaignSettings = JSON.parse(text);
      const isFrom = settings.assistant_id === assistant_id && (settings.from ?? usual) === number;
      return isFrom ? { id, name: settings.name } : [];
    });
  }

  /** Pauses it if it is completed and has someone to call again. Resolves to whether it did. */
  async #reopen(id: string): Promise<boolean> {
    const { database } = this.#services.store;
    const isDue = (await this.get(id)).status === "completed" && (await countContacts(database, id)).pending > 0;
    if (isDue) await this.setStatus(id, "paused");
    return isDue;
  }

  #check(fields: JsonObject, findings: Finding[]): CampaignSettings {
    const { value, findings: found } = checkWith(campaignSettingsSchema, withoutNulls(fields));
    if (!value) throw invalid("The campaign", found);
    callerIdFor(this.#telephony, value);
    findings.push(...found);
    if (value.voicemail_message && !value.machine_detection)
      findings.push(warningAt("voicemail_message", "Ignored until machine detection is on, here or for the agent."));
    return value;
  }
}
