import type { JsonObject } from "./json.ts";

/** What only a channel can do. One that cannot answers `not_applicable`. */
export type CallOperation =
  | { type: "play"; url: string }
  | { type: "pause"; seconds: number }
  /** Replaces any that is playing; no `url` stops it. */
  | { type: "background_audio"; url?: string; wait?: boolean }
  /** Each group rings together; the groups are tried in order. */
  | { type: "connect"; to: string[][]; from?: string; timeout_seconds?: number; headers?: Record<string, string> }
  | { type: "sip_refer"; to: string }
  | { type: "send_sms"; to: string; from?: string; body?: string; media?: string[] }
  | { type: "send_digits"; digits: string }
  | { type: "collect_digits"; max_digits?: number; terminators?: string; timeout_seconds?: number }
  | { type: "record"; state: "on" | "paused" | "off" }
  | { type: "hold"; seconds: number; url?: string }
  /** Any JSON, for the connected client. */
  | { type: "client_event"; event: JsonObject }
  | { type: "add_hints"; hints: (string | { pattern: string; replace: string; ignore_case?: boolean })[] }
  | { type: "clear_hints" }
  | { type: "set_listening"; endpoint_ms?: number; speech_event_ms?: number; tools_on_silence?: boolean }
  | { type: "set_voice"; provider?: string; name: string; model?: string };

export interface ControlResult {
  status: "done" | "failed" | "not_applicable";
  /** Why it failed. */
  reason?: string;
  /** What it gathered, such as digits. */
  value?: string;
}
