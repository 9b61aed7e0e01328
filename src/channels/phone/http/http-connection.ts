import { LRUCache } from "lru-cache";
import { Response } from "undici";
import type { WebSocket } from "ws";
import { safeEqual } from "../../../lib/crypto.ts";
import { GatewayError } from "../../../lib/errors.ts";
import { asText, objectOr, parseJson } from "../../../lib/json.ts";
import {
  type Callback,
  type CallbackReply,
  type Carrier,
  type CarrierConnection,
  type CarrierHost,
  type CarrierWebhooks,
  callerNumber,
  type LegListener,
  type OutboundCall,
  type OutboundLeg,
  type Pointing,
  type Sms,
} from "../carrier.ts";
import { CarrierApi } from "./carrier-api.ts";
import type { CallReport, HttpCarrier, LegUrls, ParsedCallback } from "./http-carrier.ts";
import { HttpLeg } from "./http-leg.ts";
import { headerOf } from "./signatures.ts";

/** Stands where a leg's id would, in the URLs that the operator enters at the carrier. */
const NUMBER_TOKEN = "number";
const REMEMBERED = { maxSize: 50_000, sizeCalculation: () => 1 };
const NO_CONTENT: CallbackReply = { status: 204, body: "" };

export function overHttp<Credentials>(carrier: HttpCarrier<Credentials>): Carrier<Credentials> {
  return { ...carrier, usesWebhooks: true, open: async (given, host) => new HttpConnection(carrier, given, host) };
}

/** Routes one number's webhooks and media sockets to their legs. */
class HttpConnection<Credentials> implements CarrierConnection {
  readonly webhooks: CarrierWebhooks = this;
  readonly sendSms?: (sms: Sms) => Promise<void>;
  readonly #carrier: HttpCarrier<Credentials>;
  readonly #api: CarrierApi<Credentials>;
  readonly #host: CarrierHost;
  /** By the id in their URLs. */
  readonly #legs = new Map<string, HttpLeg<Credentials>>();
  /** By the carrier's id. Each resolves once the gateway has decided on the call. */
  readonly #incoming = new Map<string, { leg: HttpLeg<Credentials>; decided: Promise<void> }>();
  readonly #endedCalls = new LRUCache<string, true>(REMEMBERED);
  readonly #nonces = new LRUCache<string, true>(REMEMBERED);
  #isClosed = false;

  constructor(carrier: HttpCarrier<Credentials>, credentials: Credentials, host: CarrierHost) {
    this.#carrier = carrier;
    this.#host = host;
    this.#api = new CarrierApi(carrier, carrier.withEnvironment?.(credentials, host.env) ?? credentials, host);
    if (carrier.sendSms) this.sendSms = async (sms) => void (await carrier.sendSms?.(this.#api, sms, host.number));
  }

  urls(): ReturnType<CarrierConnection["urls"]> {
    const { answer, status, dial, dialling } = this.#urlsOf(NUMBER_TOKEN);
    const ofFlow = this.#carrier.transfersInFlow ? { passthru_url: dialling, connect_url: dial } : undefined;
    return { answer_url: answer, status_url: status, ...ofFlow };
  }

  dial(call: OutboundCall, listener: LegListener): OutboundLeg {
    // The claim takes a moment, and the phone some seconds to be answered.
    const farEnd = this.#carrier.findsOutboundBy && call.to.kind === "number" && call.to.number;
    const claiming = farEnd ? this.#host.claimDialled(dialledName(farEnd)).catch(() => undefined) : undefined;
    const leg = this.#newLeg(() => void claiming?.then((release) => release?.()));
    leg.listener = listener;
    leg.place(call);
    return leg;
  }

  get pointing(): Pointing | undefined {
    const { pointing } = this.#carrier;
    const { number } = this.#host;
    return (
      pointing && {
        read: () => pointing.read(this.#api, number),
        set: async () => void (await pointing.set(this.#api, number, this.urls())),
      }
    );
  }

  check(): Promise<void> {
    return this.#api.check();
  }

  async answer(given: Callback): Promise<CallbackReply> {
    const id = this.#idIn(given.token);
    if (id !== NUMBER_TOKEN && !this.#legs.has(id)) await this.#host.assertLegIsHere(id);
    const { event, fields } = await this.#authenticate(given);
    const report = this.#carrier.read(fields);
    this.#api.accountId = report.accountId ?? this.#api.accountId;
    const { acknowledgement = NO_CONTENT } = this.#carrier;
    const leg = id === NUMBER_TOKEN ? await this.#legOf(report, event) : this.#legs.get(id);
    // A flow branches on the status: to its Connect applet, or else to hanging up.
    if (event === "dialling" && this.#carrier.transfersInFlow) return { status: leg?.isDialling ? 200 : 302, body: "" };
    if (!leg) return event === "status" || event === "dialling" ? acknowledgement : this.#carrier.hangUpReply;
    if (event === "dial") return leg.dialReply();
    if (event === "dialling" || event === "dialled")
      return leg.reportDial(fields, event === "dialled") ?? acknowledgement;

    leg.callId ??= report.callId;
    if (report.callId !== undefined && report.callId !== leg.callId)
      return event === "answer" ? this.#carrier.hangUpReply : acknowledgement;
    leg.report(report);
    return event === "answer" ? leg.answer() : acknowledgement;
  }

  async admitSocket(token: string): Promise<(socket: WebSocket) => void> {
    const id = this.#idIn(token);
    const leg = this.#legs.get(id);
    if (!leg) await this.#host.assertLegIsHere(id);
    if (leg?.takesStream) return (socket) => leg.openStream(socket);
    throw new GatewayError("conflict", { problem: "This call has ended, or already has its stream.", fix: "" });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
  }

  #urlsOf(id: string): LegUrls {
    const base = `${this.#host.callbackBaseUrl()}/${id}-${this.#host.sign(id)}`;
    return {
      answer: `${base}/answer`,
      status: `${base}/status`,
      dial: `${base}/dial`,
      dialling: `${base}/dialling`,
      dialled: `${base}/dialled`,
      media: `${base.replace(/^http/, "ws")}/media`,
    };
  }

  /** A token can be checked after its call is forgotten, so a late callback still gets a proper reply. */
  #idIn(token: string): string {
    const [id = "", signature = ""] = token.split("-");
    if (safeEqual(signature, this.#host.sign(id))) return id;
    throw new GatewayError("unauthorized", {
      problem: "The URL's token is wrong.",
      fix: "Use the number's answer_url.",
    });
  }

  async #authenticate(given: Callback): Promise<ParsedCallback> {
    const { label, isAuthentic, nonceOf } = this.#carrier;
    const callback = await parseCallback(given);
    const nonce = nonceOf?.(given);
    if (isAuthentic?.(callback, this.#api.credentials) === false || (nonce !== undefined && this.#nonces.has(nonce))) {
      throw new GatewayError("forbidden", {
        problem: `The request is not signed by ${label}, or has been seen before.`,
        fix: "Check the number's credentials, and that CALLWRIGHT_PUBLIC_URL is the address that the carrier calls.",
      });
    }
    if (nonce !== undefined) this.#nonces.set(nonce, true);
    return callback;
  }

  async #legOf(report: CallReport, event: string): Promise<HttpLeg<Credentials> | undefined> {
    const { callId, ending, from } = report;
    if (!callId)
      throw new GatewayError("bad_request", { problem: "The request names no call.", fix: "Send the call's id." });
    const { findsOutboundBy } = this.#carrier;
    const farEnd = findsOutboundBy === "id" ? from : report.to;
    const dialled = findsOutboundBy && farEnd ? [dialledName(farEnd)] : [];
    await this.#host.claimCall(callId, dialled, () => this.#incoming.has(callId));
    const outbound = await this.#outboundLegOf(report);
    if (outbound) return outbound;
    const isNew = !this.#incoming.has(callId) && !this.#endedCalls.has(callId);
    if (isNew && ending) this.#endedCalls.set(callId, true);
    else if (isNew && event === "answer" && !this.#isClosed) {
      const leg = this.#newLeg();
      leg.callId = callId;
      leg.isAnonymous = !callerNumber(from)?.startsWith("+");
      this.#incoming.set(callId, { leg, decided: this.#host.onIncoming(leg, callerNumber(from)) });
    }
    const known = this.#incoming.get(callId);
    await known?.decided;
    return known?.leg;
  }

  async #outboundLegOf({ callId, from = "", to = "" }: CallReport): Promise<HttpLeg<Credentials> | undefined> {
    const { findsOutboundBy } = this.#carrier;
    if (!findsOutboundBy) return undefined;
    const legs = [...this.#legs.values()].filter(({ outbound }) => outbound);
    const rings = (leg: HttpLeg<Credentials>, written: string): boolean =>
      leg.callId === undefined &&
      leg.outbound?.to.kind === "number" &&
      leg.outbound.to.number.slice(-10) === written.slice(-10);
    // The callback can overtake the reply that gives the call's id.
    if (findsOutboundBy === "id")
      await Promise.allSettled(legs.filter((leg) => rings(leg, from)).map(({ placed }) => placed));
    const known = legs.find((leg) => leg.callId === callId || leg.placedId === callId);
    return known ?? (findsOutboundBy === "number" ? legs.find((leg) => rings(leg, to)) : undefined);
  }

  #newLeg(onOver?: () => void): HttpLeg<Credentials> {
    const id = this.#host.newLegId();
    const leg: HttpLeg<Credentials> = new HttpLeg({
      carrier: this.#carrier,
      api: this.#api,
      host: this.#host,
      urls: this.#urlsOf(id),
      onOver: () => {
        const callId = leg.callId ?? leg.placedId;
        this.#legs.delete(id);
        onOver?.();
        if (callId === undefined) return;
        this.#incoming.delete(callId);
        this.#endedCalls.set(callId, true);
      },
    });
    this.#legs.set(id, leg);
    return leg;
  }
}

function dialledName(number: string): string {
  return `to ${number.slice(-10)}`;
}

async function parseCallback(callback: Callback): Promise<ParsedCallback> {
  const type = headerOf(callback, "content-type");
  const text = callback.body.toString();
  const form = /urlencoded/i.test(type) ? [...new URLSearchParams(text)] : [];
  const json = /json/i.test(type) ? objectOr(parseJson(text)) : {};
  const parts = /multipart/i.test(type)
    ? await new Response(callback.body, { headers: { "content-type": type } }).formData().catch(() => [])
    : [];
  const fields = [
    ...new URL(callback.url).searchParams,
    ...form,
    ...[...parts].map(([name, value]) => [name, String(value)]),
    ...Object.entries(json).map(([name, value]) => [name, asText(value)]),
  ];
  return { ...callback, form, fields: Object.fromEntries(fields) };
}
