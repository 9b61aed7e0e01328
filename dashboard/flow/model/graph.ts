import { listIn, type Named, type Tool, textIn, type Values, valuesIn } from "../../api/types.ts";
import { childPath } from "../../forms/schema.ts";
import { describeBranch } from "./comparisons.ts";
import {
  type Context,
  contextChoices,
  contextsOf,
  findStep,
  firstContext,
  firstStep,
  isSame,
  NEXT,
  namesIn,
  type Place,
  stepAt,
  stepChoices,
} from "./contexts.ts";
import { conditionFor, readCriteria } from "./criteria.ts";
import { type OwnTool, toolsOf } from "./own-tools.ts";
import { agentsOf, type Handoff, handoffsOf, isSameTarget, settingsOf, type Target } from "./squad.ts";

/** `paths` are where the findings about it point, from the agent. */
export type FlowNode = { id: string; name: string; paths: string[] } & (
  | { kind: "start" }
  | ({ kind: "step" } & Place)
  | { kind: "context"; context: Context }
  | { kind: "agent"; target: Target; seat?: number; isMissing?: boolean }
);
export type NodeOf<Kind> = Extract<FlowNode, { kind: Kind }>;

export interface FlowEdge {
  id: string;
  from: string;
  to: string;
  /** A choice is the model's, and a branch the gateway's. An onward handoff is another agent's. */
  kind: "start" | "choice" | "branch" | "handoff" | "onward";
  label: string;
}

/** What the workspace has. Agents are undefined until they have been read. */
export interface Stored {
  id: string;
  tools: Tool[];
  agents?: Named[];
}

export interface Graph {
  agent: Values;
  contexts: Context[];
  tools: OwnTool[];
  handoffs: Handoff[];
  nodes: FlowNode[];
  edges: FlowEdge[];
  /** By node: the keys of the tools that can be on offer there. */
  offered: Map<string, string[]>;
}

export const START = "start";
export const stepId = (context: number, index: number): string => `step-${context}-${index}`;
export const contextId = (context: number): string => `context-${context}`;
export const seatId = (seat: number): string => `seat-${seat}`;

type Link = (from: string, to: string | undefined, kind: FlowEdge["kind"], label?: string) => void;

export const criteriaOf = (place: Place): ReturnType<typeof readCriteria> =>
  readCriteria(stepAt(place).criteria, stepChoices(place));

/** Its questions lead straight to another step, so its own prompt and routes never apply. */
export const onlyAsks = (place: Place): boolean => findStep(place, valuesIn(stepAt(place).gather).then_step) >= 0;

function nodesOf(context: Context, number: number): FlowNode[] {
  const { name, path } = context;
  const steps = context.steps.map(
    (step, index): FlowNode => ({
      ...{ kind: "step", id: stepId(number, index), context, index },
      name: textIn(step.name),
      paths: [childPath(path, `steps[${index}]`)],
    }),
  );
  return path ? [{ kind: "context", id: contextId(number), name, paths: [path], context }, ...steps] : steps;
}

function linkContexts(contexts: Context[], link: Link): void {
  const entryOf = (name: unknown): string | undefined => {
    const number = contexts.findIndex((context) => isSame(context.name, name));
    return contexts[number] && (contexts[number].path ? contextId(number) : stepId(number, 0));
  };
  link(START, entryOf(firstContext(contexts)?.name), "start");
  for (const [number, context] of contexts.entries()) {
    if (context.steps.length === 0)
      for (const name of namesIn(context.settings.valid_contexts)) link(contextId(number), entryOf(name), "choice");
    else if (context.path) link(contextId(number), stepId(number, firstStep(context)), "start");
    for (const [index, step] of context.steps.entries()) {
      const place = { context, index };
      const from = stepId(number, index);
      const to = (name: unknown): string | undefined =>
        findStep(place, name) < 0 ? undefined : stepId(number, findStep(place, name));
      if (step.reset) continue;
      link(from, to(valuesIn(step.gather).then_step), "branch", "Once answered");
      if (onlyAsks(place)) continue;
      for (const [order, branch] of listIn(step.branches).map(valuesIn).entries()) {
        const condition = describeBranch(branch);
        link(from, to(branch.step), "branch", condition ? `If ${condition}` : order > 0 ? "Otherwise" : "");
      }
      if (step.advance_after_speaking && step.branch_on !== "answer" && !step.end) link(from, to(NEXT), "branch");
      const criteria = criteriaOf(place);
      for (const name of stepChoices(place)) link(from, to(name), "choice", conditionFor(criteria, name));
      for (const name of contextChoices(place)) link(from, entryOf(name), "choice");
    }
  }
}

/** A step with no list of its own has the tools of whichever step came before it. */
function offeredIn(nodes: FlowNode[], edges: FlowEdge[], all: string[]): Map<string, string[]> {
  const offered = new Map([[START, all]]);
  for (const node of nodes) {
    const own = node.kind === "step" ? stepAt(node).tools : undefined;
    if (own != null) offered.set(node.id, own === "all" ? all : namesIn(own));
  }
  const inherited = edges.filter(({ to }) => !offered.has(to));
  for (let isGrowing = true; isGrowing; ) {
    isGrowing = false;
    for (const { from, to } of inherited) {
      const before = offered.get(to) ?? [];
      const after = [...new Set([...before, ...(offered.get(from) ?? [])])];
      isGrowing ||= after.length > before.length;
      offered.set(to, after);
    }
  }
  return offered;
}

export const conditionOf = (handoff: Handoff): string =>
  textIn(settingsOf(handoff).description ?? handoff.tool.definition.description);

/** The flow of the agent in one seat. The leader's also shows the whole squad. */
export function graphOf(leader: Values, seat: number, stored: Stored): Graph {
  const agents = agentsOf(leader);
  const agent = agents[seat] ?? {};
  const contexts = contextsOf(agent);
  const tools = toolsOf(agent, stored.tools);
  const handoffs = handoffsOf(tools);
  const start: FlowNode = { kind: "start", id: START, name: textIn(agent.name), paths: ["navigation_fillers"] };
  const nodes = [start, ...contexts.flatMap(nodesOf)];

  // Several routes between two nodes are one line.
  const edges = new Map<string, FlowEdge>();
  const link: Link = (from, to, kind, label = "") => {
    if (!to || to === from) return;
    const id = `${from}_${to}`;
    const edge = edges.get(id) ?? { id, from, to, kind, label: "" };
    edges.set(id, { ...edge, label: [edge.label, label].filter(Boolean).join("; or ") });
  };
  linkContexts(contexts, link);
  const keys = tools.map(({ key }) => key);
  const offered = offeredIn(nodes, [...edges.values()], keys);
  const speaking = nodes.filter((node) =>
    node.kind === "step" ? !onlyAsks(node) : (node.kind === "context" ? node.context.steps : contexts).length === 0,
  );

  const nodeFor = (target: Target): FlowNode => {
    const isNamed = ({ name }: Values): boolean => isSameTarget(target, { assistant: textIn(name) });
    const found = target.assistant_id === stored.id ? 0 : agents.findIndex(isNamed);
    if (found === seat) return start;
    const id =
      found >= 0 ? seatId(found) : `agent-${encodeURIComponent(target.assistant_id ?? target.assistant ?? "")}`;
    const other = stored.agents?.find((candidate) => candidate.id === target.assistant_id)?.name;
    const isMissing = found < 0 && !other && stored.agents !== undefined;
    const name = textIn(agents[found]?.name) || other || target.assistant || (isMissing ? "A deleted agent" : "…");
    const known = nodes.find((node) => node.id === id);
    const node = known ?? { kind: "agent", id, name, paths: [], target, isMissing, ...(found >= 0 && { seat: found }) };
    if (!known) nodes.push(node);
    return node;
  };
  for (const handoff of handoffs) {
    const node = nodeFor(handoff.target);
    node.paths.push(`tools[${handoff.tool.index}]`);
    for (const { id } of speaking)
      if (offered.get(id)?.some((key) => isSame(key, handoff.tool.key)))
        link(id, node.id, "handoff", conditionOf(handoff));
  }
  for (const [index, member] of seat === 0 ? agents.slice(1).entries() : []) {
    const node = nodeFor({ assistant: textIn(member.name) });
    node.paths.push(`squad[${index}]`);
    for (const { target } of handoffsOf(toolsOf(member, stored.tools))) link(node.id, nodeFor(target).id, "onward");
  }
  return { agent, contexts, tools, handoffs, nodes, edges: [...edges.values()], offered };
}
