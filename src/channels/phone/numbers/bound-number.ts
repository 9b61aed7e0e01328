import { parsePhoneNumberFromString } from "libphonenumber-js/max";
import type { ControlResult } from "../../../definitions/call-control.ts";
import type { NumberSettings } from "../../../definitions/phone-number.ts";
import { HOUR_MS } from "../../../lib/time-units.ts";
import type { Limits, Release } from "../../../store/cluster/limits.ts";
import { findRow } from "../../../store/rows.ts";
import type { Database } from "../../../store/schema/tables.ts";
import type { Store } from "../../../store/store.ts";
import {
  type Carrier,
  type CarrierConnection,
  CarrierError,
  type LegListener,
  type OutboundCall,
  type OutboundLeg,
} from "../carrier.ts";
import { carriers } from "../carriers/index.ts";
import { numberReader } from "./read-number.ts";

/** Of the codes that belong to no country, only this one is cheap. */
const FREEPHONE_CODE = "800";

export function refusal(code: string, reason: string): ControlResult {
  return { status: "failed", code, reason };
}

export function noNumberTo(verb: "call" | "text"): { status: "not_applicable"; reason: string } {
  const reason = `The assistant has no phone number to ${verb} from. Add one under Numbers.`;
  return { status: "not_applicable", reason };
}

/** The outcome of checking an operation: its refusal, or the function that carries it out. */
export type OperationPlan = ControlResult | (() => Promise<ControlResult>);

/** One of the gateway's numbers, and what it may be used for. */
export class BoundNumber {
  readonly id: string;
  readonly createdAt: string;
  readonly carrier: Carrier;
  settings: NumberSettings;
  /** Undefined if it could not be opened; `fault` then says why. */
  connection: CarrierConnection | undefined;
  fault: string | undefined;
  readonly #database: Database;
  readonly #limits: Limits;

  constructor({ database, cluster }: Store, id: string, createdAt: string, settings: NumberSettings) {
    this.#database = database;
    this.#limits = cluster.limits;
    this.id = id;
    this.createdAt = createdAt;
    this.carrier = carriers[settings.carrier];
    this.settings = settings;
  }

  /** On all nodes. */
  activeCalls(): Promise<number> {
    return this.#limits.countSlots(`calls of ${this.id}`);
  }

  async freeCalls(): Promise<number> {
    return this.connection ? this.settings.limits.max_concurrent_calls - (await this.activeCalls()) : 0;
  }

  dial(call: OutboundCall, listener: LegListener): OutboundLeg {
    if (!this.connection) throw new CarrierError(this.fault ?? `${this.settings.number} can take no more calls.`);
    return this.connection.dial(call, listener);
  }

  /** Undefined if no line is free. */
  async takeLine(limit: number = this.settings.limits.max_concurrent_calls): Promise<Release | undefined> {
    return this.connection && this.#limits.takeSlot(`calls of ${this.id}`, limit);
  }

  /** Counts a leg for which `freeCalls` has shown room. */
  countLine(): Release {
    const taking = this.takeLine(Number.POSITIVE_INFINITY).catch(() => undefined);
    return () => void taking.then((release) => release?.());
  }

  async reserveSms(): Promise<boolean> {
    const texts = this.#limits.rate(`texts of ${this.id}`, this.settings.limits.max_texts_per_hour, HOUR_MS);
    return (await texts.take()) === 0;
  }

  /** Reads a number that is written in international form, or as it is dialled in this number's country. */
  readNumber(written: string): string | undefined {
    return numberReader([this.settings.number])(written);
  }

  /** Why `to` may not be called or texted, if it may not. */
  async refusalOf(to: string, isModelsChoice: boolean = false): Promise<ControlResult | undefined> {
    const { number, limits } = this.settings;
    const [far, own] = [parsePhoneNumberFromString(to), parsePhoneNumberFromString(number)];
    const code = far?.countryCallingCode ?? "";
    const prefixes = limits.allowed_destinations?.filter((prefix) => to.startsWith(prefix));
    const isCostly = far?.getType() === "PREMIUM_RATE" || (far?.isNonGeographic() && code !== FREEPHONE_CODE);
    const isAbroad = far?.country && own?.country ? far.country !== own.country : code !== own?.countryCallingCode;
    const notAllowed = (why: string): ControlResult =>
      refusal(
        "destination_not_allowed",
        `${to} ${why}. To admit it, list its prefix in limits.allowed_destinations of ${number}.`,
      );

    if (prefixes?.length === 0) return notAllowed("is not among the allowed destinations");
    // A country's code does not admit its premium ranges.
    if (isCostly && !prefixes?.some((prefix) => prefix.length > code.length + 1))
      return notAllowed("is a premium-rate or satellite number");
    if (isModelsChoice && isAbroad && !prefixes) return notAllowed("is in another country");
    const listed = await findRow(this.#database, "do_not_call", { id: to });
    return listed && refusal("do_not_call", `${to} is on the do-not-call list.`);
  }
}
