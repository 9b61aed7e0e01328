import { BaseEdge, type Edge, EdgeLabelRenderer, type EdgeProps, getBezierPath } from "@xyflow/react";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../ui/button.tsx";
import { curveThrough, LABEL, type Layout } from "./layout.ts";

export type LineEdge = Edge<{
  label: string;
  /** A folded line, drawn while one of its ends is selected, has none. */
  route: ReturnType<Layout["routes"]["get"]>;
  onPick(): void;
  /** Given while it is the picked one, and can be removed. */
  onRemove?(): void;
}>;

export function EdgeLine({ data, markerEnd, ...ends }: EdgeProps<LineEdge>): ReactNode {
  if (!data) return null;
  const { label, route, onPick, onRemove } = data;
  const [path, x, y] = route ? [curveThrough(route.points), route.label.x, route.label.y] : getBezierPath(ends);
  const text = route && label;
  return (
    <>
      <BaseEdge {...{ path, markerEnd }} />
      {(text || onRemove) && (
        <EdgeLabelRenderer>
          <div className="flow-label nopan" style={{ left: x, top: y, maxWidth: LABEL.width }}>
            {text && (
              // The keyboard reaches the same condition through the step that the line leaves.
              <p title={label} aria-hidden onClick={onPick}>
                {label}
              </p>
            )}
            {onRemove && <Button needs="editor" icon={X} label="Remove this line" onClick={onRemove} />}
          </div>
        </EdgeLabelRenderer>
      )}
    </>
  );
}
