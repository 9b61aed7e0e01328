import type { Json, JsonObject } from "../definitions/json.ts";
import type { CallRecord } from "../definitions/record.ts";
import { renderWhole } from "../definitions/template/render.ts";
import type { MessageType } from "../definitions/tool-message.ts";
import type { AgentTool, SpokenMessage } from "./agent.ts";
import { capped } from "./outcomes.ts";
import { primaryLanguage } from "./stock-lines.ts";
import { type Dialogue, type FinishedCall, scopeOf, type Turn } from "./turn.ts";

const DEFAULT_DELAY_MS = 4000;
// A template can hold a whole reply; nobody can listen to more than this.
const LONGEST_LINE = 4000;

/** Says the tool's start message. Returns a promise only when the call must wait until that has been heard. */
export function announceStart(turn: Turn, tool: AgentTool, call: CallRecord): Promise<void> | undefined {
  const line = pickLine(turn.dialogue, messagesOf(turn.dialogue, tool, "request_start"), call);
  const utterance = line && turn.fill(line.text, line.blocking);
  return line?.blocking ? utterance?.playback.heard : undefined;
}

/** Arms the tool's delay messages, one for each distinct timing. Returns a function that disarms them. */
export function coverWait(turn: Turn, tool: AgentTool, call: CallRecord): () => void {
  const { dialogue } = turn;
  const messages = messagesOf(dialogue, tool, "request_delayed");
  const timingOf = (message: SpokenMessage): number => message.timing_milliseconds ?? DEFAULT_DELAY_MS;
  const timers = [...new Set(messages.map(timingOf))].map((timingMs) =>
    dialogue.ports.clock.after(timingMs, () => {
      const line = pickLine(
        dialogue,
        messages.filter((message) => timingOf(message) === timingMs),
        call,
      );
      if (line && !turn.over) turn.fill(line.text, line.blocking);
    }),
  );
  return () => {
    for (const cancel of timers) cancel();
  };
}

/** Says what the tool and its reply want said, takes up a terminal action, and decides whether the model speaks next. */
export function tell(turn: Turn, finished: FinishedCall): void {
  const { outcome } = finished;
  let closes = false;
  for (const action of outcome.actions ?? []) {
    if (action.type === "say" && outcome.afterReply) turn.afterReply.push(action.text);
    else if (action.type === "say") void turn.say(capped(action.text, LONGEST_LINE));
    else if (action.type === "hang_up") {
      turn.terminal ??= action;
      closes = true;
    }
  }
  const isAnswered = sayOutcome(turn, finished);
  if (outcome.afterReply || !(isAnswered || closes)) turn.needsModel = true;
}

/** True if nothing is left for the model to say. */
function sayOutcome(turn: Turn, { call, tool, outcome }: FinishedCall): boolean {
  if (outcome.speak) {
    void turn.say(capped(outcome.speak, LONGEST_LINE));
    return true;
  }
  if (!tool || outcome.status === "invalid" || outcome.status === "cancelled") return false;
  if (outcome.status === "rejected") {
    const text = tool.rejectionLine && renderWhole(tool.rejectionLine, callScope(turn.dialogue, call));
    if (text && !call.repeat_of) void turn.say(text);
    return false;
  }
  const succeeded = outcome.status === "succeeded";
  const { reply } = tool.definition;
  if (succeeded && reply === "none") return true;
  const messages = messagesOf(turn.dialogue, tool, succeeded ? "request_complete" : "request_failed");
  const line = pickLine(turn.dialogue, messages, call, outcome.data ?? outcome.text);
  if (line) void turn.say(line.text, { interruptible: !line.blocking });
  return succeeded && reply === "message" && line !== undefined;
}

function callScope(dialogue: Dialogue, call: CallRecord, result: Json = null): JsonObject {
  return { ...scopeOf(dialogue), arguments: call.arguments, result };
}

/** The messages in the conversation's language, or else those that name none. */
function messagesOf({ agent }: Dialogue, tool: AgentTool, type: MessageType): SpokenMessage[] {
  const ofType = tool.messages.filter((message) => message.type === type);
  if (ofType.length === 0) return ofType;
  const choices = [
    ofType.filter(({ language }) => language?.toLowerCase() === agent.language.toLowerCase()),
    ofType.filter(({ language }) => language && primaryLanguage(language) === primaryLanguage(agent.language)),
    ofType.filter(({ language }) => language === undefined),
  ];
  return choices.find((messages) => messages.length > 0) ?? [];
}

function pickLine(
  dialogue: Dialogue,
  variants: readonly SpokenMessage[],
  call: CallRecord,
  result?: Json,
): { text: string; blocking: boolean } | undefined {
  if (variants.length === 0) return undefined;
  const scope = callScope(dialogue, call, result);
  const lines = variants.flatMap(({ template, blocking }) => {
    const text = renderWhole(template, scope);
    return text ? [{ text: capped(text, LONGEST_LINE), blocking }] : [];
  });
  // Variants take turns, which sounds as varied as chance and can be replayed.
  return lines[(dialogue.ledger.state.turns - 1 + lines.length) % lines.length];
}
