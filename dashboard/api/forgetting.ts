import type { QueryClient } from "@tanstack/react-query";
import { hasStatus } from "./client.ts";

const GONE = [403, 404, 410];

/** Keeps whatever has been deleted, erased or withdrawn, here or elsewhere, from being shown out of the cache. */
export function forgetWhatMayBeGone(client: QueryClient): void {
  const cache = client.getQueryCache();
  cache.subscribe((event) => {
    const { query } = event;
    const { data, error } = query.state;
    if (data !== undefined && GONE.some((status) => hasStatus(error, status))) query.setState({ data: undefined });
    // Off the screen, nothing would tell of its going. The next page has until the timer to take it over.
    if (event.type === "observerRemoved" && event.observer.options.staleTime !== "static")
      setTimeout(() => query.getObserversCount() === 0 && cache.remove(query));
  });
}
