import type { Environment } from "../../../settings.ts";
import type { Verdict } from "../../../voice/input/machine-detection.ts";
import type { Callback, CallbackReply, Carrier, Dial, Ending, NumberUrls, OutboundCall, Sms } from "../carrier.ts";
import type { ApiProfile, CarrierApi } from "./carrier-api.ts";
import type { StreamProtocol } from "./media-stream.ts";

export type Fields = Readonly<Record<string, string | undefined>>;

export interface ParsedCallback extends Callback {
  /** The fields of a URL-encoded body, in order. */
  form: [string, string][];
  /** Those of the query and of any body. */
  fields: Fields;
}

/** What a callback says about its call. */
export interface CallReport {
  callId?: string;
  accountId?: string;
  from?: string;
  to?: string;
  ending?: Ending;
  verdict?: Verdict;
  /** Where the call is controlled, if not at the carrier's usual address. */
  regionUrl?: string;
}

/** One call's own URLs. */
export type LegUrls = Record<"answer" | "status" | "media" | "dial" | "dialling" | "dialled", string>;

export interface LiveCall {
  /** From its callbacks, or else from the request that placed it. */
  id: string;
  isAnswered: boolean;
  /** The gateway's own number. */
  number: string;
  /** It came in, from a caller who shows no number. */
  isAnonymous: boolean;
  regionUrl?: string;
  urls: LegUrls;
}

/** A carrier that calls back over HTTP and streams audio over a WebSocket. Its requests reject with a `CarrierError`. */
export interface HttpCarrier<Credentials>
  extends Omit<Carrier<Credentials>, "usesWebhooks" | "open">,
    ApiProfile<Credentials> {
  stream: StreamProtocol;
  /** Fills in what the number leaves to the operator's settings. Throws a `GatewayError` if something is in neither. */
  withEnvironment?(given: Credentials, env: Environment): Credentials;
  /** See `Pointing`. */
  pointing?: {
    read(api: CarrierApi<Credentials>, number: string): Promise<string | undefined>;
    set(api: CarrierApi<Credentials>, number: string, urls: NumberUrls): Promise<unknown>;
  };
  /** Absent where nothing is signed. The URL's token then stands alone. */
  isAuthentic?(callback: ParsedCallback, credentials: Credentials): boolean;
  /** Where the signature does not cover the body, the nonce lets a replay be refused. */
  nonceOf?(callback: Callback): string;
  read(fields: Fields): CallReport;
  /** What a callback says about a transfer's second leg. */
  readDial?(fields: Fields): { outcome?: Ending | "answered"; callerLeft?: boolean };
  streamReply(urls: LegUrls): CallbackReply;
  dialReply?(dial: Dial, call: Omit<LiveCall, "id">): CallbackReply;
  hangUpReply: CallbackReply;
  /** The reply to a callback that needs no instructions, where 204 will not do. */
  acknowledgement?: CallbackReply;
  /** An outbound call is answered at the number's own URL, and is known there by its id, or by whom it rings. */
  findsOutboundBy?: "id" | "number";
  /** Resolves to the call's id. */
  place(api: CarrierApi<Credentials>, call: OutboundCall, own: Pick<LiveCall, "number" | "urls">): Promise<string>;
  /** Absent where closing the stream is the only way. */
  hangUp?(api: CarrierApi<Credentials>, call: LiveCall): Promise<unknown>;
  redirect?(api: CarrierApi<Credentials>, call: LiveCall, dial: Dial, isOutbound: boolean): Promise<unknown>;
  sendDigits?(api: CarrierApi<Credentials>, call: LiveCall, digits: string): Promise<unknown>;
  /** Where only a machine is reported: this long after the answer, no report means a person. */
  machineReportMs?: number;
  digitsRestartStream?: boolean;
  sendSms?(api: CarrierApi<Credentials>, sms: Sms, from: string): Promise<unknown>;
}

const ENDINGS: Record<string, Ending> = {
  completed: "completed",
  busy: "busy",
  "no-answer": "no_answer",
  timeout: "no_answer",
  unanswered: "no_answer",
  cancel: "no_answer",
  canceled: "no_answer",
  cancelled: "no_answer",
  rejected: "busy",
  failed: "failed",
};

/** The carriers' words for how a call ended. Undefined while it goes on. */
export function endingOf(status: string = ""): Ending | undefined {
  const word = status.toLowerCase();
  return Object.hasOwn(ENDINGS, word) ? ENDINGS[word] : undefined;
}

export function jsonReply(value: unknown): CallbackReply {
  return { type: "application/json", body: JSON.stringify(value) };
}
