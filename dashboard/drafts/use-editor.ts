import { useMutation } from "@tanstack/react-query";
import { ApiError, type Reply } from "../api/client.ts";
import { queryClient } from "../api/queries.ts";
import { type Draft, type DraftKind, listIn, type Values, valuesIn } from "../api/types.ts";
import { useFocusOnFault } from "../forms/field.tsx";
import { keep, readKept, useIsAnyKept } from "../forms/kept.ts";
import { childPath, type Schema } from "../forms/schema.ts";
import type { FieldsProps } from "../forms/schema-field.tsx";
import { useIsAtLeast } from "../people/roles.ts";
import { toast } from "../ui/toast.tsx";
import { Conflict, saveEdits, useEdits, type Winner } from "./edits.ts";

/** Edits a draft and, as parts of an agent, the stored tools that it attaches. */
export interface Editor {
  /** The draft's route. */
  path: string;
  fields: FieldsProps;
  isDirty: boolean;
  isBusy: boolean;
  error: Error | null;
  save(winner?: Winner): void;
  /** Saves any edits, and gives the draft's revision. A refusal is shown as that of Save is. */
  settle(): Promise<number>;
  discard(): void;
}

/** The route of each attached tool, and where it stands in the agent. */
function attachedTools({ tools, squad }: Values, path: string = ""): [route: string, path: string][] {
  const own = listIn(tools).flatMap((entry, at): [string, string][] => {
    const { tool_id } = valuesIn(entry);
    return tool_id ? [[`/tools/${tool_id}`, `${childPath(path, "tools")}[${at}]`]] : [];
  });
  return [...own, ...listIn(squad).flatMap((member, at) => attachedTools(valuesIn(member), `squad[${at}]`))];
}

/** A tool's fault, as one of the agent's. */
function placedAt(place: string, error: unknown): unknown {
  const under = (path: string): string => [place, path].filter(Boolean).join(".");
  if (error instanceof Conflict) return new Conflict(error.paths.map(under));
  if (!(error instanceof ApiError)) return error;
  const findings = error.findings.map((finding) => ({ ...finding, path: under(finding.path) }));
  return new ApiError(error.status, error.message, findings);
}

export function useEditor(kind: DraftKind, saved: Draft, schema: Schema): Editor {
  const path = `/${kind}/${saved.id}`;
  const { value, onChange } = useEdits(path, saved);
  const parts: [route: string, path: string][] = [...attachedTools(value), [path, ""]];
  const routes = parts.map(([route]) => route);
  const isDirty = useIsAnyKept(routes);
  const canEdit = useIsAtLeast("editor");

  const action = useMutation({
    // One at a time, so each starts from the revision that the last one left.
    scope: { id: path },
    async mutationFn(winner: Winner | undefined) {
      let isMerged = false;
      for (const [route, place] of parts)
        isMerged =
          (await saveEdits(route, winner).catch((error) => Promise.reject(placedAt(place, error)))) || isMerged;
      return isMerged;
    },
    onSuccess: (isMerged) => toast(isMerged ? "Saved the draft, with the changes made elsewhere" : "Saved the draft"),
    onSettled: () => void queryClient.invalidateQueries(),
  });
  useFocusOnFault(action.error);
  return {
    path,
    fields: { schema, path: "", value, onChange: canEdit ? onChange : () => toast("Your role cannot edit", "bad") },
    isDirty,
    isBusy: action.isPending,
    error: isDirty ? action.error : null,
    save: (winner) => action.isPending || action.mutate(winner),
    async settle() {
      while (routes.some((route) => readKept(route)))
        await action.mutateAsync(undefined).catch(() => {
          throw new Error("Your edits could not be saved. Mend or discard them, and try again.");
        });
      return queryClient.getQueryData<Reply<Draft>>([path])?.data.revision ?? saved.revision;
    },
    discard() {
      for (const route of routes) keep(route, undefined);
      action.reset();
    },
  };
}
