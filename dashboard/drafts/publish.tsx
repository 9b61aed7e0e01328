import { type ReactNode, useState } from "react";
import type { Publication, Sharer } from "../../src/agents/drafts/publication.ts";
import { hasStatus, request } from "../api/client.ts";
import { type Query, useAction, useGet } from "../api/queries.ts";
import type { Draft, DraftKind, Finding } from "../api/types.ts";
import { tasksOf } from "../findings/tasks.ts";
import { TaskList } from "../findings/to-do.tsx";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { counted } from "../ui/format.ts";
import { Failure, Loaded, Loading, Notice } from "../ui/states.tsx";
import { toast } from "../ui/toast.tsx";
import { Differences } from "./differences.tsx";
import type { Editor } from "./use-editor.ts";

export const usePublication = (path: string): Query<Publication> => useGet(`${path}/publication`);

interface PublishProps {
  kind: DraftKind;
  saved: Draft;
  editor: Editor;
}

function Sharers({
  kind,
  sharers,
  chosen,
  onChange,
}: {
  kind: DraftKind;
  sharers: Sharer[];
  chosen: string[];
  onChange(ids: string[]): void;
}): ReactNode {
  return (
    <fieldset className="field sharers">
      <legend>{kind === "tools" ? "Agents that use it" : "Other agents that share these tools"}</legend>
      <p className="help">
        A ticked agent's callers get the change now, and none of its own unpublished edits. The others get it when they
        are next published.
      </p>
      {sharers.map(({ id, name, tools, has_experiment }) => (
        <label key={id}>
          <input
            type="checkbox"
            checked={chosen.includes(id)}
            onChange={({ target }) => onChange(target.checked ? [...chosen, id] : chosen.filter((each) => each !== id))}
          />
          <span>
            {name}{" "}
            <span className="faint">
              {kind === "assistants" && `uses ${tools.join(", ")}. `}
              {has_experiment && "Ticking it ends its experiment."}
            </span>
          </span>
        </label>
      ))}
    </fieldset>
  );
}

function Review({
  kind,
  saved,
  editor,
  publication: { changes, digest, shared_with, has_experiment },
  findings,
  close,
}: PublishProps & { publication: Publication; findings: Finding[]; close(): void }): ReactNode {
  const usual = shared_with.filter((sharer) => kind === "tools" && !sharer.has_experiment).map(({ id }) => id);
  const [chosen = usual, setChosen] = useState<string[]>();
  const body = { with_tool_drafts: true, digest, update_assistants: chosen };
  const publish = useAction(
    () => request<{ version: number }>("POST", `${editor.path}/publish`, body),
    ({ data }) => {
      toast(
        `Version ${data.version} is published${chosen.length > 0 ? `, and ${counted(chosen.length, "agent")} updated` : ""}`,
      );
      close();
    },
  );
  const publication = usePublication(editor.path);
  const faults = tasksOf(findings, [], saved).filter(({ group }) => group === "errors");
  const isBlocked = faults.some(({ level }) => level === "error");
  const isOutdated = hasStatus(publish.error, 409) && publish.error?.message.includes("since it was read");
  return (
    <>
      {faults.length > 0 && (
        <section className="faults">
          <h3>{isBlocked ? "Fix these first" : "These will fail for callers"}</h3>
          <TaskList {...{ kind, saved }} tasks={faults} onLeave={close} />
        </section>
      )}
      {saved.published_version === null ? (
        <p>
          {kind === "tools"
            ? "This is its first version. Callers get it from each agent that has it and is published."
            : "This is its first version. Its page, its numbers and the API start to work, with its tools as they are now."}
        </p>
      ) : (
        <p>
          {changes.length > 0 ? `${counted(changes.length, "change")} since` : "It runs just as"} version{" "}
          {saved.published_version}. Conversations under way keep the version that they began with.
        </p>
      )}
      <Differences {...{ kind, changes }} />
      {shared_with.length > 0 && <Sharers {...{ kind, chosen }} sharers={shared_with} onChange={setChosen} />}
      {has_experiment && <Notice level="warning">This ends the running experiment.</Notice>}
      {isOutdated ? (
        <Notice level="error">
          Someone has just changed it, so nothing was published. Look through the changes again.
        </Notice>
      ) : (
        <Failure error={publish.error} />
      )}
      <div className="dialog-foot">
        <Button onClick={close}>Cancel</Button>
        <Button
          tone="primary"
          busy={publish.isPending || isBlocked}
          onClick={() => publish.mutate(undefined, { onError: () => void publication.refetch() })}
        >
          {faults.length > 0 && !isBlocked ? "Publish anyway" : "Publish"}
        </Button>
      </div>
    </>
  );
}

function Reviewing(props: PublishProps & { close(): void }): ReactNode {
  const query = usePublication(props.editor.path);
  if (!query.isFetchedAfterMount) return <Loading />;
  return (
    <Loaded query={query}>
      {(publication) => <Review {...props} publication={publication} findings={query.data?.findings ?? []} />}
    </Loaded>
  );
}

/** Saves, and then shows all that callers would get. */
export function PublishButton({ isAhead, ...props }: PublishProps & { isAhead: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const { editor, saved } = props;
  const close = (): void => setOpen(false);
  // The editor shows why a save was refused.
  const open = (): Promise<void> => editor.settle().then(() => setOpen(true), close);
  return (
    <>
      <Button tone="primary" needs="editor" busy={editor.isBusy || !isAhead} onClick={open}>
        Publish
      </Button>
      {isOpen && (
        <Dialog title={`Publish ${saved.name}`} wide onClose={close}>
          <Reviewing {...props} close={close} />
        </Dialog>
      )}
    </>
  );
}
