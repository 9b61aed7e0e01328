import { createPrivateKey, hash, randomUUID, sign } from "node:crypto";
import * as z from "zod";
import type { DialTarget } from "../../../definitions/dial-target.ts";
import { hmac, safeEqual } from "../../../lib/crypto.ts";
import { asText, parseJson } from "../../../lib/json.ts";
import type { Verdict } from "../../../voice/input/machine-detection.ts";
import { CarrierError, type Dial } from "../carrier.ts";
import { type CarrierApi, idSchema, secretSchema } from "../http/carrier-api.ts";
import { endingOf, type HttpCarrier, jsonReply, type LegUrls, type LiveCall } from "../http/http-carrier.ts";
import type { StreamProtocol } from "../http/media-stream.ts";
import { headerOf } from "../http/signatures.ts";

const TOKEN_SECONDS = 900;
const MAX_CALL_SECONDS = 7200;
const MAX_RING_SECONDS = 120;

function isRsaKey(pem: string): boolean {
  try {
    return createPrivateKey(pem).asymmetricKeyType === "rsa";
  } catch {
    return false;
  }
}

/** A masked field holds one line, so a key that is pasted into one loses its breaks. */
const withLineBreaks = (pem: string): string =>
  pem.replace(
    /(-----BEGIN [A-Z ]+-----)([^-]*)(?=-----END)/,
    (_, begin: string, body: string) => `${begin}\n${body.replace(/\s/g, "")}\n`,
  );

const credentials = z.strictObject({
  application_id: idSchema,
  private_key: z
    .string()
    .max(10_000)
    .overwrite(withLineBreaks)
    .refine(isRsaKey, "Give the whole text of the application's private.key file."),
  /** From the account's settings. It is not the API secret. */
  signature_secret: secretSchema,
});
type Credentials = z.infer<typeof credentials>;

/** Its audio is in binary frames. */
const vonageStream: StreamProtocol = {
  format: { encoding: "pcm16", sampleRate: 16_000 },
  sizes: { step: 640, max: 640 },
  read({ event, payload, digit }) {
    if (event === "websocket:notify") return { type: "mark", value: asText(Object(payload).name) };
    if (event === "websocket:dtmf") return { type: "key", value: asText(digit) };
    return event === "websocket:connected" ? { type: "start", streamId: "" } : undefined;
  },
  audio: (audio) => audio,
  mark: (name) => ({ action: "notify", payload: { name } }),
  clear: () => ({ action: "clear" }),
};

function tokenOf({ application_id, private_key }: Credentials): string {
  const iat = Math.floor(Date.now() / 1000);
  const claims = { application_id, iat, exp: iat + TOKEN_SECONDS, jti: randomUUID() };
  const signed = [{ alg: "RS256", typ: "JWT" }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${signed}.${sign("sha256", Buffer.from(signed), private_key).toString("base64url")}`;
}

function control(api: CarrierApi<Credentials>, call: LiveCall, resource: string, json: object): Promise<unknown> {
  return api.send(`/v1/calls/${encodeURIComponent(call.id)}${resource}`, json, {
    method: "PUT",
    regionUrl: call.regionUrl,
  });
}

const bare = (number: string): string => number.replace("+", "");
const withPauses = (digits: string): string => digits.replaceAll("W", "pp").replaceAll("w", "p");

function endpointOf(to: DialTarget, headers: Dial["headers"]): object {
  if (to.kind === "sip") return { type: "sip", uri: to.uri, headers };
  return to.kind === "number"
    ? { type: "phone", number: bare(to.number), dtmfAnswer: to.digits && withPauses(to.digits) }
    : {};
}

function streamAction({ media }: LegUrls): object {
  return { action: "connect", endpoint: [{ type: "websocket", uri: media, "content-type": "audio/l16;rate=16000" }] };
}

function dialActions(
  { to, from, ringSeconds, limitSeconds, headers, returns }: Dial,
  { number, urls }: Omit<LiveCall, "id">,
): object[] {
  const connect = {
    action: "connect",
    from: bare(from ?? number),
    timeout: ringSeconds,
    limit: Math.min(limitSeconds, MAX_CALL_SECONDS),
    // The reply to a failure's event then says what happens next.
    eventType: "synchronous",
    eventUrl: [urls.dialled],
    endpoint: to.map((each) => endpointOf(each, headers)),
  };
  return returns ? [connect, streamAction(urls)] : [connect];
}

function verdictOf(status: string | undefined, subState: string | undefined): Verdict | undefined {
  if (status === "machine") return subState ? "machine_ready" : "machine";
  return status === "human" ? "human" : undefined;
}

export const vonage: HttpCarrier<Credentials> = {
  label: "Vonage",
  baseUrl: () => "https://api.nexmo.com",
  regions: /^https:\/\/api-[a-z0-9-]+\.(?:vonage|nexmo)\.com$/,
  authHeaders: (given) => ({ authorization: `Bearer ${tokenOf(given)}` }),
  checkResource: () => "/v1/calls?page_size=1",
  credentials,
  can: { transfersTo: ["number", "sip"], sms: true, machineDetection: true, sipRequests: false },
  stream: vonageStream,
  isAuthentic(callback, { application_id, signature_secret }) {
    const [head, payload = "", signature = ""] = headerOf(callback, "authorization")
      .replace(/^bearer /i, "")
      .split(".");
    // Whatever algorithm the token names, only this one is tried.
    if (!safeEqual(signature, hmac("sha256", signature_secret, `${head}.${payload}`).toString("base64url")))
      return false;
    const claims = Object(parseJson(Buffer.from(payload, "base64url").toString()));
    return (
      claims.iss === "Vonage" &&
      (claims.application_id ?? application_id) === application_id &&
      Math.abs(Date.now() / 1000 - claims.iat) < TOKEN_SECONDS &&
      (callback.body.length === 0 || claims.payload_hash === hash("sha256", callback.body))
    );
  },
  read: ({ uuid, from, to, status, sub_state, region_url }) => ({
    callId: uuid,
    from,
    to,
    ending: endingOf(status),
    verdict: verdictOf(status, sub_state),
    regionUrl: region_url,
  }),
  readDial: ({ status }) => ({
    outcome: status === "answered" ? status : endingOf(status),
    callerLeft: status === "cancelled",
  }),
  streamReply: (urls) => jsonReply([streamAction(urls)]),
  dialReply: (dial, call) => jsonReply(dialActions(dial, call)),
  hangUpReply: jsonReply([]),
  async place(api, { to, ringSeconds, limitSeconds, detectsMachines, headers }, { number, urls }) {
    const { uuid } = await api.send("/v1/calls", {
      to: [endpointOf(to, headers)],
      from: { type: "phone", number: bare(number) },
      answer_url: [urls.answer],
      answer_method: "POST",
      event_url: [urls.status],
      ringing_timer: Math.min(ringSeconds, MAX_RING_SECONDS),
      length_timer: Math.min(limitSeconds, MAX_CALL_SECONDS),
      ...(detectsMachines && { machine_detection: "continue" }),
    });
    return String(uuid);
  },
  hangUp: (api, call) => control(api, call, "", { action: "hangup" }),
  async redirect(api, call, dial) {
    if (dial.to.length > 1) throw new CarrierError("Vonage rings one destination at a time. List them in series.");
    return control(api, call, "", {
      action: "transfer",
      destination: { type: "ncco", ncco: dialActions(dial, call) },
    });
  },
  sendDigits: (api, call, digits) => control(api, call, "/dtmf", { digits: withPauses(digits) }),
  async sendSms(api, { to, body, media }, from) {
    if (media.length > 0) throw new CarrierError("Media cannot be sent in a text through Vonage.");
    return api.send("/v1/messages", {
      channel: "sms",
      message_type: "text",
      from: bare(from),
      to: bare(to),
      text: body,
    });
  },
};
