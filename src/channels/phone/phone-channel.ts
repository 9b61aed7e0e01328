import type { AgentDefinition } from "../../definitions/agent.ts";
import type { CallOperation, ControlResult } from "../../definitions/call-control.ts";
import type { Finding } from "../../lib/finding.ts";
import type { CallControl, LiveSession } from "../../sessions/live-session.ts";
import { reloadOnChange } from "../../store/cluster/cluster.ts";
import { readRows } from "../../store/rows.ts";
import { ChannelModule } from "../channel-module.ts";
import type { Telephony, TelephonyServices } from "./telephony.ts";

// An inbound call: a carrier's webhook reaches its number's `http/http-connection.ts`, or an INVITE its
// `../sip/sip-connection.ts`. That makes a leg and hands it to `telephony.ts`, which starts a session.
// `calls/phone-call.ts` then carries audio between the leg and the conversation.

const NO_NUMBER: ControlResult = {
  status: "not_applicable",
  reason: "That needs a phone number, and the assistant has none. Bind one with POST /api/v1/numbers.",
};

/** Loads the telephony code once there is a number, or the API asks for it. */
export class PhoneChannel extends ChannelModule<TelephonyServices> implements CallControl {
  /** Runs as the last step of loading. */
  onLoad: ((telephony: Telephony) => Promise<void>) | undefined;
  /** Undefined until `open` is called. */
  loaded: Promise<Telephony> | undefined;

  /** The address that carriers are given, and that their signatures are checked against. */
  get baseUrl(): string {
    return this.services.settings.publicUrl ?? this.services.intake.listeningAt;
  }

  override async start(): Promise<void> {
    const { database, cluster } = this.services.store;
    const reload = async (): Promise<void> => {
      if (this.loaded) await (await this.loaded).numbers.load();
      else if ((await readRows(database, "numbers")).length > 0) await this.open();
    };
    reloadOnChange(cluster, "numbers", reload);
    await reload();
  }

  override async close(): Promise<void> {
    await (await this.loaded?.catch(() => undefined))?.close();
  }

  async hasBridgedCalls(): Promise<boolean> {
    const telephony = await this.loaded?.catch(() => undefined);
    return telephony?.numbers.all.some(({ connection }) => connection?.bridges) ?? false;
  }

  open(): Promise<Telephony> {
    this.loaded ??= this.#load().catch((error: unknown) => {
      this.loaded = undefined;
      throw error;
    });
    return this.loaded;
  }

  async control(session: LiveSession, operation: CallOperation): Promise<ControlResult> {
    return this.loaded ? (await this.loaded).control(session, operation) : session.line.control(operation);
  }

  async obstacleTo(session: LiveSession, operation: CallOperation): Promise<ControlResult | undefined> {
    return this.loaded ? (await this.loaded).obstacleTo(session, operation) : NO_NUMBER;
  }

  async findings(agentId: string | undefined, definition: AgentDefinition): Promise<Finding[]> {
    return (await this.loaded)?.numbers.findings(agentId ?? "", definition) ?? [];
  }

  async #load(): Promise<Telephony> {
    const { Telephony } = await import("./telephony.ts");
    const telephony = new Telephony(this.services, () => this.baseUrl);
    await telephony.numbers.load();
    await this.onLoad?.(telephony);
    return telephony;
  }
}
