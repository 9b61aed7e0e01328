import * as z from "zod";
import type { DialTarget } from "../../../definitions/dial-target.ts";
import { basicAuth } from "../../../lib/crypto.ts";
import { asText, type JsonObject, listedObjects } from "../../../lib/json.ts";
import type { Verdict } from "../../../voice/input/machine-detection.ts";
import { CarrierError, type Dial, MULAW_8K } from "../carrier.ts";
import { type CarrierApi, idSchema, secretSchema } from "../http/carrier-api.ts";
import { endingOf, type HttpCarrier, type LegUrls, type LiveCall } from "../http/http-carrier.ts";
import type { StreamProtocol } from "../http/media-stream.ts";
import { headerOf, isSignedWith, sorted } from "../http/signatures.ts";
import { element, xmlReply } from "../http/xml.ts";

const DEFAULT_MAX_CALL_SECONDS = 14_400;

const credentials = z.strictObject({ account_sid: idSchema, auth_token: secretSchema });
type Credentials = z.infer<typeof credentials>;

/** Twilio's events, which Smartflo shares, and Exotel too under other keys. */
export function twilioLike(streamKey: string, callKey: string): Omit<StreamProtocol, "format" | "sizes"> {
  return {
    read(message) {
      const { event } = message;
      const details = Object(message[asText(event)]);
      if (event === "media")
        return details.track === "outbound" ? undefined : { type: "audio", base64: asText(details.payload) };
      if (event === "mark") return { type: "mark", value: asText(details.name) };
      if (event === "dtmf") return { type: "key", value: asText(details.digit) };
      if (event === "start")
        return {
          type: "start",
          streamId: asText(details[streamKey] ?? message[streamKey]),
          callId: asText(details[callKey]),
        };
      return event === "stop" ? { type: "stop" } : undefined;
    },
    audio: (audio, streamId) =>
      JSON.stringify({ event: "media", [streamKey]: streamId, media: { payload: audio.toString("base64") } }),
    mark: (name, streamId) => ({ event: "mark", [streamKey]: streamId, mark: { name } }),
    clear: (streamId) => ({ event: "clear", [streamKey]: streamId }),
  };
}

export const twilioStream: StreamProtocol = {
  ...twilioLike("streamSid", "callSid"),
  format: MULAW_8K,
  sizes: { step: 1, max: 8000 },
};

/** A longer call needs a setting of the account, whose own limit is then left to apply. */
const timeLimitOf = (seconds: number): number | undefined =>
  seconds <= DEFAULT_MAX_CALL_SECONDS ? seconds : undefined;
const callPath = (id: string): string => `Calls/${encodeURIComponent(id)}`;
const stream = (urls: LegUrls): string => element("Connect", {}, [element("Stream", { url: urls.media })]);

export function addressOf(to: DialTarget, headers: Dial["headers"] = {}): string {
  if (to.kind !== "sip") return to.kind === "number" ? to.number : to.name;
  const query = Object.entries(headers).map((pair) => pair.map(encodeURIComponent).join("="));
  return query.length === 0 ? to.uri : `${to.uri}?${query.join("&")}`;
}

export function dialVerb(
  { to, from, ringSeconds, limitSeconds, headers }: Dial,
  { urls, number, isAnonymous }: Omit<LiveCall, "id">,
): string {
  const queue = to.find(({ kind }) => kind === "queue");
  if (queue) return element("Enqueue", {}, addressOf(queue));
  const progress = { statusCallback: urls.dialling, statusCallbackEvent: "answered" };
  const nouns = to.map((each) =>
    each.kind === "number"
      ? element("Number", { ...progress, sendDigits: each.digits?.replaceAll("W", "ww") }, each.number)
      : element("Sip", progress, addressOf(each, headers)),
  );
  // Twilio shows the caller's own ID by default, and refuses one that is no number (error 13214).
  const callerId = from ?? (isAnonymous ? number : undefined);
  return element(
    "Dial",
    { action: urls.dialled, timeout: ringSeconds, timeLimit: timeLimitOf(limitSeconds), callerId },
    nouns,
  );
}

function verdictOf(answeredBy: string = ""): Verdict | undefined {
  if (answeredBy.startsWith("machine_end") || answeredBy === "fax") return "machine_ready";
  return answeredBy === "" ? undefined : answeredBy.startsWith("machine") ? "machine" : "human";
}

async function ownNumber(api: CarrierApi<Credentials>, number: string): Promise<JsonObject> {
  const { incoming_phone_numbers } = await api.send("IncomingPhoneNumbers", { PhoneNumber: number }, { method: "GET" });
  const found = listedObjects(incoming_phone_numbers).find(({ phone_number }) => phone_number === number);
  if (found) return found;
  throw new CarrierError(`This Twilio account has no number ${number}. Check the number, or the account's SID.`);
}

const pointing: HttpCarrier<Credentials>["pointing"] = {
  async read(api, number) {
    const { voice_url, voice_application_sid, trunk_sid } = await ownNumber(api, number);
    // Twilio ignores the URL of a number that has either.
    if (trunk_sid || voice_application_sid) return trunk_sid ? "a SIP trunk" : "a TwiML app";
    return voice_url ? String(voice_url) : undefined;
  },
  async set(api, number, { answer_url, status_url }) {
    const { sid, voice_application_sid, trunk_sid } = await ownNumber(api, number);
    return api.send(`IncomingPhoneNumbers/${encodeURIComponent(String(sid))}`, {
      VoiceUrl: answer_url,
      VoiceMethod: "POST",
      StatusCallback: status_url,
      StatusCallbackMethod: "POST",
      VoiceApplicationSid: voice_application_sid ? "" : undefined,
      TrunkSid: trunk_sid ? "" : undefined,
    });
  },
};

export const twilio: HttpCarrier<Credentials> = {
  label: "Twilio",
  baseUrl: () => "https://api.twilio.com",
  pathOf: (resource, { account_sid }) => `/2010-04-01/Accounts/${account_sid}/${resource}.json`,
  authHeaders: ({ account_sid, auth_token }) => ({ authorization: basicAuth(account_sid, auth_token) }),
  checkResource: ({ account_sid }) => `/2010-04-01/Accounts/${account_sid}.json`,
  takesForms: true,
  pointing,
  credentials,
  badNumberCodes: [13223, 13224, 21211, 21214, 21217],
  can: { transfersTo: ["number", "sip", "queue"], sms: true, machineDetection: true, sipRequests: false },
  stream: twilioStream,
  isAuthentic(callback, { auth_token }) {
    const { url, form, body } = callback;
    const fields = [...new Set(sorted(form).map((pair) => pair.join("")))].join("");
    // Twilio signs some requests with the port and some without.
    const { protocol, hostname, port, pathname, search } = new URL(url);
    const ports = ["", `:${port || (protocol === "https:" ? 443 : 80)}`];
    const isSigned = (each: string): boolean =>
      isSignedWith(
        headerOf(callback, "x-twilio-signature"),
        "sha1",
        auth_token,
        `${protocol}//${hostname}${each}${pathname}${search}${fields}`,
      );
    return (form.length > 0 || body.length === 0) && ports.some(isSigned);
  },
  read: ({ CallSid, From, To, CallStatus, AnsweredBy }) => ({
    callId: CallSid,
    from: From,
    to: To,
    ending: endingOf(CallStatus),
    verdict: verdictOf(AnsweredBy),
  }),
  readDial({ DialCallStatus, CallStatus }) {
    if (DialCallStatus === undefined) return { outcome: CallStatus === "in-progress" ? "answered" : undefined };
    return { outcome: endingOf(DialCallStatus) ?? "completed", callerLeft: CallStatus === "completed" };
  },
  streamReply: (urls) => xmlReply(stream(urls)),
  dialReply: (dial, call) => xmlReply(dialVerb(dial, call)),
  hangUpReply: xmlReply(element("Hangup")),
  async place(api, { to, ringSeconds, limitSeconds, detectsMachines, headers }, { number, urls }) {
    const detection = { MachineDetection: "DetectMessageEnd", AsyncAmd: "true", AsyncAmdStatusCallback: urls.status };
    const { sid } = await api.send("Calls", {
      To: addressOf(to, headers),
      From: number,
      Url: urls.answer,
      StatusCallback: urls.status,
      Timeout: ringSeconds,
      TimeLimit: timeLimitOf(limitSeconds),
      ...(detectsMachines && detection),
    });
    return String(sid);
  },
  hangUp: (api, { id, isAnswered }) => api.send(callPath(id), { Status: isAnswered ? "completed" : "canceled" }),
  redirect: (api, call, dial) => api.send(callPath(call.id), { Twiml: xmlReply(dialVerb(dial, call)).body }),
  // The stream has no message for a key, so the call leaves it to play them.
  sendDigits: (api, { id, urls }, digits) =>
    api.send(callPath(id), { Twiml: xmlReply(element("Play", { digits }), stream(urls)).body }),
  digitsRestartStream: true,
  sendSms: (api, { to, body, media }, from) =>
    api.send("Messages", { To: to, From: from, Body: body, MediaUrl: media }),
};
