import * as z from "zod";
import type { DialTarget } from "../../../definitions/dial-target.ts";
import { basicAuth } from "../../../lib/crypto.ts";
import { asText } from "../../../lib/json.ts";
import { type Callback, MULAW_8K } from "../carrier.ts";
import { idSchema, secretSchema } from "../http/carrier-api.ts";
import { endingOf, type HttpCarrier } from "../http/http-carrier.ts";
import type { StreamProtocol } from "../http/media-stream.ts";
import { headerOf, isSignedWith, sorted } from "../http/signatures.ts";
import { element, xmlReply } from "../http/xml.ts";

/** Plivo listens for 5 s by default, all of which a person would wait through. */
const DETECTION_MS = 3000;
const CALLBACK_MS = 500;

const credentials = z.strictObject({ auth_id: idSchema, auth_token: secretSchema });
type Credentials = z.infer<typeof credentials>;

const plivoStream: StreamProtocol = {
  format: MULAW_8K,
  sizes: { step: 160, max: 8000 },
  read({ event, start, media, dtmf, name }) {
    if (event === "media") return { type: "audio", base64: asText(Object(media).payload) };
    if (event === "playedStream") return { type: "mark", value: asText(name) };
    if (event === "dtmf") return { type: "key", value: asText(Object(dtmf).digit) };
    const { streamId, callId } = Object(start);
    return event === "start" ? { type: "start", streamId: asText(streamId), callId: asText(callId) } : undefined;
  },
  audio: (audio) =>
    JSON.stringify({
      event: "playAudio",
      media: { contentType: "audio/x-mulaw", sampleRate: 8000, payload: audio.toString("base64") },
    }),
  mark: (name, streamId) => ({ event: "checkpoint", streamId, name }),
  clear: (streamId) => ({ event: "clearAudio", streamId }),
};

const addressOf = (to: DialTarget): string => (to.kind === "number" ? to.number : to.kind === "sip" ? to.uri : to.name);
const sipHeadersOf = (headers: Record<string, string> = {}): string | undefined =>
  Object.entries(headers)
    .map((pair) => pair.map(encodeURIComponent).join("="))
    .join() || undefined;

/** What Plivo and Vobiz, which follows its design, have in common. */
function plivoLike(
  detectionMs?: number,
): Omit<HttpCarrier<Credentials>, "label" | "baseUrl" | "authHeaders" | "checkResource" | "can"> {
  const callPath = (id: string): string => `Call/${encodeURIComponent(id)}/`;
  return {
    credentials,
    stream: plivoStream,
    read({ CallUUID, From, To, CallStatus, Event, Machine }) {
      const ending = endingOf(CallStatus) ?? (Event === "Hangup" ? "completed" : undefined);
      const verdict = Machine === undefined ? undefined : /^true$/i.test(Machine) ? "machine" : "human";
      return { callId: CallUUID, from: From, to: To, ending, verdict };
    },
    readDial: ({ DialAction, DialStatus, CallStatus }) => ({
      outcome: DialAction === "answer" ? "answered" : endingOf(DialStatus),
      callerLeft: CallStatus === "completed" || DialStatus === "cancel",
    }),
    streamReply: ({ media }) =>
      xmlReply(
        element("Stream", { bidirectional: true, keepCallAlive: true, contentType: "audio/x-mulaw;rate=8000" }, media),
      ),
    dialReply({ to, from, ringSeconds, limitSeconds, headers }, { number, urls }) {
      const nouns = to.map((each) =>
        each.kind === "number"
          ? element("Number", { sendDigits: each.digits }, each.number)
          : element("User", { sipHeaders: sipHeadersOf(headers) }, addressOf(each)),
      );
      const limits = { timeout: ringSeconds, timeLimit: limitSeconds };
      return xmlReply(
        element(
          "Dial",
          { action: urls.dialled, callbackUrl: urls.dialling, callerId: from ?? number, ...limits },
          nouns,
        ),
      );
    },
    hangUpReply: xmlReply(element("Hangup")),
    async place(api, { to, ringSeconds, limitSeconds, detectsMachines, headers }, { number, urls }) {
      const { request_uuid } = await api.send("Call/", {
        from: number,
        to: addressOf(to),
        answer_url: urls.answer,
        answer_method: "POST",
        hangup_url: urls.status,
        ring_timeout: ringSeconds,
        time_limit: limitSeconds,
        sip_headers: sipHeadersOf(headers),
        ...(detectsMachines && {
          machine_detection: "true",
          machine_detection_url: urls.status,
          machine_detection_time: detectionMs,
        }),
      });
      return String(request_uuid);
    },
    redirect: (api, { id, urls }) => api.send(callPath(id), { legs: "aleg", aleg_url: urls.dial, aleg_method: "POST" }),
    sendDigits: (api, { id }, digits) => api.send(`${callPath(id)}DTMF/`, { digits, leg: "aleg" }),
  };
}

const numberPath = (number: string): string => `Number/${number.slice(1)}/`;

/** A Plivo number follows an application, which other numbers may share, so it gets a new one of its own. */
const pointing: HttpCarrier<Credentials>["pointing"] = {
  async read(api, number) {
    const { application } = await api.send(numberPath(number), undefined, { method: "GET" });
    const id = /\/Application\/(\d+)/.exec(asText(application))?.[1];
    if (!id) return application ? "a SIP trunk" : undefined;
    return asText((await api.send(`Application/${id}/`, undefined, { method: "GET" })).answer_url);
  },
  async set(api, number, { answer_url, status_url }) {
    const { app_id } = await api.send("Application/", {
      app_name: `Callwright-${number.slice(1)}-${Date.now()}`,
      answer_url,
      answer_method: "POST",
      hangup_url: status_url,
      hangup_method: "POST",
    });
    return api.send(numberPath(number), { app_id });
  },
};

export const plivo: HttpCarrier<Credentials> = {
  ...plivoLike(DETECTION_MS),
  machineReportMs: DETECTION_MS + CALLBACK_MS,
  label: "Plivo",
  pointing,
  baseUrl: () => "https://api.plivo.com",
  pathOf: (resource, { auth_id }) => `/v1/Account/${auth_id}/${resource}`,
  authHeaders: ({ auth_id, auth_token }) => ({ authorization: basicAuth(auth_id, auth_token) }),
  checkResource: ({ auth_id }) => `/v1/Account/${auth_id}/`,
  can: { transfersTo: ["number", "sip"], sms: true, machineDetection: true, sipRequests: false },
  isAuthentic(callback, { auth_token }) {
    const { origin, pathname, searchParams } = new URL(callback.url);
    const query = sorted(searchParams)
      .map((pair) => pair.join("="))
      .join("&");
    const fields = sorted(callback.form).flat().join("");
    const rest = [query, fields].filter(Boolean).join(".");
    const signed = `${origin}${pathname}${rest && `?${rest}`}.${headerOf(callback, "x-plivo-signature-v3-nonce")}`;
    const isWhole = fields !== "" || callback.body.length === 0;
    return isWhole && isSignedWith(headerOf(callback, "x-plivo-signature-v3"), "sha256", auth_token, signed);
  },
  hangUp: (api, { id, isAnswered }) =>
    api.send(`${isAnswered ? "Call" : "Request"}/${encodeURIComponent(id)}/`, undefined, { method: "DELETE" }),
  sendSms: (api, { to, body, media }, from) =>
    api.send("Message/", {
      src: from,
      dst: to,
      text: body,
      ...(media.length > 0 && { type: "mms", media_urls: media }),
    }),
};

const vobizNonce = (callback: Callback): string => headerOf(callback, "x-vobiz-signature-v3-nonce");

export const vobiz: HttpCarrier<Credentials> = {
  ...plivoLike(),
  label: "Vobiz",
  baseUrl: () => "https://api.vobiz.ai",
  pathOf: (resource, { auth_id }) => `/api/v1/Account/${auth_id}/${resource}`,
  authHeaders: ({ auth_id, auth_token }) => ({ "x-auth-id": auth_id, "x-auth-token": auth_token }),
  checkResource: () => "/api/v1/auth/me",
  can: { transfersTo: ["number", "sip"], sms: false, machineDetection: true, sipRequests: false },
  isAuthentic(callback, { auth_token }) {
    const signed = `${callback.url.replace(/\?.*/s, "")}.${vobizNonce(callback)}`;
    // The second is made with a parent account's token.
    const signatures = ["x-vobiz-signature-v3", "x-vobiz-signature-ma-v3"].map((name) => headerOf(callback, name));
    return isSignedWith(signatures.join(), "sha256", auth_token, signed);
  },
  nonceOf: vobizNonce,
  hangUp: (api, { id }) => api.send(`Call/${encodeURIComponent(id)}`, undefined, { method: "DELETE" }),
};
