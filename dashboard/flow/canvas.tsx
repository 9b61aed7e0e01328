import { Background, MarkerType, type OnConnectEnd, Panel, ReactFlow, useReactFlow } from "@xyflow/react";
import { Maximize, Minus, Plus } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useMemo, useRef, useState } from "react";
import type { Finding } from "../api/types.ts";
import { useIsAtLeast } from "../people/roles.ts";
import { Button } from "../ui/button.tsx";
import { counted } from "../ui/format.ts";
import { toast } from "../ui/toast.tsx";
import { EdgeLine, type LineEdge } from "./edge-line.tsx";
import { layOut, NODE } from "./layout.ts";
import { connect } from "./model/connections.ts";
import type { FlowEdge, FlowNode } from "./model/graph.ts";
import { type CardNode, NodeCard, summaryOf } from "./node-card.tsx";
import type { Board } from "./use-board.ts";
import { useView } from "./use-view.ts";

const NODE_TYPES = { card: NodeCard };
const EDGE_TYPES = { line: EdgeLine };
const ARROW = { type: MarkerType.ArrowClosed, width: 20, height: 20, markerUnits: "userSpaceOnUse" };
const MANY_LINES = 4;

interface CanvasProps {
  board: Board;
  selected: FlowNode | undefined;
  live: FlowNode | undefined;
  levelOf(node: FlowNode): Finding["level"] | undefined;
  /** A node has been pressed, to be edited. */
  onOpen(id: string): void;
}

export function Canvas({ board, selected, live, levelOf, onOpen }: CanvasProps): ReactNode {
  const { nodes, edges } = board.graph;
  const mayEdit = useIsAtLeast("editor");
  const frame = useRef<HTMLDivElement>(null);
  const { zoomIn, zoomOut, fitView } = useReactFlow();
  const [pickedLine, setPickedLine] = useState<string>();
  const nodeAt = (id: string | undefined): FlowNode | undefined => nodes.find((node) => node.id === id);

  // As text, so that typing in a step does not lay the flow out again.
  const shape = JSON.stringify([
    nodes.map(({ id }) => id),
    edges.map(({ id, from, to, label }) => ({ id, from, to, hasLabel: label !== "" })),
  ]);
  const layout = useMemo(() => layOut(...(JSON.parse(shape) as Parameters<typeof layOut>)), [shape]);

  // The view follows whichever has changed last: the selection, or the test conversation.
  const [followed, setFollowed] = useState({ selected: selected?.id, live: live?.id, id: selected?.id ?? live?.id });
  if (followed.selected !== selected?.id) setFollowed({ selected: selected?.id, live: live?.id, id: selected?.id });
  else if (followed.live !== live?.id) setFollowed({ ...followed, live: live?.id, id: live?.id ?? selected?.id });
  useView(frame, layout, followed.id);

  const noteOn = ({ id, kind }: FlowNode): string | undefined => {
    const arriving = edges.filter(({ to }) => to === id);
    if (kind !== "start" && arriving.length === 0) return "No line leads here";
    const isFolded = (edge: FlowEdge): boolean => !layout.routes.has(edge.id);
    if (arriving.filter(isFolded).length >= MANY_LINES) return `From ${arriving.length} places`;
    const onward = edges.filter((edge) => edge.from === id && isFolded(edge));
    return onward.length > 0 ? `+${counted(onward.length, "way")} on` : undefined;
  };

  const cardOf = (node: FlowNode): CardNode => {
    const { id, name, kind } = node;
    const [summary, level, isLive] = [summaryOf(node, board), levelOf(node), id === live?.id];
    return {
      ...{ id, type: "card", ...NODE, measured: NODE },
      position: layout.corners.get(id) ?? { x: 0, y: 0 },
      data: { name, summary, level, isLive, note: noteOn(node), isSource: mayEdit && kind !== "agent" },
      className: `flow-node ${kind} ${level ?? ""}`,
      ariaRole: "button",
      domAttributes: {
        "aria-pressed": id === selected?.id,
        "aria-current": isLive ? "step" : undefined,
        "aria-roledescription": undefined,
        "aria-describedby": undefined,
      },
    };
  };

  const lineOf = ({ id, from, to, kind, label }: FlowEdge): LineEdge[] => {
    const route = layout.routes.get(id);
    const [source, target] = [nodeAt(from), nodeAt(to)];
    const isNear = from === selected?.id || to === selected?.id;
    if (!source || !target || !(route || isNear)) return [];
    const onPick = (): void => {
      setPickedLine(id);
      board.select(kind === "handoff" ? to : from);
    };
    const isRemovable = isNear && id === pickedLine && kind !== "start" && kind !== "onward";
    return [
      {
        ...{ id, type: "line", source: from, target: to },
        className: `${kind} ${isNear ? "near" : ""} ${route ? "" : "folded"}`,
        markerEnd: { ...ARROW, color: isNear ? "var(--accent)" : "var(--faint)" },
        ariaLabel: `${source.name} leads to ${target.name}${label && `: ${label}`}`,
        data: { label, route, onPick, onRemove: isRemovable ? () => board.disconnect(source, target) : undefined },
      },
    ];
  };

  const onKeyDown = (event: KeyboardEvent): void => {
    const node = nodeAt((event.target as HTMLElement).dataset.id);
    if (node && (event.key === "Enter" || event.key === " ")) onOpen(node.id);
    else if (node && mayEdit && (event.key === "Delete" || event.key === "Backspace")) board.remove(node);
    else return;
    event.preventDefault();
  };

  /** A line may be dropped anywhere on a node. Dropped on the bare canvas, it makes a step. */
  const onConnectEnd: OnConnectEnd = (event, { fromNode, toNode }) => {
    const { clientX = 0, clientY = 0 } = ("changedTouches" in event ? event.changedTouches[0] : event) ?? {};
    const under = document.elementFromPoint(clientX, clientY);
    const from = nodeAt(fromNode?.id);
    const to = nodeAt(under?.closest<HTMLElement>(".flow-node")?.dataset.id ?? toNode?.id);
    if (!from || from === to || !frame.current?.contains(under)) return;
    if (!to) board.add("step", from);
    else if (connect(board.graph, from, to)) board.connect(from, to);
    else toast(`${from.name} cannot lead straight to ${to.name}.`);
  };

  return (
    <div ref={frame} className="flow-canvas">
      <ReactFlow<CardNode, LineEdge>
        aria-label="Canvas"
        nodes={nodes.map(cardOf)}
        edges={edges.flatMap(lineOf)}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        onNodeClick={(_, { id }) => onOpen(id)}
        onEdgeClick={(_, { data }) => data?.onPick()}
        onPaneClick={() => board.select(undefined)}
        onConnectEnd={onConnectEnd}
        onKeyDown={onKeyDown}
        nodesDraggable={false}
        elementsSelectable={false}
        edgesFocusable={false}
        connectOnClick={false}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        zoomOnDoubleClick={false}
        panOnScroll
        minZoom={0.1}
        maxZoom={1.5}
      >
        <Background />
        <Panel position="bottom-left" className="row" data-repeats>
          <Button icon={Minus} label="Zoom out" onClick={() => zoomOut()} />
          <Button icon={Plus} label="Zoom in" onClick={() => zoomIn()} />
          <Button icon={Maximize} label="Show the whole flow" onClick={() => fitView({ maxZoom: 1 })} />
        </Panel>
      </ReactFlow>
    </div>
  );
}
