import type { Entry } from "../../definitions/record.ts";
import { REDACTED } from "../../lib/redactor.ts";

/** A stretch of a call, in epoch milliseconds. The caller's side of it is always silenced. */
export interface Silence {
  from: number;
  until: number;
  includesAgent: boolean;
}

/** At the time `at`, one side's audio had been laid up to `audioEnd`. That is later after a burst. */
export interface Progress {
  at: number;
  audioEnd: number;
}

/** What a call's events tell, and its record does not. */
export interface CallTimes {
  /** The caller's, every `PROGRESS_MS` of their audio. As lists of numbers, which the garbage collector need not walk. */
  caller: Record<keyof Progress, number[]>;
  /** The agent's, as each turn ended. */
  turnEnds: Progress[];
  /** When personal data was transcribed. Words said over a greeting may never reach the record. */
  heardAt: number[];
}

export const PROGRESS_MS = 100;
/** The agent's last words are still on their way to the caller as its turn ends, and may come back as an echo. */
const ECHO_MS = 300;
/** With less audio than this since the last utterance was transcribed, the two came in one burst. */
const SHORTEST_UTTERANCE_MS = 500;

/**
 * Where a recording holds what the record has redacted. Not every transcriber times its words, so this is the caller's
 * whole utterance, from the end of their last, or the agent's whole turn.
 */
export function silencesOf(entries: readonly Entry[], { caller, turnEnds, heardAt }: CallTimes): Silence[] {
  const spoken = entries.filter(
    ({ role, text, kind }) => role !== "system" && text !== "" && (role !== "user" || !kind),
  );
  const timeOf = ({ at }: Entry): number => Date.parse(at);
  const latestBefore = (role: Entry["role"]) => {
    const times = spoken.filter((entry) => entry.role === role).map(timeOf);
    return (at: number): number => times.findLast((time) => time < at) ?? 0;
  };
  const [utteranceBefore, lineBefore] = [latestBefore("user"), latestBefore("assistant")];
  const placeOf = (at: number): number =>
    Math.max(at, caller.audioEnd[caller.at.findLastIndex((time) => time <= at)] ?? 0);
  const utteranceEnds = spoken.filter(({ role }) => role === "user").map((entry) => placeOf(timeOf(entry)));
  const ofCaller = (at: number): Silence => ({
    from: utteranceEnds.findLast((end) => end <= placeOf(at) - SHORTEST_UTTERANCE_MS) ?? 0,
    until: placeOf(at) + PROGRESS_MS,
    includesAgent: false,
  });
  const ofAgent = (at: number): Silence => ({
    from: Math.max(turnEnds.findLast((end) => end.at < at)?.at ?? 0, utteranceBefore(at + 1)),
    until: (turnEnds.find((end) => end.at > at)?.audioEnd ?? Infinity) + ECHO_MS,
    includesAgent: true,
  });
  // A supervisor's words are recorded once they have been said, and the caller may have spoken meanwhile.
  const ofSupervisor = (at: number): Silence => ({ ...ofAgent(at), from: lineBefore(at) });
  const redacted = spoken.filter(({ text }) => text.includes(REDACTED));
  return [
    ...redacted.map((entry) => (entry.role === "user" ? ofCaller : entry.by ? ofSupervisor : ofAgent)(timeOf(entry))),
    ...heardAt.map(ofCaller),
    // Nobody knows what a caller said who hung up before it was transcribed.
    ofCaller(Infinity),
  ];
}

/** `frames` holds 16-bit samples, the caller's and the agent's by turns, and begins at `startMs`. */
export function applySilences(frames: Buffer, startMs: number, sampleRate: number, silences: readonly Silence[]): void {
  const byteAt = (ms: number): number =>
    Math.min(frames.length, Math.max(0, Math.round(((ms - startMs) * sampleRate) / 1000) * 4));
  for (const { from, until, includesAgent } of silences) {
    const [start, end] = [byteAt(from), byteAt(until)];
    if (includesAgent) frames.fill(0, start, Math.max(start, end));
    else for (let at = start; at < end; at += 4) frames[at] = frames[at + 1] = 0;
  }
}
