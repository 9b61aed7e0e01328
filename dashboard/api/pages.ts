import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import { withQuery } from "./client.ts";
import { type Query, useGet } from "./queries.ts";

const PAGE_SIZE = 50;

export interface Pages<Item> {
  query: Query<Item[]>;
  previous?(): void;
  next?(): void;
}

/** One page at a time, so a list of any length costs the same. Only the first page refreshes itself. */
export function usePages<Item>(path: string, refreshMs?: number): Pages<Item> {
  const [place, setPlace] = useState({ path, cursors: [] as string[] });
  const cursors = place.path === path ? place.cursors : [];
  const query = useGet<Item[]>(withQuery(path, { limit: PAGE_SIZE, cursor: cursors.at(-1) }), {
    placeholderData: keepPreviousData,
    refetchInterval: cursors.length === 0 && refreshMs,
  });
  const cursor = query.data?.next_cursor;
  const turnTo = (wanted: string[]) => (): void => {
    if (!query.isPlaceholderData) setPlace({ path, cursors: wanted });
  };
  return {
    query,
    previous: cursors.length > 0 ? turnTo(cursors.slice(0, -1)) : undefined,
    next: cursor ? turnTo([...cursors, cursor]) : undefined,
  };
}
