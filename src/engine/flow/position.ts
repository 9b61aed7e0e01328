import { allHold } from "../../definitions/comparison.ts";
import type { Branch, Context, Question, Reset, Step } from "../../definitions/flow.ts";
import type { FlowPosition } from "../../definitions/record.ts";
import type { Dialogue } from "../dialogue.ts";

export const NEXT = "next";
const LONGEST_KEPT = 50_000;
/** Steps that branch on entry can form a loop. */
const MOST_BRANCHES_IN_A_ROW = 50;

export function sameName(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}

export interface Place {
  position: FlowPosition;
  context: Context;
  step?: Step;
  question?: Question;
}

export function currentPlace({ agent, ledger }: Dialogue): Place | undefined {
  const position = ledger.state.flow;
  const context = position && agent.contexts[position.context];
  if (!position || !context) return undefined;
  const step = context.steps.find(({ name }) => name === position.step);
  return { position, context, step, question: position.question && step?.gather?.questions[position.question.index] };
}

/** The step that `name` means from here: "next" is the following one. */
export function findStep({ context, step }: Pick<Place, "context" | "step">, name: string): Step | undefined {
  if (!sameName(name, NEXT)) return context.steps.find((candidate) => sameName(candidate.name, name));
  return step && context.steps[context.steps.indexOf(step) + 1];
}

export function startFlow(dialogue: Dialogue): void {
  const names = Object.keys(dialogue.agent.contexts);
  const first = names.find((name) => sameName(name, "default")) ?? names[0];
  if (first !== undefined) enterContext(dialogue, first, dialogue.ledger.state.view?.from ?? 0);
}

// In what follows, `anchor` is the first entry that stays in view if the history is cleared:
// that of the call which caused the change, so that the model still gets its result.

/** Returns what is wrong, if there is no such context. */
export function enterContext(dialogue: Dialogue, wanted: string, anchor: number): string | undefined {
  const { agent, ledger } = dialogue;
  const { state } = ledger;
  const [name, context] = Object.entries(agent.contexts).find(([candidate]) => sameName(candidate, wanted)) ?? [];
  if (name === undefined || !context) return `There is no context "${wanted}".`;

  leaveIsolation(dialogue);
  if (state.flow) ledger.append("system", `Entered the context ${name}.`, "log");
  state.flow = { context: name, tools: state.flow?.tools };
  state.instructions = undefined;
  state.version++;
  if (context.reset) reset(dialogue, context.reset, anchor);
  else if (context.isolated) hideBefore(dialogue, anchor);
  const first = (context.initial_step && findStep({ context }, context.initial_step)) || context.steps[0];
  return first && enterStep(dialogue, first.name, anchor);
}

/** Returns what is wrong, if there is no such step. */
export function enterStep(dialogue: Dialogue, wanted: string, anchor: number, hops: number = 0): string | undefined {
  const { ledger } = dialogue;
  const { state } = ledger;
  const from = currentPlace(dialogue);
  const step = from && findStep(from, wanted);
  if (!from || !step) return `There is no step "${wanted}" here.`;

  leaveIsolation(dialogue);
  if (from.step) ledger.append("system", `Moved from the step ${from.step.name} to ${step.name}.`, "log");
  state.flow = {
    context: from.position.context,
    step: step.reset ? undefined : step.name,
    tools: step.tools === "all" ? undefined : (step.tools ?? from.position.tools),
  };
  state.version++;
  const history = step.history ?? from.context.history;
  if (step.reset) reset(dialogue, step.reset, anchor);
  else if (history === "hide") hideBefore(dialogue, anchor);
  else if (history === "isolate") isolate(dialogue, anchor);
  else if (history === "spoken") state.view = { from: state.view?.from ?? 0, calls_from: anchor };
  else if (history === "keep" && from.step?.prompt) {
    const kept = `In the step ${from.step.name}, your instructions were: ${dialogue.renderText(from.step.prompt)}`;
    state.flow.kept = [from.position.kept, kept].filter(Boolean).join("\n\n").slice(-LONGEST_KEPT);
  }
  if (step.gather && !step.reset) openQuestion(dialogue, 0, anchor);
  const target = hops < MOST_BRANCHES_IN_A_ROW && branchTaken(dialogue, "entry");
  return target ? enterStep(dialogue, target, anchor, hops + 1) : undefined;
}

/** The step that the current one branches to at this moment, if any. */
export function branchTaken(
  dialogue: Dialogue,
  moment: Step["branch_on"],
  outcome?: Branch["outcome"],
): string | undefined {
  const { step, question } = currentPlace(dialogue) ?? {};
  if (!step?.branches || question || (step.branch_on ?? "tool") !== moment) return undefined;
  const scope = dialogue.scope();
  return step.branches.find((branch) => (branch.outcome ?? outcome) === outcome && allHold(branch.when, scope))?.step;
}

/** Moves to a question of the current step or, after the last one, to the step's `then_step`. */
export function openQuestion(dialogue: Dialogue, index: number, anchor: number): void {
  const { state } = dialogue.ledger;
  const place = currentPlace(dialogue);
  const gather = place?.step?.gather;
  if (!place || !gather) return;
  if (place.question?.isolated) leaveIsolation(dialogue);
  const question = gather.questions[index];
  place.position.question = question && { index, caller_turn: state.caller_turns };
  if (question?.isolated) isolate(dialogue, anchor);
  if (!question && gather.then_step) enterStep(dialogue, gather.then_step, anchor);
}

/** `given` holds templates. */
export function reset(dialogue: Dialogue, given: Reset, anchor: number): void {
  const { ledger } = dialogue;
  const { state } = ledger;
  const { system_prompt, user_prompt, consolidate, full_reset } = given;
  leaveIsolation(dialogue);
  const text = dialogue.renderText(system_prompt ?? "");
  state.instructions = { text, replaces_prompt: Boolean(full_reset && text) };
  state.summarise_from = consolidate ? (state.view?.from ?? 0) : undefined;
  state.version++;
  hideBefore(dialogue, anchor);
  if (user_prompt) ledger.append("user", dialogue.renderText(user_prompt), "injected");
}

function hideBefore({ ledger }: Dialogue, anchor: number): void {
  ledger.state.view = { from: anchor, calls_from: anchor };
}

function isolate(dialogue: Dialogue, anchor: number): void {
  const { flow, view } = dialogue.ledger.state;
  if (flow) flow.outer_view ??= view ?? { from: 0, calls_from: 0 };
  hideBefore(dialogue, anchor);
}

function leaveIsolation({ ledger: { state } }: Dialogue): void {
  if (!state.flow?.outer_view) return;
  state.view = state.flow.outer_view;
  state.flow.outer_view = undefined;
}
