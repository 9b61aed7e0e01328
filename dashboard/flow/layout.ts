import { Graph, layout, type Point } from "@dagrejs/dagre";
import { type FlowEdge, START } from "./model/graph.ts";

export const NODE = { width: 216, height: 88 };
export const LABEL = { width: 140, height: 38 };

/** A flow with no more lines than this has them all drawn. */
const FEW_EDGES = 40;
const CROWD = { arriving: 6, leaving: 9 };

export type Line = Pick<FlowEdge, "id" | "from" | "to"> & { hasLabel: boolean };

export interface Layout {
  whole: { width: number; height: number };
  /** Of each node's top left corner. */
  corners: Map<string, Point>;
  /** A line that has none is folded away. */
  routes: Map<string, { points: Point[]; label: Point }>;
}

function groupBy(lines: Line[], end: "from" | "to"): (id: string) => Line[] {
  const groups = new Map<string, Line[]>();
  for (const line of lines) groups.set(line[end], [...(groups.get(line[end]) ?? []), line]);
  return (id) => groups.get(id) ?? [];
}

/**
 * A step that can be reached from anywhere, or can go back to anywhere, would bury a large flow under its lines.
 * Of such lines, only those are kept without which a node would hang loose.
 */
function unfolded(lines: Line[]): Line[] {
  if (lines.length <= FEW_EDGES) return lines;
  const [leaving, arriving] = [groupBy(lines, "from"), groupBy(lines, "to")];
  const isCrowded = ({ from, to }: Line): boolean =>
    arriving(to).length >= CROWD.arriving || leaving(from).length >= CROWD.leaving;
  const kept = new Set(lines.filter((line) => !isCrowded(line)));
  const reached = new Set([START]);
  const outward = (id: string): Line[] => leaving(id).filter(({ to }) => !reached.has(to));
  for (;;) {
    for (const id of reached) for (const line of outward(id)) if (kept.has(line)) reached.add(line.to);
    const [source] = [...reached]
      .filter((id) => outward(id).length > 0)
      .sort(
        (one, other) => Number(leaving(one).length >= CROWD.leaving) - Number(leaving(other).length >= CROWD.leaving),
      );
    if (source === undefined) return lines.filter((line) => kept.has(line));
    for (const line of outward(source)) {
      kept.add(line);
      reached.add(line.to);
    }
  }
}

/** From the top down, with each line routed around the nodes. */
export function layOut(ids: string[], lines: Line[]): Layout {
  const graph = new Graph().setGraph({ nodesep: 28, edgesep: 14, ranksep: 44 });
  for (const id of ids) graph.setNode(id, { ...NODE });
  const drawn = unfolded(lines);
  // Dagre puts the last of a node's lines on the left.
  for (const { from, to, hasLabel } of drawn.toReversed())
    graph.setEdge(from, to, hasLabel ? { ...LABEL, labelpos: "c" } : {});
  layout(graph);
  const cornerOf = ({ x, y }: Point): Point => ({ x: x - NODE.width / 2, y: y - NODE.height / 2 });
  const { width, height } = graph.graph();
  return {
    whole: { width, height },
    corners: new Map(ids.map((id) => [id, cornerOf(graph.node(id))])),
    routes: new Map(
      drawn.map(({ id, from, to }) => {
        const { points, x, y } = graph.edge(from, to);
        return [id, { points, label: x === undefined ? points[Math.floor(points.length / 2)] : { x, y } }];
      }),
    ),
  };
}

/** An SVG path that rounds each corner of the route. */
export function curveThrough(points: Point[]): string {
  const at = ({ x, y }: Point): string => `${x} ${y}`;
  return points
    .map((point, index) => {
      const next = points[index + 1];
      if (index === 0 || !next) return `${index === 0 ? "M" : "L"}${at(point)}`;
      const previous = points[index - 1] ?? point;
      const towards = ({ x, y }: Point): string => at({ x: (x + point.x) / 2, y: (y + point.y) / 2 });
      return `L${towards(previous)}Q${at(point)} ${towards(next)}`;
    })
    .join("");
}
