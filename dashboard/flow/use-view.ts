import { useReactFlow } from "@xyflow/react";
import { type RefObject, useEffect, useEffectEvent, useRef } from "react";
import { type Layout, NODE } from "./layout.ts";
import { START } from "./model/graph.ts";

const MARGIN = 32;
const READABLE_ZOOM = 0.75;

/** Keeps the node in view. It shows the whole flow where that can be read, and otherwise pans no more than it must. */
export function useView(
  frame: RefObject<HTMLElement | null>,
  { corners, whole }: Layout,
  id: string | undefined,
): void {
  const { viewportInitialized, getViewport, setViewport } = useReactFlow();
  const hasBegun = useRef(false);
  const show = useEffectEvent(() => {
    const { clientWidth: width = 0, clientHeight: height = 0 } = frame.current ?? {};
    const corner = corners.get(id ?? START) ?? corners.get(START);
    if (!corner || width === 0) return;
    const fitting = Math.min((width - 2 * MARGIN) / whole.width, (height - 3 * MARGIN) / whole.height, 1);
    const isFirst = !hasBegun.current;
    hasBegun.current = true;
    if (fitting >= READABLE_ZOOM)
      return void setViewport({ x: (width - whole.width * fitting) / 2, y: MARGIN, zoom: fitting });
    if (!id && !isFirst) return;

    const view = getViewport();
    const zoom = isFirst ? READABLE_ZOOM : Math.max(view.zoom, READABLE_ZOOM);
    const along = (now: number, at: number, size: number, room: number): number => {
      const isSeen = now + at * zoom >= 0 && now + (at + size) * zoom <= room;
      return isSeen && !isFirst && zoom === view.zoom ? now : room / 2 - (at + size / 2) * zoom;
    };
    const y = Math.min(along(view.y, corner.y, NODE.height, height), MARGIN);
    const spare = width - whole.width * zoom;
    void setViewport({ x: spare >= 0 ? spare / 2 : along(view.x, corner.x, NODE.width, width), y, zoom });
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new observer reports at once, as a new layout needs.
  useEffect(() => {
    if (!viewportInitialized || !frame.current) return undefined;
    const watcher = new ResizeObserver(() => show());
    watcher.observe(frame.current);
    return () => watcher.disconnect();
  }, [viewportInitialized, corners, id]);
}
