import type { SessionRecord, Timings, ToolCall, TranscriptLine } from "../api/types.ts";

/** A call that the caller confirmed appears twice: where it `wasHeld`, and where it ran. */
type CallStep = { at: number; call: ToolCall; wasHeld?: boolean };
export type Step = { at: number; line: TranscriptLine } | CallStep;

export interface Turn {
  steps: Step[];
  timings?: Timings;
}

export interface Span {
  label: string;
  stage: "listening" | "model" | "tool" | "voice" | "playback";
  /** Milliseconds after the caller stopped. */
  start: number;
  length: number;
}

/** A call that was rejected or cancelled is no fault of its tool. */
export const FAILURES = ["failed", "timed_out", "invalid", "not_found", "unknown"];

/** The request left, and nobody knows what it did. */
export const isInDoubt = ({ status, may_have_happened }: Pick<ToolCall, "status" | "may_have_happened">): boolean =>
  status === "unknown" || may_have_happened === true;

export const hasFailed = ({ status }: Pick<ToolCall, "status">): boolean => FAILURES.includes(status);

const isCallers = (step: Step): boolean => "line" in step && step.line.role === "user";
// Within one millisecond: the caller speaks, a tool runs, the agent answers.
const rankOf = (step: Step): number => (isCallers(step) ? 0 : "call" in step ? 1 : 2);

/** Lines keep the record's order. Calls go between them by their time. */
function stepsOf({ transcript, tool_calls }: Pick<SessionRecord, "transcript" | "tool_calls">): Step[] {
  const calls = tool_calls.map((call) => ({ at: Date.parse(call.started_at), call })).reverse();
  const steps: Step[] = [];
  for (const line of transcript) {
    const step = { at: Date.parse(line.at), line };
    for (let next = calls.at(-1); next && (next.at - step.at || rankOf(next) - rankOf(step)) < 0; next = calls.at(-1)) {
      steps.push(next);
      calls.pop();
    }
    steps.push(step);
  }
  return [...steps, ...calls.reverse()];
}

export function turnsOf(record: Pick<SessionRecord, "transcript" | "tool_calls">): Turn[] {
  const turns: Turn[] = [];
  let held: CallStep | undefined;
  for (const step of stepsOf(record)) {
    let turn = turns.at(-1);
    const opensAnother =
      "line" in step && (step.line.role === "user" || (step.line.role === "assistant" && turn?.timings));
    if (!turn || opensAnother) {
      turn = { steps: [] };
      turns.push(turn);
    }
    turn.steps.push(step);
    if ("call" in step) {
      if (step.call.confirmation && step.call.latency_ms) held = step;
      continue;
    }
    turn.timings = step.line.timings ?? turn.timings;
    if (held && isCallers(step) && step.line.text.trim() === held.call.confirmation?.answer?.trim()) {
      turn.steps.push({ at: step.at, call: held.call });
      held.wasHeld = true;
      held = undefined;
    }
  }
  return turns;
}

/** From the caller's last sound to the first sound, or word, of the answer. */
export function waitOf({ timings, steps }: Turn): number | undefined {
  if (timings?.first_text_ms === undefined || !steps.some(isCallers)) return undefined;
  return (timings.endpoint_ms ?? 0) + timings.first_text_ms + (timings.synthesis_ms ?? 0);
}

/** The record has each call's own times, but only the sum of the model's. That is laid into the gaps between the calls. */
export function spansOf({ steps, timings = {} }: Turn): Span[] {
  const { endpoint_ms = 0, model_ms = 0, first_text_ms = 0, synthesis_ms = 0, playback_ms } = timings;
  const origin = (steps[0]?.at ?? 0) - endpoint_ms;
  const spans: Span[] = [];
  let [reached, modelLeft] = [endpoint_ms, model_ms];
  const runModel = (wanted: number): void => {
    const length = Math.min(wanted, modelLeft);
    if (length < 1) return;
    spans.push({ label: "Model", stage: "model", start: reached, length });
    modelLeft -= length;
  };
  const runTool = ({ name, latency_ms }: ToolCall, start: number): void => {
    spans.push({ label: name, stage: "tool", start, length: latency_ms ?? 0 });
    reached = Math.max(reached, start + (latency_ms ?? 0));
  };

  if (endpoint_ms) spans.push({ label: "End of speech", stage: "listening", start: 0, length: endpoint_ms });
  let hasBatch = false;
  let readsAt = 0;
  for (const step of steps) {
    if (!("call" in step)) continue;
    const { call } = step;
    const askedAt = step.at - origin;
    // The calls of one batch are recorded together. Its writes, which have a key, each wait for those before.
    if (!hasBatch || askedAt > reached) {
      runModel(askedAt - reached);
      [hasBatch, readsAt, reached] = [true, askedAt, Math.max(reached, askedAt)];
    }
    if (step.wasHeld || (call.confirmation && !call.latency_ms)) continue;
    runTool(call, call.idempotency_key ? reached : Math.max(readsAt, askedAt));
    if (call.idempotency_key) readsAt = reached;
  }
  runModel(modelLeft);
  const speechAt = endpoint_ms + first_text_ms;
  if (synthesis_ms) spans.push({ label: "First audio", stage: "voice", start: speechAt, length: synthesis_ms });
  if (playback_ms)
    spans.push({ label: "Speaking", stage: "playback", start: speechAt + synthesis_ms, length: playback_ms });
  return spans;
}
