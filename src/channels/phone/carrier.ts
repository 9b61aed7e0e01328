import type { WebSocket } from "ws";
import type * as z from "zod";
import type { SipRequest } from "../../definitions/call-control.ts";
import { type DialTarget, internationalNumber } from "../../definitions/dial-target.ts";
import type { Egress } from "../../egress/egress.ts";
import type { Environment, SipSettings } from "../../settings.ts";
import type { Verdict } from "../../voice/input/machine-detection.ts";
import type { AudioFormat } from "../../voice/ports.ts";
import type { AudioTransport } from "../../voice/transport.ts";

// The contract of every carrier, SIP included. A `Carrier` opens a `CarrierConnection` for each number, which has a
// `Leg` for each call. A transfer that the gateway bridges has two legs.

export const MULAW_8K: AudioFormat = { encoding: "mulaw", sampleRate: 8000 };

/** `unknown`: the carrier was asked for the call, and nothing more was heard. */
export type Ending = "completed" | "busy" | "no_answer" | "failed" | "unknown";
export type TransferOutcome = Ending | "caller_left";

/** What caused a refusal: the dialled number, the setup (such as the account), or the carrier does not say. */
export type RefusalCause = "destination" | "setup" | "unclear";

/** The carrier refused or, if `isInDoubt`, was asked and did not answer. Its message holds no secret. */
export class CarrierError extends Error {
  override readonly name = "CarrierError";
  readonly isInDoubt: boolean;
  readonly about: RefusalCause;

  constructor(message: string, isInDoubt: boolean = false, about: RefusalCause = "setup") {
    super(message);
    this.isInDoubt = isInDoubt;
    this.about = about;
  }
}

export interface Capabilities {
  /** Where a live call can be sent. */
  transfersTo: readonly DialTarget["kind"][];
  sms: boolean;
  machineDetection: boolean;
  sipRequests: boolean;
}

export interface LegListener {
  /** Audio can flow, for the first time or again; or it has stopped while the call goes on. */
  onAudioPath(isOpen: boolean): void;
  onAudio(audio: Uint8Array): void;
  onMark(name: string): void;
  onKey(key: string): void;
  onVerdict(verdict: Verdict): void;
  /** Once, and only if the call ends without `hangUp`, and outside `redirect`. */
  onEnd(ending: Ending): void;
}

export const NO_LISTENER: LegListener = {
  onAudioPath() {},
  onAudio() {},
  onMark() {},
  onKey() {},
  onVerdict() {},
  onEnd() {},
};

/** One attempt at a transfer. */
export interface Dial {
  /** They ring together. */
  to: readonly DialTarget[];
  from?: string;
  ringSeconds: number;
  limitSeconds: number;
  headers?: Record<string, string>;
  /** The caller comes back when the far end hangs up. */
  returns: boolean;
}

/** One phone call. */
export interface Leg extends AudioTransport {
  /** Set before anything is reported. */
  listener: LegListener | undefined;
  /** Ends it, or stops it ringing. Never rejects. */
  hangUp(): Promise<void>;
  /** Resolves once they have been sent and audio flows again. Without it, tones are played. */
  sendDigits?(digits: string): Promise<void>;
  /**
   * Has the carrier connect the caller elsewhere. Rejects with a `CarrierError` if it will not.
   * After any ending but `completed`, and after that one too if the dial `returns`, the call is the agent's again.
   * If it does not return, `completed` comes on answer, and the leg is over. If the caller leaves, it is over too.
   */
  redirect(dial: Dial, onAnswer: () => void): Promise<TransferOutcome>;
  /** Resolves to the final response. */
  sendSip?(request: SipRequest): Promise<{ status: number; reason: string }>;
}

export interface IncomingLeg extends Leg {
  accept(): void;
  /** Sends it to `fallback`, or else refuses it. Nothing more is reported. */
  reject(fallback: Dial | undefined): void;
}

export interface OutboundCall extends Pick<Dial, "ringSeconds" | "limitSeconds" | "headers"> {
  to: DialTarget;
  detectsMachines: boolean;
}

export interface OutboundLeg extends Leg {
  /** Resolves once the carrier has taken the request. If it rejects with an error that is not in doubt, the leg is over, unreported. */
  readonly placed: Promise<void>;
}

export interface Sms {
  to: string;
  body: string;
  media: readonly string[];
}

/** For a cluster. These reject with `HeldElsewhere` if another node has the call, so that the request is relayed to it. */
export interface CallRouting {
  /** In hexadecimal digits. */
  newLegId(): string;
  assertLegIsHere(legId: string): Promise<void>;
  /** `dialled` are the names under which the call may have been placed. The claim outlasts `isInUse` by some minutes. */
  claimCall(callId: string, dialled: string[], isInUse: () => boolean): Promise<void>;
  /** For a carrier that tells of a placed call by its number alone. Resolves to the function that releases it. */
  claimDialled(name: string): Promise<() => void>;
}

/** What the gateway gives one number's connection. */
export interface CarrierHost extends CallRouting {
  /** In international form. */
  number: string;
  egress: Egress;
  /** The operator's replacement for the address of the carrier's API. */
  apiBaseUrl: string | undefined;
  env: Environment;
  /** The same object for all numbers of a gateway. */
  sip: SipSettings;
  /** The public URL under which the number's callbacks arrive, with no slash at its end. */
  callbackBaseUrl(): string;
  /** A digest that only this gateway can make, for this number. */
  sign(text: string): string;
  /** Calls `accept` or `reject` before it resolves. Never rejects. `from` is absent if it was withheld. */
  onIncoming(leg: IncomingLeg, from: string | undefined): Promise<void>;
  reportFault(error: unknown): void;
  /** Logs a change that is no fault. */
  note(message: string): void;
}

/** An HTTP request to one of the number's URLs. */
export interface Callback {
  token: string;
  event: string;
  /** As the carrier addressed it, and signed it. */
  url: string;
  headers: Readonly<Record<string, string | string[] | undefined>>;
  body: Buffer;
}

export interface CallbackReply {
  status?: number;
  type?: string;
  body: string;
}

/** Both throw a `GatewayError` to refuse. */
export interface CarrierWebhooks {
  answer(callback: Callback): Promise<CallbackReply>;
  admitSocket(token: string): Promise<(socket: WebSocket) => void>;
}

export interface RegistrationState {
  status: "registering" | "registered" | "failed";
  expires_at: string | null;
  /** Why the latest attempt failed. */
  error: string | null;
}

export type NumberUrls = { answer_url: string } & Record<string, string>;

/** Where a carrier sends the number's calls. Both reject with a `CarrierError`. */
export interface Pointing {
  /** A URL, or else words for what takes them. Undefined if nothing does. */
  read(): Promise<string | undefined>;
  /** Has them sent to this gateway. */
  set(): Promise<void>;
}

/** One number's connection to the phone network. */
export interface CarrierConnection {
  /** Why it can take no calls just now, where that can be known. */
  readonly fault?: string;
  /** Only for a trunk at which the number registers. */
  readonly registration?: RegistrationState;
  /** How many transferred calls pass through it. They may have outlived their sessions. */
  readonly bridges?: number;
  /** What the operator enters at the carrier. */
  urls(): NumberUrls;
  /** Only where the carrier's API can enter them. */
  readonly pointing?: Pointing;
  dial(call: OutboundCall, listener: LegListener): OutboundLeg;
  /** Makes one cheap authenticated request, or reports a trunk's state. Rejects with a `CarrierError` that names the fix. */
  check?(): Promise<void>;
  /** Only where the carrier has `sms`. Rejects with a `CarrierError`. */
  sendSms?(sms: Sms): Promise<void>;
  /** Only where the carrier `usesWebhooks`. */
  readonly webhooks?: CarrierWebhooks;
  /** Takes no more calls. Those under way go on, unless the connection itself carries their audio. */
  close(): Promise<void>;
}

export interface Carrier<Credentials = unknown> {
  label: string;
  can: Capabilities;
  usesWebhooks: boolean;
  /** Closing the stream starts a transfer, and a flow at the carrier then asks the number's URLs where to. */
  transfersInFlow?: boolean;
  credentials: z.ZodType<Credentials>;
  /** Contacts nobody. Throws a `GatewayError` if this gateway cannot serve it. */
  open(credentials: Credentials, host: CarrierHost): Promise<CarrierConnection>;
}

/** What networks show for a withheld number, some of it spelt on a keypad. */
const WITHHELD = ["+266696687", "+86282452253", "+7378742833", "+2562533", "+8656696"];

/** The caller ID as a carrier wrote it, normalised. Undefined if it is withheld. */
export function callerNumber(written: string = ""): string | undefined {
  const number = internationalNumber(written.replace(/^(?=[1-9])/, "+"));
  if (number !== undefined) return WITHHELD.includes(number) ? undefined : number;
  return /^(?:\d+|sips?:\S+|client:\S+)$/.test(written) ? written.slice(0, 200) : undefined;
}
