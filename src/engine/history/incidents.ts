import type { Agent } from "../agent.ts";
import type { Ledger } from "./ledger.ts";

/** The agent's latest words were spoken over the caller's. */
export function noteTalkedOver(ledger: Ledger): void {
  const seq = ledger.log().entries.findLast(({ role }) => role === "assistant")?.seq ?? -1;
  ledger.noteIncident("talked_over", { seq });
}

/** The log line has the cause, since a check may hold no content. */
export function noteSpeechFailure(ledger: Ledger, text: string, error: string): void {
  ledger.updateEntry(ledger.append("system", text, "log"), { error });
  ledger.noteIncident("speech_failed");
}

/** Notes the tool call, if any, for which a caller who has just left was waiting. */
export function noteAbandonedCall(ledger: Ledger, agent: Agent): void {
  const awaited = ledger.findCall(({ name, status, prefetched }) => {
    const tool = agent.tools.get(name);
    return status === "running" && !prefetched && !tool?.isAsync && !tool?.isTerminal && !tool?.definition.trigger;
  });
  if (awaited) ledger.noteIncident("hung_up_mid_tool", { seq: awaited.seq, tool_call_id: awaited.id });
}
