// The unsaved edits of one draft, kept under its route.
import { hasStatus, type Reply, request } from "../api/client.ts";
import { queryClient } from "../api/queries.ts";
import { type Draft, type Values, valuesIn } from "../api/types.ts";
import { changesBetween } from "../forms/changes.ts";
import type { Editing } from "../forms/inputs.tsx";
import { keep, readKept, useKept } from "../forms/kept.ts";
import { refuseUnparsed } from "../forms/unparsed.ts";
import { merge } from "./merge.ts";

interface Edits {
  value: Values;
  /** The draft as it was when the editing began. */
  base: Values;
  revision: number;
}

/** Someone else has saved another value for these fields. */
export class Conflict extends Error {
  readonly paths: string[];

  constructor(paths: string[]) {
    super("Someone else has changed the same fields.");
    this.paths = paths;
  }
}

/** Which value a field gets if someone else has changed it too. */
export type Winner = "mine" | "theirs";

function writtenPart(draft: Draft): Values {
  const { id, revision, status, origin, has_unpublished_changes, created_at, updated_at, ...rest } = draft;
  const { published_version, published_version_id, ...written } = rest;
  return written;
}

export function useEdits(path: string, saved: Draft): Editing<Values> {
  const [edits, setEdits] = useKept<Edits>(path);
  // A save drops the edits at once, and `saved` follows a moment later. The draft before it must not show in between.
  const latest = queryClient.getQueryData<Reply<Draft>>([path])?.data ?? saved;
  const written = writtenPart(latest);
  const { value, base, revision } = edits ?? { value: written, base: written, revision: latest.revision };
  return {
    value,
    // During a save, going back to `base` is an edit too.
    onChange: (next) =>
      setEdits(
        Object.keys(changesBetween(base, next)).length > 0 || saving.has(path)
          ? { value: next, base, revision }
          : undefined,
      ),
  };
}

const saving = new Set<string>();

function send(path: string, { base, value, revision }: Edits): Promise<Reply<Draft>> {
  const headers = { prefer: "handling=strict" };
  return request<Draft>("PATCH", path, { ...changesBetween(base, value), revision }, { headers });
}

async function rebased(path: string, { base, value }: Edits, winner: Winner | undefined): Promise<Edits> {
  const { data: latest } = await request<Draft>("GET", path);
  const theirs = writtenPart(latest);
  const merged = winner === "theirs" ? merge(base, theirs, value) : merge(base, value, theirs);
  if (!winner && merged.conflicts.length > 0) throw new Conflict(merged.conflicts);
  return { value: valuesIn(merged.value), base: theirs, revision: latest.revision };
}

/** Resolves to whether it found, and kept, changes that were made elsewhere. */
export async function saveEdits(path: string, winner?: Winner): Promise<boolean> {
  const edits = readKept<Edits>(path);
  if (!edits) return false;
  refuseUnparsed(edits.value);
  let isMerged = false;
  saving.add(path);
  const reply = await send(path, edits)
    .catch(async (error: unknown) => {
      if (!hasStatus(error, 409)) throw error;
      isMerged = true;
      return send(path, await rebased(path, edits, winner));
    })
    .finally(() => saving.delete(path));
  await queryClient.cancelQueries({ queryKey: [path] });
  queryClient.setQueryData([path], reply);
  // What was typed while the request was out is still unsaved. After a merge, it lacks the other changes too.
  const value = readKept<Edits>(path)?.value ?? edits.value;
  const revision = isMerged ? edits.revision : reply.data.revision;
  keep(path, value === edits.value ? undefined : { value, base: edits.value, revision });
  return isMerged;
}
