import { numberReader } from "../channels/phone/numbers/read-number.ts";
import type { Telephony } from "../channels/phone/telephony.ts";
import type { CampaignSettings, ContactStatus } from "../definitions/campaign.ts";
import { GatewayError, invalid, notFound } from "../lib/errors.ts";
import { errorAt, type Finding } from "../lib/finding.ts";
import { WorkQueue } from "../lib/work-queue.ts";
import { yieldIfDue } from "../lib/yield.ts";
import {
  type CampaignRow,
  type ContactRow,
  completeIfDone,
  deleteContact,
  insertContacts,
  listContacts,
  nextPosition,
  requeueContacts,
} from "../store/campaigns.ts";
import { findRow } from "../store/rows.ts";
import { agentOf } from "./campaign-agent.ts";
import { type ContactRules, LEFT_OUT } from "./contact-layout.ts";
import { CONTACT_LIST, type ContactList, readContacts } from "./contact-list.ts";
import { previewOf, repeatAt } from "./contact-preview.ts";
import type { CampaignServices } from "./dialler.ts";
import type { ContactPreview } from "./replies.ts";
import { asWarnings, firstOf } from "./table/read-table.ts";

const BATCH = 200;

export interface ContactFile extends Pick<ContactRules, "columns"> {
  bytes: Uint8Array;
}

/** Changes who a campaign calls. */
export class Contacts {
  readonly #services: CampaignServices;
  readonly #telephony: Telephony;
  readonly #imports = new WorkQueue();

  constructor(services: CampaignServices, telephony: Telephony) {
    this.#services = services;
    this.#telephony = telephony;
  }

  preview(campaign: CampaignRow, file: ContactFile, findings: Finding[], signal: AbortSignal): Promise<ContactPreview> {
    return this.#imports.run(async () => {
      const rules = await this.#rulesOf(campaign, file);
      const list = await readContacts(file.bytes, rules, signal);
      return previewOf(this.#services.store.database, campaign.id, list, rules.required, findings);
    });
  }

  /** Adds no contact if a row is bad, unless `skipsBadRows`. Sending a file twice adds nobody twice. */
  add(
    campaign: CampaignRow,
    file: ContactFile,
    skipsBadRows: boolean,
    findings: Finding[],
  ): Promise<{ added: number; skipped: number }> {
    const add = async (): Promise<{ added: number; skipped: number }> => {
      const list = await readContacts(file.bytes, await this.#rulesOf(campaign, file));
      const { layout, headerPath, contacts, faults, notes } = list;
      const problems = layout.problems.map((problem) => errorAt(headerPath, problem));
      if (problems.length > 0) throw invalid(CONTACT_LIST, problems);
      if (faults.length > 0 && !skipsBadRows) throw invalid(CONTACT_LIST, firstOf(faults));
      const repeats = await this.#insert(campaign.id, list);
      findings.push(describeLayout(list), ...notes, ...asWarnings([...faults, ...repeats]));
      return { added: contacts.length - repeats.length, skipped: faults.length + repeats.length };
    };
    // One import at a time on this node, and one for each campaign across nodes.
    return this.#imports.run(() => this.#services.store.cluster.exclusively(`contacts:${campaign.id}`, add));
  }

  /** In the order in which they were added. It reads no further ahead than its caller does. */
  async *batches(id: string, status?: ContactStatus, after: number = 0): AsyncGenerator<ContactRow[]> {
    const { database } = this.#services.store;
    for (let rows = await listContacts(database, id, { status, after, limit: BATCH }); rows.length > 0; ) {
      yield rows;
      await yieldIfDue();
      rows = await listContacts(database, id, { status, after: rows.at(-1)?.position ?? 0, limit: BATCH });
    }
  }

  /** Gives one more attempt to each of `numbers`, or else to all of that status. */
  async retry(
    id: string,
    { numbers, status }: { numbers?: string[]; status: ContactStatus },
  ): Promise<{ retried: number; skipped: number }> {
    const counts = { retried: 0, skipped: 0 };
    const requeue = async (some: string[]): Promise<void> => {
      let retried = 0;
      await this.#services.journal.run(async (transaction) => {
        retried = await requeueContacts(transaction, id, some);
      });
      counts.retried += retried;
      counts.skipped += some.length - retried;
    };
    if (numbers) await requeue([...new Set(numbers)]);
    else for await (const rows of this.batches(id, status)) await requeue(rows.map(({ number }) => number));
    return counts;
  }

  async remove(id: string, number: string): Promise<void> {
    const { database } = this.#services.store;
    if (await deleteContact(database, { campaign_id: id, number })) return void (await completeIfDone(database, id));
    if (!(await findRow(database, "contacts", { campaign_id: id, number }))) throw notFound("contact", number);
    throw new GatewayError("conflict", { problem: `${number} is on the line.`, fix: "Wait until the call has ended." });
  }

  async #rulesOf(campaign: CampaignRow, { columns }: ContactFile): Promise<ContactRules> {
    const settings: CampaignSettings = JSON.parse(campaign.settings);
    const { required_variables = [], variables, time_zone } = await agentOf(this.#services, settings);
    const from = settings.from ?? this.#telephony.numbers.ofAgent(settings.assistant_id)[0]?.settings.number;
    return {
      readNumber: numberReader(from ? [from] : []),
      hasTimeZone: (settings.time_zone ?? time_zone) !== undefined,
      required: required_variables.filter((name) => !variables?.[name]),
      columns,
    };
  }

  /** Resolves to a finding for each that the campaign already has. */
  async #insert(id: string, { contacts }: ContactList): Promise<Finding[]> {
    const { store, journal } = this.#services;
    const first = await nextPosition(store.database, id);
    const repeats: Finding[] = [];
    for (let at = 0; at < contacts.length; at += BATCH) {
      const slice = contacts.slice(at, at + BATCH);
      const rows = slice.map(
        ({ line, variables, ...contact }, index): ContactRow => ({
          ...contact,
          campaign_id: id,
          position: first + at + index,
          variables: JSON.stringify(variables),
          status: "pending",
          attempts: 0,
          due_at: "",
          callback_at: null,
          outcome: null,
          session_id: null,
        }),
      );
      let fresh = new Set<string>();
      await journal.run(async (transaction) => {
        fresh = new Set(await insertContacts(transaction, rows));
      });
      for (const { line, number } of slice) if (!fresh.delete(number)) repeats.push(repeatAt(line, number));
    }
    return repeats;
  }
}

function describeLayout({ layout: { headings, names, phone, zone }, headerPath }: ContactList): Finding {
  const zones = zone < 0 ? "The time zone is the campaign's" : `Time zones are read from "${headings[zone]}"`;
  const variables = names.filter((name) => name && name !== LEFT_OUT).join(", ");
  const message = `Numbers are read from "${headings[phone]}". ${zones}. The variables are ${variables}.`;
  return { level: "info", path: headerPath, message };
}
