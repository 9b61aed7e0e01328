import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import {
  Bot,
  CircleAlert,
  Layers,
  ListChecks,
  type LucideIcon,
  MessageSquareText,
  PhoneOff,
  Split,
  TriangleAlert,
  Wrench,
} from "lucide-react";
import type { ReactNode } from "react";
import { type Finding, listIn, textIn, valuesIn } from "../api/types.ts";
import { Badge } from "../ui/badge.tsx";
import { counted } from "../ui/format.ts";
import { isSame, stepAt } from "./model/contexts.ts";
import { type FlowNode, type NodeOf, onlyAsks } from "./model/graph.ts";
import { agentsOf } from "./model/squad.ts";
import type { Board } from "./use-board.ts";

export interface Summary {
  icon: LucideIcon;
  kind: string;
  detail: string;
  tools?: string;
  badge?: string;
}

function stepSummary(node: NodeOf<"step">, { graph }: Board): Summary {
  const step = stepAt(node);
  const keys = graph.offered.get(node.id) ?? [];
  const hasAll = graph.tools.length > 1 && graph.tools.every(({ key }) => keys.includes(key));
  const tools = step.tools === "all" || hasAll ? "All tools" : keys.join(", ") || "No tools";
  const badge = step.end || step.reset ? "End" : undefined;
  const detail = textIn(step.prompt) || "No instructions yet";
  if (step.gather) {
    const asked = listIn(valuesIn(step.gather).questions).map((question) => textIn(valuesIn(question).key));
    const own = onlyAsks(node) ? undefined : tools;
    return { icon: ListChecks, kind: "Questions", detail: `Asks for ${asked.join(", ")}`, tools: own, badge };
  }
  if (step.branch_on === "entry" && keys.length === 0 && !step.prompt)
    return {
      icon: Split,
      kind: "Branch",
      detail: `Picks from ${counted(listIn(step.branches).length, "rule")}`,
      badge,
    };
  const hangsUp =
    keys.length === 1 &&
    graph.tools.some(({ key, definition }) => isSame(key, keys[0]) && definition.type === "end_call") &&
    !graph.edges.some(({ from }) => from === node.id);
  return { icon: hangsUp ? PhoneOff : MessageSquareText, kind: "Step", detail, tools, badge: hangsUp ? "End" : badge };
}

export function summaryOf(node: FlowNode, board: Board): Summary {
  if (node.kind === "step") return stepSummary(node, board);
  if (node.kind === "context")
    return { icon: Layers, kind: "Context", detail: textIn(node.context.settings.prompt), badge: "Context" };
  if (node.kind === "start") {
    const { first_message, system_prompt } = board.graph.agent;
    return { icon: Bot, kind: "Start", detail: textIn(first_message || system_prompt), badge: "Start" };
  }
  const agent = node.seat === undefined ? undefined : agentsOf(board.leader)[node.seat];
  const kind = agent ? (node.seat === 0 ? "Leader" : "Member") : "Agent";
  const stored = node.isMissing ? "There is no such agent" : "Its published version takes over";
  const detail = agent ? textIn(agent.description || agent.system_prompt) || "No instructions yet" : stored;
  return { icon: Bot, kind, detail, badge: kind };
}

export type CardNode = Node<{
  name: string;
  summary: Summary;
  level?: Finding["level"];
  isLive: boolean;
  /** What is to be said of its lines, as that some are folded away. */
  note?: string;
  isSource: boolean;
}>;

export function NodeCard({ data }: NodeProps<CardNode>): ReactNode {
  const { name, summary, level, isLive, note, isSource } = data;
  const { icon: Icon, kind, detail, tools, badge } = summary;
  const Mark = level === "error" ? CircleAlert : TriangleAlert;
  return (
    <>
      <Handle type="target" position={Position.Top} isConnectableStart={false} />
      <header>
        <Icon />
        <span className="unseen">{kind}</span>
        <strong>{name || "Unnamed"}</strong>
        {level && (
          <Mark className="mark" role="img" aria-label={level === "error" ? "Has an error" : "Has a warning"} />
        )}
        {isLive ? <Badge tone="live">Now</Badge> : badge && <Badge>{badge}</Badge>}
      </header>
      <p>{detail}</p>
      {tools && (
        <footer>
          <Wrench />
          <span>{tools}</span>
        </footer>
      )}
      {note && <small>{note}</small>}
      <Handle type="source" position={Position.Bottom} isConnectableStart={isSource} />
    </>
  );
}
