// The little of the checklist that the first screen needs.
import { useQuery } from "@tanstack/react-query";
import { ListChecks } from "lucide-react";
import { type ReactNode, use, useEffect } from "react";
import type { Setup } from "../../src/doctor/report.ts";
import { type Query, useGet } from "../api/queries.ts";
import type { ListedSession } from "../api/types.ts";
import { navigate } from "../location.ts";
import { OwnWorkspace, useIsAtLeast } from "../people/roles.ts";
import { Loading, Notice } from "../ui/states.tsx";

const QUIET_MS = 30 * 86_400_000;

export function useSetup(refetchInterval?: number): Query<Setup> {
  return useGet<Setup>(useIsAtLeast("editor") ? "/setup" : undefined, { refetchInterval, staleTime: 2000 });
}

export const isDone = ({ steps }: Setup): boolean => steps.at(-1)?.status === "done";
export const countDone = ({ steps }: Setup): number => steps.filter(({ status }) => status === "done").length;

/** For someone who wants no phone. It holds for this workspace, in this browser. */
export function useHidden(): [boolean, (isHidden: boolean) => void] {
  const name = `callwright checklist hidden ${use(OwnWorkspace).id}`;
  const read = (): boolean => localStorage.getItem(name) === "true";
  const { data, refetch } = useQuery({ queryKey: [name], queryFn: read, initialData: read });
  const set = (isHidden: boolean): void => {
    localStorage.setItem(name, `${isHidden}`);
    void refetch();
  };
  return [data, set];
}

/** The checklist, while it is still to be shown. */
export function useOpenSetup(): Setup | undefined {
  const setup = useSetup().data?.data;
  const [isHidden] = useHidden();
  return setup && !isDone(setup) && !isHidden ? setup : undefined;
}

export function StartLink({ isCurrent }: { isCurrent: boolean }): ReactNode {
  const setup = useOpenSetup();
  if (!setup) return null;
  return (
    <a href="#/start" aria-current={isCurrent ? "page" : undefined}>
      <ListChecks />
      Get started
      <small>
        {countDone(setup)}/{setup.steps.length}
      </small>
    </a>
  );
}

/** Says so when a new agent would have no model that works. */
export function NextStep(): ReactNode {
  const [model] = useOpenSetup()?.steps ?? [];
  if (model?.status !== "to_do" && model?.status !== "failed") return null;
  const link = (
    <a className="button" href="#/start">
      Set up a model
    </a>
  );
  return (
    <Notice level="warning" actions={link}>
      {model.status === "failed" ? "The model failed its last check." : model.message}
    </Notice>
  );
}

/** The first screen: the checklist until there is an agent, then the agents until there are conversations to show. */
export function Home(): ReactNode {
  const latest = useGet<ListedSession[]>(useIsAtLeast("viewer") ? "/sessions?limit=1" : undefined);
  const { isLoading } = useSetup();
  const isNew = useOpenSetup()?.assistant_id === null;
  const isQuiet = latest.data?.data.every(({ created_at }) => Date.parse(created_at) < Date.now() - QUIET_MS);
  const place = latest.isLoading || isLoading ? undefined : isNew ? "/start" : isQuiet ? "/agents" : "/overview";
  useEffect(() => {
    if (place) navigate(place, { replace: true });
  }, [place]);
  return (
    <div className="page">
      <Loading />
    </div>
  );
}
