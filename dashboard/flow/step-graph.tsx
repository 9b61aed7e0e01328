import { Workflow } from "lucide-react";
import type { ReactNode } from "react";
import type { Values } from "../api/types.ts";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { type FlowNode, flowOf } from "./flow.ts";

// The steps stand in one column. A jump ahead curves out to the right of it, and a jump back to the left.
// Across, the drawing is in per cent of its width; down, it is in pixels.
const NODE = { height: 58, gap: 30, left: 18, right: 82 };
const PITCH = NODE.height + NODE.gap;

const targetsOf = ({ leadsTo, branchesTo }: Pick<FlowNode, "leadsTo" | "branchesTo">): number[] => [
  ...new Set([...leadsTo, ...branchesTo]),
];

function Arrow({ from, to, isBranch }: { from: number; to: number; isBranch: boolean }): ReactNode {
  const isNext = to === from + 1;
  const side = to > from ? 1 : -1;
  const x = isNext ? 50 : side > 0 ? NODE.right : NODE.left;
  const [start, end] = isNext
    ? [from * PITCH + NODE.height, to * PITCH]
    : [from * PITCH + NODE.height / 2 + 9 * side, to * PITCH + NODE.height / 2 - 9 * side];
  const out = isNext ? x : x + side * Math.min(6 + 3 * Math.abs(to - from), 22);
  return (
    <>
      <svg width="100%" height="1" viewBox="0 0 100 1" preserveAspectRatio="none" aria-hidden="true">
        <path
          strokeDasharray={isBranch ? "4 4" : undefined}
          d={`M${x} ${start}C${out} ${start} ${out} ${end} ${x} ${end}`}
        />
      </svg>
      <svg x={`${x}%`} y={end} aria-hidden="true">
        <polygon points="0,0 -4,-7 4,-7" transform={`rotate(${isNext ? 0 : side * 90})`} />
      </svg>
    </>
  );
}

export function StepGraph({ definition }: { definition: Values }): ReactNode {
  const nodes = flowOf(definition);
  const hasContexts = nodes.some(({ context }) => context !== "default");
  return (
    <Card
      title="Flow"
      about={
        nodes.length > 0 && "A solid line is the model's choice, and a dashed one a branch that the gateway takes."
      }
    >
      {nodes.length === 0 ? (
        <Empty icon={Workflow} title="No steps">
          Steps give a conversation stages, each with its own instructions and tools.
        </Empty>
      ) : (
        <div className="graph">
          <svg aria-hidden="true">
            {nodes.flatMap((node, from) =>
              targetsOf(node).map((to) => (
                <Arrow key={`${from} ${to}`} {...{ from, to }} isBranch={!node.leadsTo.includes(to)} />
              )),
            )}
          </svg>
          <ol style={{ gap: NODE.gap, marginInline: `${NODE.left}%`, gridAutoRows: NODE.height }}>
            {nodes.map(({ context, name, detail, isStart, ends, ...node }, index) => (
              <li key={index}>
                <span className="subject">
                  <strong>
                    {hasContexts && <span className="faint">{context} / </span>}
                    {name || "Unnamed"}
                  </strong>
                  <span className="faint">{detail}</span>
                </span>
                {(isStart || ends) && <Badge tone={isStart ? "good" : undefined}>{isStart ? "Start" : "End"}</Badge>}
                {targetsOf(node).length > 0 && (
                  <span className="unseen">
                    Leads to{" "}
                    {targetsOf(node)
                      .map((to) => nodes[to]?.name)
                      .join(", ")}
                  </span>
                )}
              </li>
            ))}
          </ol>
        </div>
      )}
    </Card>
  );
}
