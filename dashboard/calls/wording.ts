// What the record's names mean, for someone who has not read the API.
import type { CheckName } from "../../src/definitions/analysis.ts";
import type { ListedSession, ToolCall } from "../api/types.ts";
import { textIn, valuesIn } from "../api/types.ts";
import { inWords, parsed } from "../ui/format.ts";

/** What a privacy setting leaves of a value. */
export const REDACTED = "[redacted]";

/** The endings that are a failure, each with what happened. */
export const BAD_ENDINGS: Record<string, [name: string, explanation: string]> = {
  call_failed: ["Could not connect", "The carrier could not connect the phone call, or sent no audio."],
  call_unknown: ["No word from the carrier", "The carrier was asked to dial, and nothing more was heard."],
  voice_failed: ["Voice failed", "The agent's voice failed three times in a row, so the conversation was ended."],
  transcriber_failed: ["Transcriber failed", "The caller could not be heard, so the agent said goodbye."],
  script_failed: ["Script failed", "The agent's script stopped with an error."],
  gateway_stopped: ["Gateway stopped", "The gateway was shut down during the conversation."],
  gateway_restarted: ["Gateway restarted", "The gateway went down during the conversation."],
};

export const ENDINGS: Record<string, string> = {
  caller_ended: "Caller hung up",
  agent_ended: "Agent ended it",
  api_ended: "Ended by you or your app",
  transferred: "Transferred",
  abandoned: "Hung up during a transfer",
  caller_silent: "Caller went silent",
  idle_timeout: "Caller stopped replying",
  max_duration: "Reached the time limit",
  voicemail: "Reached voicemail",
  busy: "Line was busy",
  no_answer: "No answer",
  not_joined: "Caller never joined",
  connection_lost: "Connection lost",
  ...Object.fromEntries(Object.entries(BAD_ENDINGS).map(([reason, [name]]) => [reason, name])),
};

export const CHECKS: Record<string, string> = {
  model_failed: "Model failed",
  speech_failed: "Speech failed",
  write_in_doubt: "Unknown write",
  unbacked_claim: "Claimed without doing",
  talked_over: "Talked over the caller",
  dead_air: "Long silence",
  caller_repeated: "Caller had to repeat",
  hung_up_mid_tool: "Left during a tool call",
} satisfies Record<CheckName, string>;

export const endingName = (reason: string): string => ENDINGS[reason] ?? inWords(reason);
export const checkName = (name: string): string => CHECKS[name] ?? inWords(name);

/** The caller's number and identifier, if they are known and not hidden. */
export function knownCaller({ caller }: Pick<ListedSession, "caller">): ListedSession["caller"] {
  return Object.fromEntries(Object.entries(caller).filter(([, value]) => value && value !== REDACTED));
}

export function callerName(session: Pick<ListedSession, "caller" | "channel">): string {
  const { number, identifier } = knownCaller(session);
  if (Object.values(session.caller).includes(REDACTED)) return "Hidden caller";
  return number ?? identifier ?? (session.channel === "phone_inbound" ? "Withheld number" : "Anonymous caller");
}

const TOOL_FAILURES: Partial<Record<ToolCall["status"], string>> = {
  timed_out: "did not answer in time",
  invalid: "was not run, as the model's arguments were wrong",
  not_found: "could not be run",
};

/** Follows the tool's name. */
export const failureOf = ({ status }: Pick<ToolCall, "status">): string => TOOL_FAILURES[status] ?? "failed";

/** The message of an error in JSON, in the shapes that most backends use. Other text stays as it is. */
function messageIn(text: string): string {
  const { error, message, detail } = valuesIn(parsed(text));
  return [valuesIn(error).message, message, detail, error].map(textIn).find(Boolean) ?? text;
}

/** Why a tool call failed: its result without the envelopes, and without the advice to the model. */
export function causeOf({ result }: Pick<ToolCall, "result">): string {
  if (!result || result === REDACTED) return "";
  return messageIn(result)
    .replace(/^Not run[.:] | The request was sent, so it may have happened\..*$/g, "")
    .replace(/(HTTP \d+)\. (\{.*\})$/s, (_, status, body) => `${status}: ${messageIn(body)}`)
    .replace(/^./, (first) => first.toUpperCase());
}
