// Where the test panel's conversation stands, for the canvas beside it to light up.
import { useEffect, useSyncExternalStore } from "react";
import type { SessionRecord } from "../api/types.ts";

export type Position = NonNullable<SessionRecord["position"]>;

let current: Position | undefined;
const listeners = new Set<() => void>();

function share(position: Position | undefined): void {
  current = position;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useSharedPosition(position: Position | undefined): void {
  useEffect(() => {
    share(position);
    return () => share(undefined);
  }, [position]);
}

/** Undefined while no test is under way. */
export const useTestPosition = (): Position | undefined => useSyncExternalStore(subscribe, () => current);
