import type { CallHandling } from "../../definitions/call-handling.ts";
import { isJsonObject, type Json, type JsonObject } from "../../definitions/json.ts";
import type { Translation } from "../dialect.ts";

/** The keys of `sessionConfig` and `telephonyConfig` that are read here. */
export const SESSION_KEYS = ["maxDuration", "silenceHangupSecs", "silenceCheckin"];
export const TELEPHONY_KEYS = [
  "agentMsg",
  "firstResponse",
  "agentMsgOutbound",
  "firstResponseOutbound",
  "recording",
  "voicemailMessage",
];

interface Opening {
  text?: string;
  agentSpeaks: boolean;
}

/** Telenow stores a line as text, or as `{source}` beside its translations. */
export function lineOf(stored: Json | undefined): string | undefined {
  const text = isJsonObject(stored) ? stored.source : stored;
  return (typeof text === "string" && text.trim()) || undefined;
}

/** `firstResponse` says who speaks first: "agent", "user" or "none". */
function openingFrom(firstResponse: Json | undefined, agentMsg: Json | undefined): Opening {
  const mode = lineOf(firstResponse);
  if (/^(?:user|none)$/i.test(mode ?? "")) return { agentSpeaks: false };
  const agentSpeaks = mode?.toLowerCase() === "agent";
  return { text: lineOf(agentMsg) ?? (agentSpeaks || !mode?.includes(" ") ? undefined : mode), agentSpeaks };
}

/** An assistant has one greeting: the inbound one, unless the agent was set up for outbound calls only. */
export function openingOf(config: JsonObject, translation: Translation): Opening {
  const inbound = openingFrom(config.firstResponse, config.agentMsg);
  const outbound = openingFrom(config.firstResponseOutbound, config.agentMsgOutbound);
  const isOutboundOnly = config.firstResponse == null && inbound.text === undefined;
  translation.trace("first_message", `telephonyConfig.${isOutboundOnly ? "agentMsgOutbound" : "agentMsg"}`);
  if (isOutboundOnly) return outbound;
  if (outbound.text !== undefined && outbound.text !== inbound.text) {
    const message = "Ignored: every call opens as an inbound one does. Make a second agent for outbound calls.";
    translation.report("warning", "telephonyConfig.agentMsgOutbound", message);
  }
  return inbound;
}

export function callHandlingOf(
  session: JsonObject,
  telephony: JsonObject,
  voicemailMessage: string | undefined,
  translation: Translation,
): CallHandling | undefined {
  const checkIn = isJsonObject(session.silenceCheckin) ? session.silenceCheckin : {};
  // Zero turns a limit off. Anything that is not a number goes on, to be refused by its native field.
  const milliseconds = (seconds: Json | undefined): Json | undefined =>
    typeof seconds === "number" ? Math.round(seconds * 1000) || undefined : seconds;
  const fields: [native: keyof CallHandling, origin: string, value: Json | undefined][] = [
    ["max_duration_seconds", "sessionConfig.maxDuration", session.maxDuration || undefined],
    ["idle_end_ms", "sessionConfig.silenceHangupSecs", milliseconds(session.silenceHangupSecs)],
    ["idle_prompt_ms", "sessionConfig.silenceCheckin.secs", checkIn.enabled === false ? 0 : milliseconds(checkIn.secs)],
    ["idle_message", "sessionConfig.silenceCheckin.message", lineOf(checkIn.message)],
    ["voicemail_message", "metadata.voicemailMessage", voicemailMessage],
    ["record", "telephonyConfig.recording", telephony.recording],
  ];
  const given = fields.filter(([, , value]) => value != null);
  for (const [native, origin] of given) translation.trace(`call_handling.${native}`, origin);
  return given.length > 0 ? Object.fromEntries(given.map(([native, , value]) => [native, value])) : undefined;
}
