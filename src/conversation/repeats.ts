import { isDeepStrictEqual } from "node:util";
import type { CallRecord } from "../definitions/record.ts";
import type { AgentTool } from "./agent.ts";
import type { Dialogue } from "./turn.ts";

export type Repeat =
  /** It gets the earlier call's result, and does not run. */
  | { kind: "answered"; of: CallRecord }
  /** The earlier call may have happened, and the caller has not spoken since. */
  | { kind: "too_soon"; of: CallRecord }
  /** It runs under the earlier call's idempotency key. */
  | { kind: "retry"; of: CallRecord };

/** Whether a call repeats an earlier one in a way that must not have a second effect. */
export function repeatOf({ ledger }: Dialogue, tool: AgentTool, call: CallRecord): Repeat | undefined {
  if (tool.isTerminal || (tool.risk === "read" && !tool.isGated)) return undefined;
  const { state } = ledger;
  const earlier = ledger.findCall(
    (other) =>
      other.name === call.name &&
      other.seq < call.seq &&
      other.repeat_of === undefined &&
      (other.idempotency_key !== undefined || other.status === "running" || other.answered_in === call.turn) &&
      isDeepStrictEqual(other.arguments, call.arguments),
  );
  if (!earlier) return undefined;
  if (earlier.answered_in === call.turn) return { kind: "answered", of: earlier };
  // A write still queued in an interrupted batch has yet to read the state.
  if ((earlier.state_version ?? state.version) !== state.version) return undefined;
  if (earlier.may_have_happened) {
    return { kind: state.caller_turns > (earlier.caller_turn ?? 0) ? "retry" : "too_soon", of: earlier };
  }
  // Two alike in one response are two on purpose.
  if (earlier.entry === call.entry) return undefined;
  const isUnheard = earlier.untold === true && earlier.turn !== call.turn;
  return earlier.status === "running" || isUnheard ? { kind: "answered", of: earlier } : undefined;
}
