import {
  type keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { useState } from "react";
import { hasStatus, type Reply, request, withQuery } from "./client.ts";
import type { Agent } from "./types.ts";

const LONGEST_CHOICE = 2000;

export const ME = "/me";

function noticeSignOut(error: unknown): void {
  if (hasStatus(error, 401)) void queryClient.invalidateQueries({ queryKey: [ME] });
}

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: (error, { queryKey }) => queryKey[0] === ME || noticeSignOut(error) }),
  mutationCache: new MutationCache({ onError: noticeSignOut }),
  // A gateway on this machine answers even when the browser is offline.
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
});

export type Query<Data> = UseQueryResult<Reply<Data>>;

interface ReadOptions {
  refetchInterval?: number | false;
  staleTime?: number | "static";
  placeholderData?: typeof keepPreviousData;
}

/** With no path, nothing is asked. */
export function useGet<Data>(path: string | undefined, options?: ReadOptions): Query<Data> {
  const queryFn = (): Promise<Reply<Data>> => request("GET", path ?? "");
  return useQuery({ queryKey: [path], queryFn, enabled: path !== undefined, ...options });
}

/** Every page of a list, for choosing from. With no path, nothing is asked. */
export function useAll<Item>(path: string | undefined): Query<Item[]> {
  return useQuery({
    enabled: path !== undefined,
    queryKey: [path, "all"],
    staleTime: 10_000,
    async queryFn() {
      const data: Item[] = [];
      let cursor: string | null | undefined;
      do {
        const page: Reply<Item[]> = await request("GET", withQuery(path ?? "", { cursor }));
        data.push(...page.data);
        cursor = page.next_cursor;
      } while (cursor && data.length < LONGEST_CHOICE);
      return { data };
    },
  });
}

export function useAgentNames(): (id: string) => string {
  const agents = useAll<Agent>("/assistants").data?.data;
  return (id) => (agents ? (agents.find((agent) => agent.id === id)?.name ?? id) : "…");
}

/** A change. Whatever is on show is then read again. Asking for it again while it is under way does nothing. */
export function useAction<Result, Input = void>(
  run: (input: Input) => Promise<Result>,
  onDone?: (result: Result) => void,
): UseMutationResult<Result, Error, Input> {
  // `isPending` turns true only with a later render.
  const [underWay] = useState(() => new Set<Input | undefined>());
  const action = useMutation({
    mutationFn: run,
    onSuccess(result) {
      onDone?.(result);
      void queryClient.invalidateQueries();
    },
    onSettled: (_result, _error, input) => void underWay.delete(input),
  });
  const mutate: typeof action.mutate = (...given) => {
    const [input] = given;
    if (underWay.has(input as Input)) return;
    underWay.add(input as Input);
    action.mutate(...given);
  };
  return { ...action, mutate };
}
