import { isJsonObject, type JsonObject, parseJson } from "../definitions/json.ts";
import type { CallRecord, Entry } from "../definitions/record.ts";
import { isOpen } from "../definitions/tool-call.ts";
import type { AgentTool } from "./agent.ts";
import { finish, refuse } from "./call-endings.ts";
import { Execution } from "./execution.ts";
import type { ModelCall, ModelResponse } from "./model-port.ts";
import { cancelled, failure, rejected } from "./outcomes.ts";
import { offeredTools, refusalOf } from "./policy.ts";
import type { ToolOutcome } from "./ports.ts";
import { type EarlyRead, emitStarted, INTERRUPTED, invocationOf, runCall } from "./tool-run.ts";
import type { Dialogue, Turn } from "./turn.ts";

export const MAX_CALLS_IN_BATCH = 32;
const MAX_ARGUMENT_CHARACTERS = 256_000;

interface Item {
  call: CallRecord;
  tool?: AgentTool;
  /** Why it will not run, if that is known from the call alone. */
  fault?: ToolOutcome;
  early?: EarlyRead;
}

/** Enters a response's calls in the history, so that each is shown as running until it ends. */
export function admit(turn: Turn, entry: Entry, { calls, truncated }: ModelResponse): Item[] {
  const { agent, ledger } = turn.dialogue;
  return calls.map((made, index) => {
    const tool = agent.tools.get(made.name) ?? agent.tools.get(made.name.replace(/^functions\./, ""));
    const given = parseArguments(made, truncated && index === calls.length - 1);
    const accepted =
      typeof given === "string" ? { arguments: {}, problem: given } : (tool?.accept(given) ?? { arguments: given });
    ledger.noteSensitive(accepted.arguments, tool?.sensitiveArguments);
    // Providers refuse a history that holds a malformed name.
    const name = tool?.name ?? (made.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed");
    const call = ledger.addCall(entry, {
      id: made.id.slice(0, 200),
      name,
      arguments: accepted.arguments,
      provider_data: made.providerData,
    });
    turn.calls.push(call);

    if (!tool) return { call, fault: unknownTool(turn.dialogue, name) };
    if (index >= MAX_CALLS_IN_BATCH)
      return { call, fault: rejected(`at most ${MAX_CALLS_IN_BATCH} calls run at once.`) };
    const fault = accepted.problem && failure("invalid", "invalid_arguments", `Not run. ${accepted.problem}`);
    return { call, tool, fault: fault || undefined };
  });
}

/** The arguments, or what is wrong with their text. */
function parseArguments(made: ModelCall, wasCutOff: boolean): JsonObject | string {
  const text = made.arguments.trim();
  if (text.length > MAX_ARGUMENT_CHARACTERS)
    return `The arguments are over ${MAX_ARGUMENT_CHARACTERS} characters. Send less.`;
  const parsed = text === "" && !wasCutOff ? null : parseJson(text);
  // Some models encode the object twice.
  const value = typeof parsed === "string" ? parseJson(parsed || "{}") : parsed;
  if (value === null) return {};
  return isJsonObject(value) ? value : "The arguments were not a complete JSON object. Call it again with valid JSON.";
}

function unknownTool(dialogue: Dialogue, name: string): ToolOutcome {
  const names = offeredTools(dialogue).map((tool) => tool.name);
  const advice = names.length > 0 ? `The tools are: ${names.join(", ")}.` : "No tools are available.";
  return failure("not_found", "unknown_tool", `There is no tool "${name}". ${advice}`);
}

/** Calls take effect one after another, in the model's order. This goes on after an interruption, for the writes. */
export async function runBatch(turn: Turn, items: readonly Item[]): Promise<void> {
  const { dialogue } = turn;
  let current = 0;
  const withdraw = turn.onInterrupt(() => cancelFromFirstNonWrite(dialogue, items, current));
  for (const [index, item] of items.entries()) {
    current = index;
    const { call, tool, fault } = item;
    if (!isOpen(call)) continue;
    const obstacle = fault ?? waitsOnConfirmation(dialogue, items.slice(0, index), tool);
    if (obstacle || !tool) {
      emitStarted(dialogue, call);
      refuse(turn, call, tool, obstacle ?? INTERRUPTED);
      continue;
    }
    const running = runCall(turn, tool, call, item.early);
    if (isPlainRead(tool) && !turn.over) startNeighbours(dialogue, items.slice(index + 1));
    await running;
  }
  withdraw();
}

function isPlainRead(tool: AgentTool | undefined): tool is AgentTool {
  return tool?.risk === "read" && !tool.isGated && !tool.isAsync && !tool.isTerminal;
}

/** Reads that follow a read start now. One that turns out to have seen stale state is run again. */
function startNeighbours(dialogue: Dialogue, following: readonly Item[]): void {
  for (const item of following) {
    const { call, tool, fault, early } = item;
    if (fault || early) continue;
    if (!isPlainRead(tool)) return;
    const mustWait =
      tool.definition.rules || tool.messages.some(({ blocking }) => blocking) || refusalOf(dialogue, tool, call);
    if (mustWait) continue;
    emitStarted(dialogue, call);
    const execution = new Execution(dialogue.ports, tool, invocationOf(dialogue, call));
    item.early = { execution, stateVersion: dialogue.ledger.state.version };
  }
}

/** A write placed after a held call may assume that it has happened. */
function waitsOnConfirmation(
  dialogue: Dialogue,
  earlier: readonly Item[],
  tool: AgentTool | undefined,
): ToolOutcome | undefined {
  const held = earlier.find(({ call }) => call.seq === dialogue.ledger.state.held?.seq);
  if (!held || isPlainRead(tool)) return undefined;
  return cancelled(`${held.call.name} awaits the caller's confirmation. Call this one afterwards.`);
}

/** An interruption cancels all but plain writes, and a write cannot go ahead of a cancelled call that it may rely on. */
function cancelFromFirstNonWrite(dialogue: Dialogue, items: readonly Item[], current: number): void {
  let isBroken = false;
  for (const [index, { call, tool, fault, early }] of items.entries()) {
    if (index < current) continue;
    const hasStarted = index === current;
    const isWrite = tool !== undefined && !tool.isTerminal && (tool.risk !== "read" || tool.isAsync);
    if (!fault && !(isWrite && !tool.isGated)) isBroken = true;
    if (hasStarted || !isBroken) continue;
    early?.execution.abort(INTERRUPTED);
    if (!early) emitStarted(dialogue, call);
    finish(dialogue, call, fault ?? INTERRUPTED);
  }
}
