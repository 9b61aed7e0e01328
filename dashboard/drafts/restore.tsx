import { type ReactNode, useState } from "react";
import type { Change } from "../../src/agents/drafts/changes.ts";
import { hasStatus, request } from "../api/client.ts";
import { useAction, useGet } from "../api/queries.ts";
import type { Draft, DraftKind } from "../api/types.ts";
import { Button } from "../ui/button.tsx";
import { Failure, Loaded, Notice } from "../ui/states.tsx";
import { toast } from "../ui/toast.tsx";
import { Differences } from "./differences.tsx";
import type { Editor } from "./use-editor.ts";

interface RestoreProps {
  kind: DraftKind;
  saved: Draft;
  editor: Editor;
  version: number;
  close(): void;
}

export function Restore({ kind, saved, editor, version, close }: RestoreProps): ReactNode {
  const path = `${editor.path}/versions/${version}`;
  const [seenRevision] = useState(saved.revision);
  const draft = useGet<Draft>(editor.path);
  const diff = useGet<Change[]>(`${path}/diff?with_names=true&with_tool_drafts=true`);
  const restore = useAction(
    async () => {
      const { findings = [] } = await request("POST", `${path}/restore`, { revision: saved.revision });
      editor.discard();
      return findings.filter(({ message }) => message.includes("it is pinned")).length;
    },
    (pinned) => {
      toast(`Version ${version} is the draft${pinned > 0 ? ". Tools that have changed since are pinned" : ""}`);
      close();
    },
  );
  const isOutdated = hasStatus(restore.error, 409);
  const readAgain = (): void => void Promise.all([draft.refetch(), diff.refetch()]);
  return (
    <>
      <p>
        It replaces the draft{editor.isDirty && ", and your unsaved edits"}. Nothing changes for callers until you
        publish.
      </p>
      {(isOutdated || saved.revision !== seenRevision) && (
        <Notice level="warning">The draft has been changed elsewhere. Restoring erases those changes too.</Notice>
      )}
      {saved.has_unpublished_changes && <Notice level="warning">The draft has changes that no version keeps.</Notice>}
      <Loaded query={diff}>
        {(changes) => (
          <Differences
            kind={kind}
            changes={changes.map((change) => ({ ...change, from: change.to, to: change.from }))}
          />
        )}
      </Loaded>
      {!isOutdated && <Failure error={restore.error} />}
      <div className="dialog-foot">
        <Button onClick={close}>Cancel</Button>
        <Button
          tone="danger"
          busy={restore.isPending || draft.isFetching || diff.isFetching}
          onClick={() => restore.mutate(undefined, { onError: readAgain })}
        >
          Restore
        </Button>
      </div>
    </>
  );
}
