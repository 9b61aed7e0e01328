import { keepPreviousData } from "@tanstack/react-query";
import { useEffect } from "react";
import { useCursors } from "../location.ts";
import { withQuery } from "./client.ts";
import { type Query, useGet } from "./queries.ts";

const PAGE_SIZE = 50;

export interface Pages<Item> {
  query: Query<Item[]>;
  /** From 1. */
  page?: number;
  previous?(): void;
  next?(): void;
}

/** One page at a time, so a list of any length costs the same. Only the first page refreshes itself. */
export function usePages<Item>(path: string, refreshMs?: number): Pages<Item> {
  const [cursors, setCursors] = useCursors(path);
  const query = useGet<Item[]>(withQuery(path, { limit: PAGE_SIZE, cursor: cursors.at(-1) }), {
    placeholderData: keepPreviousData,
    refetchInterval: cursors.length === 0 && refreshMs,
  });
  const cursor = query.data?.next_cursor;
  const turnTo = (wanted: string[]) => (): void => {
    if (!query.isPlaceholderData) setCursors(wanted);
  };
  const previous = cursors.length > 0 ? turnTo(cursors.slice(0, -1)) : undefined;
  // A last page whose rows have been deleted would say that the list is empty.
  useEffect(() => {
    if (query.data?.data.length === 0 && !cursor) previous?.();
  });
  return { query, page: cursors.length + 1, previous, next: cursor ? turnTo([...cursors, cursor]) : undefined };
}
