// What drawing a line, or removing one, means for each kind of node.
import { listIn, type Tool, type Values, valuesIn } from "../../api/types.ts";
import { withValue } from "../../forms/schema.ts";
import { contextChoices, findStep, firstContext, firstStep, isSame, namesIn, stepAt, stepChoices } from "./contexts.ts";
import { withCondition, writeCriteria } from "./criteria.ts";
import { criteriaOf, type FlowNode, type Graph, type NodeOf } from "./graph.ts";
import { addTool } from "./own-tools.ts";
import { type Handoff, handoffsOf, handoffTool, isSameTarget, withoutHandoffs } from "./squad.ts";
import { startAt, withContext, withStep } from "./step-edits.ts";

const plus = (names: string[], name: string): string[] =>
  names.some((other) => isSame(other, name)) ? names : [...names, name];

export const minus = (names: string[], ...gone: string[]): string[] =>
  names.filter((name) => !gone.some((other) => isSame(other, name)));

export const handoffsTo = ({ handoffs }: Graph, { target }: NodeOf<"agent">): Handoff[] =>
  handoffs.filter((handoff) => isSameTarget(handoff.target, target));

/** The context that a line to this node enters. */
function contextEntered(to: FlowNode): string | undefined {
  if (to.kind === "context") return to.name;
  return to.kind === "step" && to.index === firstStep(to.context) ? to.context.name : undefined;
}

function handOff(graph: Graph, from: FlowNode, to: NodeOf<"agent">): Values | undefined {
  if (from.kind === "start" && graph.contexts.length > 0) return undefined;
  const known = handoffsTo(graph, to).find(({ tool }) => handoffsOf([tool]).length === 1)?.tool.key;
  const [agent, key] = known
    ? [graph.agent, known]
    : addTool(graph.agent, graph.tools, handoffTool(to.target, to.name));
  if (from.kind !== "step") return agent;
  const step = stepAt(from);
  const offered = graph.offered.get(from.id) ?? [];
  return step.tools === "all" ? agent : withStep(agent, from, { ...step, tools: plus(offered, key) });
}

function withRoute(from: NodeOf<"step">, name: string): Values {
  const step = stepAt(from);
  const choices = stepChoices(from);
  const gather = valuesIn(step.gather);
  if (step.gather && (gather.then_step || (choices.length === 0 && !step.prompt)))
    return { ...step, gather: { ...gather, then_step: name } };
  if (step.branch_on === "entry" && choices.length === 0)
    return { ...step, branches: [...listIn(step.branches), { step: name }] };
  return { ...step, valid_steps: plus(choices, name) };
}

/** The agent with a line from one node to another, if there can be one. */
export function connect(graph: Graph, from: FlowNode, to: FlowNode): Values | undefined {
  const { agent, contexts } = graph;
  if (from.id === to.id || from.kind === "agent" || to.kind === "start") return undefined;
  if (from.kind === "step" && stepAt(from).reset) return undefined;
  if (from.kind === "context" && from.context.steps.length > 0)
    return to.kind === "step" && to.context === from.context ? startAt(agent, to) : undefined;
  if (to.kind === "agent") return handOff(graph, from, to);
  if (from.kind === "start")
    return to.kind === "step" && to.context === firstContext(contexts) ? startAt(agent, to) : undefined;
  if (from.kind === "step" && to.kind === "step" && to.context === from.context)
    return withStep(agent, from, withRoute(from, to.name));
  const entered = contextEntered(to);
  if (entered === undefined) return undefined;
  if (from.kind === "step")
    return withStep(agent, from, { ...stepAt(from), valid_contexts: plus(contextChoices(from), entered) });
  const { settings } = from.context;
  return withContext(agent, from.context, {
    ...settings,
    valid_contexts: plus(namesIn(settings.valid_contexts), entered),
  });
}

/** The step without this one of the model's choices, or the condition for it. */
export function withoutChoice(from: NodeOf<"step">, name: string): Values {
  const criteria = writeCriteria(withCondition(criteriaOf(from), name, ""));
  return withValue({ ...stepAt(from), valid_steps: minus(stepChoices(from), name) }, "criteria", criteria);
}

function withoutRoutes(from: NodeOf<"step">, to: NodeOf<"step">): Values {
  const leadsThere = (name: unknown): boolean => findStep(from, name) === to.index;
  let step = stepChoices(from).some(leadsThere) ? withoutChoice(from, to.name) : stepAt(from);
  if (step.branches)
    step = { ...step, branches: listIn(step.branches).filter((one) => !leadsThere(valuesIn(one).step)) };
  const { then_step, ...gather } = valuesIn(step.gather);
  if (leadsThere(then_step)) step = { ...step, gather };
  const advancesThere = to.index === from.index + 1 && step.branch_on !== "answer";
  return advancesThere ? withValue(step, "advance_after_speaking", undefined) : step;
}

/** The agent without the line between two nodes, if that is its to remove. */
export function disconnect(graph: Graph, stored: Tool[], from: FlowNode, to: FlowNode): Values | undefined {
  const { agent } = graph;
  if (from.kind === "agent" || to.kind === "start") return undefined;
  if (to.kind === "agent") {
    if (from.kind !== "step") return withoutHandoffs(agent, stored, to.target);
    const keys = handoffsTo(graph, to).map(({ tool }) => tool.key);
    return withStep(agent, from, { ...stepAt(from), tools: minus(graph.offered.get(from.id) ?? [], ...keys) });
  }
  if (from.kind === "start" || (from.kind === "context" && from.context.steps.length > 0)) return undefined;
  const entered = to.context.name;
  if (from.kind === "context") {
    const { settings } = from.context;
    const valid_contexts = minus(namesIn(settings.valid_contexts), entered);
    return withContext(agent, from.context, { ...settings, valid_contexts });
  }
  if (to.kind === "step" && to.context === from.context) return withStep(agent, from, withoutRoutes(from, to));
  return withStep(agent, from, { ...stepAt(from), valid_contexts: minus(contextChoices(from), entered) });
}
