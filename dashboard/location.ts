// The route lives in the URL's fragment. The gateway then needs one page only, and a link's token reaches no log.
import { useSyncExternalStore } from "react";
import { withQuery } from "./api/client.ts";

function subscribe(onChange: () => void): () => void {
  addEventListener("hashchange", onChange);
  return () => removeEventListener("hashchange", onChange);
}

const current = (): string => location.hash.slice(1) || "/";

export function navigate(to: string, { replace = false }: { replace?: boolean } = {}): void {
  if (replace) location.replace(`#${to}`);
  else location.hash = to;
}

/** The parts of the path. */
export function usePath(): string[] {
  return useSyncExternalStore(subscribe, () => current().split("?")[0] ?? "")
    .split("/")
    .slice(1);
}

type Parameters = Record<string, string | undefined>;

/** Filters are kept in the address, so that a view can be shared. */
export function useParameters(): [Parameters, (changes: Parameters) => void] {
  const search = useSyncExternalStore(subscribe, () => current().split("?")[1]);
  const change = (changes: Parameters): void => navigate(withQuery(current(), changes), { replace: true });
  return [Object.fromEntries(new URLSearchParams(search)), change];
}
