// Unsaved edits. They outlive navigation, a closed dialog, a reload and a sign-in that has lapsed.
import { useSyncExternalStore } from "react";
import { parsed } from "../ui/format.ts";

const PREFIX = "callwright edit ";

const kept = new Map<string, unknown>(
  Object.keys(sessionStorage)
    .filter((name) => name.startsWith(PREFIX))
    .map((name) => [name.slice(PREFIX.length), parsed(sessionStorage[name])]),
);
const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function readKept<Value>(key: string): Value | undefined {
  return kept.get(key) as Value | undefined;
}

export function keep(key: string, value: unknown, inMemoryOnly: boolean = false): void {
  sessionStorage.removeItem(PREFIX + key);
  if (value === undefined) kept.delete(key);
  else kept.set(key, value);
  for (const listener of listeners) listener();
  try {
    if (value !== undefined && !inMemoryOnly) sessionStorage.setItem(PREFIX + key, JSON.stringify(value));
  } catch {
    // The storage is full. The edit is still in memory, and leaving the page asks first.
  }
}

/** A form that takes secrets is kept `inMemoryOnly`. */
export function useKept<Value>(
  key: string,
  inMemoryOnly = false,
): [Value | undefined, (value: Value | undefined) => void] {
  return [useSyncExternalStore(subscribe, () => readKept<Value>(key)), (value) => keep(key, value, inMemoryOnly)];
}

export const useIsAnyKept = (keys: readonly string[]): boolean =>
  useSyncExternalStore(subscribe, () => keys.some((key) => kept.has(key)));

export const hasUnsavedEdits = (): boolean => kept.size > 0;

export function forgetEdits(): void {
  for (const key of [...kept.keys()]) keep(key, undefined, true);
}

addEventListener("beforeunload", (event) => {
  if (hasUnsavedEdits()) event.preventDefault();
});
