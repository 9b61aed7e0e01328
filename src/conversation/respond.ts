import type { TerminalAction } from "../definitions/action.ts";
import { GatewayError } from "../definitions/errors.ts";
import { admit, runBatch } from "./batch.ts";
import { finish } from "./call-endings.ts";
import { askForConfirmation, dropHeldCall } from "./confirmation.ts";
import { generate } from "./generation.ts";
import { rejected } from "./outcomes.ts";
import { emitStarted } from "./tool-run.ts";
import { tell } from "./tool-speech.ts";
import type { Turn } from "./turn.ts";

const NO_MORE_TOOLS = rejected("no more tools can be called in this turn.");

// A channel that never acknowledges playback must not keep the line open.
const FAREWELL_GRACE_MS = 5000;
const FAREWELL_MS_PER_CHARACTER = 100;

/** Goes on until the agent has said its piece: model rounds and their batches, then a read-back or a farewell. */
export async function respond(turn: Turn): Promise<void> {
  try {
    await converse(turn);
  } catch (error) {
    turn.signal.throwIfAborted();
    reportAndApologise(turn, error);
  }
  for (const line of turn.afterReply) void turn.say(line);
  if (turn.terminal) return sayFarewell(turn, turn.terminal);
  await askForConfirmation(turn);
  await turn.dialogue.speech.drained();
}

export function reportAndApologise(turn: Turn, error: unknown): void {
  const { emit, ports } = turn.dialogue;
  if (error instanceof GatewayError) emit({ type: "error", code: error.code, message: error.message });
  else {
    ports.reportFault(error);
    emit({ type: "error", code: "internal_error", message: "The turn failed inside the gateway. See its log." });
  }
  apologise(turn);
}

function apologise(turn: Turn): void {
  const { lines } = turn.dialogue.agent;
  turn.leavesResultsUntold = true;
  if (!turn.terminal) void turn.say(lines.fallback);
  else if (typeof turn.terminal.farewell !== "string") void turn.say(lines.goodbye);
}

async function converse(turn: Turn): Promise<void> {
  const { agent, ledger } = turn.dialogue;
  let steps = 0;
  let mayRetrySilence = true;
  for (;;) {
    turn.signal.throwIfAborted();
    if (turn.calls.some((call) => call.status === "awaiting_confirmation")) return;
    tellLateResults(turn);
    if (turn.terminal?.farewell === true && turn.text === "") turn.needsModel = true;
    if (!turn.needsModel) return;
    turn.needsModel = false;

    const mustAnswer = steps >= agent.definition.limits.max_steps || turn.terminal !== undefined;
    const { response, entry } = await generate(turn, mustAnswer ? "none" : "auto");
    turn.signal.throwIfAborted();
    if (response.calls.length === 0) {
      if (entry) return;
      if (mustAnswer || !mayRetrySilence) return apologise(turn);
      mayRetrySilence = false;
      turn.needsModel = true;
      continue;
    }
    const items = admit(turn, entry ?? ledger.append("assistant", ""), response);
    if (mustAnswer) {
      for (const { call } of items) {
        emitStarted(turn.dialogue, call);
        finish(turn.dialogue, call, NO_MORE_TOOLS);
      }
      // Text beside a call is a preamble and no answer, though it will do for a goodbye.
      return entry && turn.terminal ? undefined : apologise(turn);
    }
    steps++;
    await runBatch(turn, items);
  }
}

function tellLateResults(turn: Turn): void {
  const { late, ledger } = turn.dialogue;
  for (const finished of late.splice(0)) {
    ledger.moveToEnd(finished.call);
    tell(turn, finished);
  }
}

async function sayFarewell(turn: Turn, { farewell }: TerminalAction): Promise<void> {
  const { dialogue } = turn;
  dropHeldCall(dialogue, "the conversation ended.");
  if (typeof farewell === "string") void turn.say(farewell);
  const deadlineMs = FAREWELL_GRACE_MS + dialogue.speech.unheardCharacters * FAREWELL_MS_PER_CHARACTER;
  const cancelDeadline = dialogue.ports.clock.after(deadlineMs, () => dialogue.speech.stop("all"));
  await dialogue.speech.drained();
  cancelDeadline();
}
