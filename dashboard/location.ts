// The route lives in the URL's fragment. The gateway then needs one page only, and a link's token reaches no log.
import { useSyncExternalStore } from "react";
import { withQuery } from "./api/client.ts";

/** An address, with the page that each of its lists is on. A page is the cursors that lead to it. */
interface Place {
  address: string;
  pages?: Record<string, string[]>;
  /** On an item's page: the list that it was opened from. */
  list?: Place;
}

const current = (): string => location.hash.slice(1) || "/";
const pathOf = (address: string): string => address.split("?")[0] ?? "";

const listeners = new Set<() => void>();

function subscribe(onChange: () => void): () => void {
  listeners.add(onChange);
  return () => listeners.delete(onChange);
}

/** It is kept in the history's entry, and so outlasts Back and a reload. */
let place: Place = history.state ?? { address: current() };

function keep(next: Place): void {
  place = next;
  history.replaceState(next, "");
  for (const listener of listeners) listener();
}

function newPlace(): Place {
  const address = current();
  const list = [place.list, place].find((from) => from && address.startsWith(`${pathOf(from.address)}/`));
  return { address, list };
}

for (const type of ["popstate", "hashchange"]) addEventListener(type, () => keep(history.state ?? newPlace()));

/** Goes to a list. If this page was opened from it, that is with the filters and the page that it had. */
export function returnTo(path: string): void {
  const { list } = place;
  const next = list && pathOf(list.address) === path ? list : { address: path };
  history.pushState(null, "", `#${next.address}`);
  keep(next);
}

// Every page's back link does so.
addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest<HTMLAnchorElement>("a.back");
  if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  returnTo(link.hash.slice(1));
});

const FIRST_PAGE: string[] = [];

/** The page that the list read from `route` is on. */
export function useCursors(route: string): [string[], (cursors: string[]) => void] {
  const cursors = useSyncExternalStore(subscribe, () => place.pages?.[route] ?? FIRST_PAGE);
  return [cursors, (next) => keep({ ...place, pages: { ...place.pages, [route]: next } })];
}

export function navigate(to: string, { replace = false }: { replace?: boolean } = {}): void {
  if (replace) location.replace(`#${to}`);
  else location.hash = to;
}

/** The parts of the path. */
export function usePath(): string[] {
  return useSyncExternalStore(subscribe, () => pathOf(current()))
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
