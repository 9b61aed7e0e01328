import { useState } from "react";
import type { Values } from "../api/types.ts";
import type { Editing } from "../forms/inputs.tsx";
import type { Schema } from "../forms/schema.ts";
import { connect, disconnect } from "./model/connections.ts";
import { firstContext, isSame, NO_STEPS, unusedName } from "./model/contexts.ts";
import {
  contextId,
  type FlowNode,
  type Graph,
  graphOf,
  type NodeOf,
  type Stored,
  seatId,
  stepId,
} from "./model/graph.ts";
import { addTool } from "./model/own-tools.ts";
import { addMember, agentsOf, removeMember, type Target, withAgent, withoutHandoffs } from "./model/squad.ts";
import { addContext, addStep, removeStep, renameContext } from "./model/step-edits.ts";

// A new step offers no tools and leads nowhere, until it is told otherwise.
const BLANK = { tools: [], valid_steps: [] };
const NEW_STEPS = {
  step: { name: "New step", ...BLANK },
  questions: { name: "Questions", ...BLANK, gather: { questions: [{ key: "name", question: "What is your name?" }] } },
  branch: { name: "Branch", ...BLANK, branch_on: "entry" },
  hangUp: { name: "Hang up", prompt: "Say goodbye, and hang up.", ...BLANK },
};
const HANG_UP = { name: "Hang up", key: "end_call", description: "Ends the conversation.", type: "end_call" };

export type Addition = keyof typeof NEW_STEPS | "context" | "member";

export interface BoardProps extends Editing<Values> {
  schema: Schema;
  /** Whose flow it is. `value` is the leader, whatever the seat. */
  seat: number;
  stored: Stored;
  /** Opens another agent of the squad. */
  open(seat: number): void;
}

/** One agent's flow, and all that can be done to it. */
export interface Board extends Omit<BoardProps, "value" | "onChange"> {
  leader: Values;
  graph: Graph;
  /** The agent's, as findings write it. */
  path: string;
  select(id: string | undefined): void;
  change(agent: Values): void;
  changeLeader(leader: Values): void;
  /** With `from`, a line leads from there to it. */
  add(kind: Addition, from?: FlowNode): void;
  handOff(from: FlowNode, target: Target, name: string): void;
  connect(from: FlowNode, to: FlowNode): void;
  disconnect(from: FlowNode, to: FlowNode): void;
  remove(node: FlowNode): void;
  /** The latest removal, until something else changes. */
  undoable?: { what: string; undo(): void };
}

export function useBoard({ value: leader, onChange, ...props }: BoardProps, select: Board["select"]): Board {
  const { seat, stored } = props;
  const graph = graphOf(leader, seat, stored);
  const [removal, setRemoval] = useState<{ what: string; before: Values; after: Values }>();
  const withOwn = (agent: Values): Values => withAgent(leader, seat, agent);
  const change = (agent: Values | undefined): void => agent && onChange(withOwn(agent));
  const removed = (what: string, after: Values): void => {
    setRemoval({ what, before: leader, after });
    onChange(after);
  };

  /** `next` is the leader with the node in it. */
  const place = (next: Values, id: string, from: FlowNode | undefined): void => {
    const grown = graphOf(next, seat, stored);
    const [source, added] = [from?.id, id].map((wanted) => grown.nodes.find((node) => node.id === wanted));
    const linked = source && added && source.kind !== "start" && connect(grown, source, added);
    onChange(linked ? withAgent(next, seat, linked) : next);
    select(id);
  };
  const handOff = (from: FlowNode, target: Target, name: string, next = leader): void => {
    const to: NodeOf<"agent"> = { kind: "agent", id: "", name, paths: [], target };
    const linked = connect(graphOf(next, seat, stored), from, to);
    onChange(linked ? withAgent(next, seat, linked) : next);
  };

  const add: Board["add"] = (kind, from) => {
    const { agent, contexts, tools } = graph;
    if (kind === "context") return place(withOwn(addContext(agent)), contextId(contexts.length), from);
    if (kind === "member") {
      const taken = agentsOf(leader).map(({ name }) => name);
      const name = unusedName("New member", taken);
      if (from) handOff(from, { assistant: name }, name, addMember(leader, name));
      else onChange(addMember(leader, name));
      return select(seatId(taken.length));
    }
    const context = (from && "context" in from ? from.context : firstContext(contexts)) ?? NO_STEPS;
    const id = stepId(Math.max(contexts.indexOf(context), 0), context.steps.length);
    if (kind !== "hangUp") return place(withOwn(addStep(agent, context, NEW_STEPS[kind])), id, from);
    const known = tools.find(({ definition }) => isSame(definition.type, "end_call"))?.key;
    const [equipped, key] = known ? [agent, known] : addTool(agent, tools, HANG_UP);
    place(withOwn(addStep(equipped, context, { ...NEW_STEPS.hangUp, tools: [key] })), id, from);
  };

  const without = (node: FlowNode): Values | undefined => {
    if (node.kind === "step") return withOwn(removeStep(graph.agent, node));
    if (node.kind === "context") return withOwn(renameContext(graph.agent, node.context, undefined));
    if (node.kind === "start") return undefined;
    if (node.seat && seat === 0) return removeMember(leader, stored.tools, node.seat);
    return withOwn(withoutHandoffs(graph.agent, stored.tools, node.target));
  };

  return {
    ...props,
    ...{ leader, graph, select, change, add, handOff },
    changeLeader: onChange,
    path: seat === 0 ? "" : `squad[${seat - 1}]`,
    connect: (from, to) => change(connect(graph, from, to)),
    disconnect(from, to) {
      const agent = disconnect(graph, stored.tools, from, to);
      if (agent) removed(`the line from ${from.name} to ${to.name}`, withOwn(agent));
    },
    remove(node) {
      const after = without(node);
      if (!after) return;
      removed(node.name, after);
      select(undefined);
    },
    undoable:
      removal && JSON.stringify(removal.after) === JSON.stringify(leader)
        ? { what: removal.what, undo: () => onChange(removal.before) }
        : undefined,
  };
}
