import type { Services } from "./services.ts";

export const PROMPT = "You take calls for a courier. Look each parcel up before you say where it is.";
export const TOOL_DESCRIPTION = "Finds a parcel by its reference.";

export const LISTENERS = { nova: "nova-3", flux: "flux-general-en" };

/** The agent to build: one tool, `find_parcel(reference)`, which posts to `services.toolUrl`. */
export interface AgentPlan {
  listener: keyof typeof LISTENERS;
  /**
   * `plain` has no tool. `message` speaks "It has {status}." with no second model request.
   * `prefetch` runs the tool as the call begins, and puts its result in the history.
   */
  reply: "plain" | "model" | "message" | "prefetch";
  /** A `write` must not start on an interim transcript. */
  risk: "read" | "write";
  /** Say `FILLER` if the tool takes longer than this. */
  fillerDelayMs?: number;
  /** Calls come as Twilio's media streams. */
  isOnPhone?: boolean;
  /** Laid over Callwright's agent file. */
  settings?: object;
}

export interface RunningContestant {
  /** The URL of a socket for one new call, which speaks as `Caller` does. */
  newCall(callId?: string): Promise<string>;
  pid: number;
  /** Of Callwright's API. */
  url?: string;
  usage(): { cpuMs: number; residentMb: number };
  stop(): Promise<void>;
}

/** Starts a voice agent in a process of its own. */
export type Contestant = (services: Services, plan: AgentPlan) => Promise<RunningContestant>;
