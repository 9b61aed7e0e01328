import { randomUUID } from "node:crypto";
import type { AgentDefinition } from "../../../definitions/agent.ts";
import { CARRIERS, type NumberSettings, numberSettingsSchema } from "../../../definitions/phone-number.ts";
import { GatewayError, invalid, messageOf, notFound } from "../../../lib/errors.ts";
import { checkWith, errorAt, type Finding, hasErrors, underPath } from "../../../lib/finding.ts";
import { type JsonObject, omit, withoutNulls } from "../../../lib/json.ts";
import { WorkQueue } from "../../../lib/work-queue.ts";
import { publishedVersionId } from "../../../store/agent-versions.ts";
import { isUniqueViolation } from "../../../store/database/faults.ts";
import { writeNumber } from "../../../store/numbers.ts";
import { deleteRows, readRows } from "../../../store/rows.ts";
import type { ChannelServices } from "../../channel-module.ts";
import type { CarrierHost, IncomingLeg } from "../carrier.ts";
import { carriers } from "../carriers/index.ts";
import { BoundNumber } from "./bound-number.ts";
import { callRouting } from "./call-routing.ts";
import { carrierFindings, numberFindings } from "./findings.ts";

export type NumberServices = Pick<ChannelServices, "settings" | "log" | "store" | "egress" | "versions" | "intake">;

interface NumberOwner {
  baseUrl(): string;
  onIncoming(number: BoundNumber, leg: IncomingLeg, from: string | undefined): Promise<void>;
}

/** The gateway's numbers, each with its connection to the carrier. */
export class Numbers {
  readonly #services: NumberServices;
  readonly #owner: NumberOwner;
  readonly #bound = new Map<string, { number: BoundNumber; sealed: string }>();
  readonly #loads = new WorkQueue();

  constructor(services: NumberServices, owner: NumberOwner) {
    this.#services = services;
    this.#owner = owner;
  }

  get all(): BoundNumber[] {
    return [...this.#bound.values()].map(({ number }) => number);
  }

  /** Catches up with the store. A connection that cannot be opened is logged, and shown with its number. */
  load(opens: (number: BoundNumber) => boolean = () => true): Promise<void> {
    return this.#loads.run(() => this.#load(opens));
  }

  async #load(opens: (number: BoundNumber) => boolean): Promise<void> {
    const { store, log } = this.#services;
    const rows = await readRows(store.database, "numbers");
    for (const number of this.all.filter(({ id }) => !rows.some((row) => row.id === id))) {
      this.#bound.delete(number.id);
      await number.connection?.close();
    }
    for (const { id, created_at, settings: text, sealed } of rows) {
      const settings: NumberSettings = JSON.parse(text);
      const known = this.#bound.get(id);
      const number = known?.number ?? new BoundNumber(store, id, created_at, settings);
      number.settings = settings;
      this.#bound.set(id, { number, sealed });
      if (known?.sealed === sealed || !opens(number)) continue;
      await this.#open(number, sealed).catch((err: unknown) =>
        log.error({ err, number_id: id }, "A number's line could not be opened."),
      );
    }
  }

  find(id: string): BoundNumber | undefined {
    return this.#bound.get(id)?.number;
  }

  get(id: string): BoundNumber {
    const number = this.find(id);
    if (!number) throw notFound("number", id);
    return number;
  }

  /** The oldest first. */
  ofAgent(agentId: string): BoundNumber[] {
    return this.all.filter(({ settings }) => settings.assistant_id === agentId);
  }

  findings(agentId: string, definition: AgentDefinition): Finding[] {
    return carrierFindings(
      definition,
      this.ofAgent(agentId).map(({ settings }) => settings),
    );
  }

  create(fields: JsonObject, findings: Finding[]): Promise<BoundNumber> {
    return this.#change(async () => {
      const { settings, sealed = "" } = await this.#check({ credentials: {}, ...fields }, findings);
      const taken = this.all.find((other) => other.settings.number === settings.number);
      if (taken)
        throw new GatewayError("conflict", {
          problem: `${settings.number} has been added already.`,
          fix: "Change that one instead.",
        });
      const number = new BoundNumber(this.#services.store, randomUUID(), new Date().toISOString(), settings);
      await this.#open(number, sealed);
      await this.#store(number, settings, sealed).catch(async (error: unknown) => {
        await number.connection?.close();
        throw error;
      });
      return number;
    });
  }

  /** Replaces each given field whole. */
  update(id: string, fields: JsonObject, findings: Finding[]): Promise<BoundNumber> {
    return this.#change(async () => {
      const number = this.get(id);
      const before = this.#bound.get(id)?.sealed ?? "";
      const { settings, sealed } = await this.#check({ ...(number.settings as JsonObject), ...fields }, findings);
      const fixed = (["number", "carrier"] as const).filter((path) => settings[path] !== number.settings[path]);
      if (fixed.length > 0)
        throw invalid(
          "The number",
          fixed.map((path) => errorAt(path, "It cannot change. Delete the number, and add it again.")),
        );
      if (sealed !== undefined) {
        await this.#assertIdle(number);
        await this.#open(number, sealed).catch(async (error: unknown) => {
          await this.#open(number, before);
          throw error;
        });
      }
      await this.#store(number, settings, sealed ?? before);
      return number;
    });
  }

  delete(id: string): Promise<void> {
    return this.#change(async () => {
      const number = this.get(id);
      await this.#assertIdle(number);
      await deleteRows(this.#services.store.database, "numbers", { id });
      this.#bound.delete(id);
      await number.connection?.close();
    });
  }

  /** Runs under a cluster-wide lock, and resolves once every node has reloaded. */
  #change<T>(work: () => Promise<T>): Promise<T> {
    const { cluster } = this.#services.store;
    return cluster.exclusively("numbers", () => this.#loads.run(work).finally(() => cluster.announce("numbers")));
  }

  async #assertIdle(number: BoundNumber): Promise<void> {
    const calls = await number.activeCalls();
    if (calls === 0) return;
    throw new GatewayError("conflict", {
      problem: `${number.settings.number} has ${calls} calls under way.`,
      fix: "Set its limit of calls at once to 0, and try again once they have ended.",
    });
  }

  async #check(given: JsonObject, findings: Finding[]): Promise<{ settings: NumberSettings; sealed?: string }> {
    const { store, versions, settings: own } = this.#services;
    const fields: JsonObject = Object(withoutNulls(given));
    const settings = checkWith(numberSettingsSchema, omit(fields, ["credentials"]));
    const carrier = CARRIERS.find((name) => name === String(fields.carrier).trim().toLowerCase());
    const credentials =
      carrier && fields.credentials !== undefined
        ? checkWith(carriers[carrier].credentials, fields.credentials)
        : undefined;
    const found = [...settings.findings, ...underPath("credentials", credentials?.findings ?? [])];
    const versionId =
      typeof fields.assistant_id === "string" ? await publishedVersionId(store.database, fields.assistant_id) : null;
    if (versionId === undefined) found.push(errorAt("assistant_id", "There is no such assistant. Check the id."));
    if (settings.value) found.push(...numberFindings(settings.value, versionId !== null, own.publicUrl));
    if (!settings.value || hasErrors(found)) throw invalid("The number", found);

    const definition = versionId ? (await versions.stored(versionId, null)).compiled.agent.definition : undefined;
    findings.push(...found, ...(definition ? carrierFindings(definition, [settings.value]) : []));
    return { settings: settings.value, sealed: credentials && store.keyring.seal(JSON.stringify(credentials.value)) };
  }

  async #store(number: BoundNumber, settings: NumberSettings, sealed: string): Promise<void> {
    const { id, createdAt: created_at } = number;
    const row = {
      id,
      number: settings.number,
      assistant_id: settings.assistant_id,
      settings: JSON.stringify(settings),
      sealed,
      created_at,
    };
    await writeNumber(this.#services.store.database, row).catch((error: unknown) => {
      if (!isUniqueViolation(error)) throw error;
      const problem = `${settings.number} is bound in another workspace.`;
      throw new GatewayError("conflict", { problem, fix: "Ask the operator to have it deleted there." });
    });
    number.settings = settings;
    this.#bound.set(id, { number, sealed });
  }

  async #open(number: BoundNumber, sealed: string): Promise<void> {
    const { store, settings, egress, log } = this.#services;
    const host: CarrierHost = {
      number: number.settings.number,
      egress,
      apiBaseUrl: settings.env[`${number.settings.carrier.toUpperCase()}_BASE_URL`],
      env: settings.env,
      sip: settings.sip,
      callbackBaseUrl: () => `${this.#owner.baseUrl()}/carriers/${number.id}`,
      sign: (text) => store.keyring.digest("carrier", `${number.id} ${text}`).slice(0, 32),
      ...callRouting(this.#services, number.id),
      onIncoming: (leg, from) => this.#owner.onIncoming(number, leg, from),
      reportFault: (err) => log.error({ err, number_id: number.id }, "A fault on a phone line."),
      note: (message) => log.info({ number_id: number.id }, message),
    };
    await number.connection?.close();
    number.connection = undefined;
    try {
      number.connection = await number.carrier.open(JSON.parse(store.keyring.open(sealed)), host);
      number.fault = undefined;
    } catch (error) {
      number.fault = messageOf(error);
      throw error;
    }
  }
}
