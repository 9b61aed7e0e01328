import type { ReactNode } from "react";
import type { ImportNote } from "../../src/store/import-notes.ts";
import { findingsOf } from "../api/client.ts";
import { useGet } from "../api/queries.ts";
import type { Draft, DraftKind, Finding, Named } from "../api/types.ts";
import { usePlaces } from "../findings/places.ts";
import { tasksOf } from "../findings/tasks.ts";
import { TaskList, ToDo } from "../findings/to-do.tsx";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/states.tsx";
import { Conflict } from "./edits.ts";
import type { Editor } from "./use-editor.ts";

interface AlertsProps {
  kind: DraftKind;
  saved: Draft;
  editor: Editor;
  findings: Finding[];
  /** Of a tool: the published agents that run it otherwise than its draft says. */
  behind: Named[];
}

function Refusal({ kind, saved, editor, error }: AlertsProps & { error: Error }): ReactNode {
  const placeOf = usePlaces(kind, editor.fields.value);
  if (error instanceof Conflict) {
    const actions = (
      <>
        <Button onClick={() => editor.save("theirs")}>Keep theirs</Button>
        <Button onClick={() => editor.save("mine")}>Save mine over it</Button>
      </>
    );
    return (
      <Notice level="error" actions={actions}>
        Someone else has also changed <strong>{[...new Set(error.paths.map(placeOf))].join("; ")}</strong>. Choose whose
        value to keep there. All other edits, yours and theirs, are kept.
      </Notice>
    );
  }
  const tasks = tasksOf(findingsOf(error), [], saved).filter(({ level }) => level === "error");
  if (tasks.length === 0) return <Notice level="error">{error.message}</Notice>;
  return (
    <section className="faults" role="alert">
      <h2>Not saved</h2>
      <TaskList {...{ kind, tasks }} saved={{ ...saved, ...editor.fields.value }} />
    </section>
  );
}

/** What stands above every tab of a draft. */
export function Alerts(props: AlertsProps): ReactNode {
  const { kind, saved, editor, findings, behind } = props;
  const notes = useGet<ImportNote[]>(kind === "assistants" ? `${editor.path}/import-notes` : undefined).data?.data;
  if (editor.error) return <Refusal {...props} error={editor.error} />;
  return (
    <>
      {saved.origin && editor.isDirty && (
        <Notice>
          {saved.origin.startsWith("push:") ? "This is pushed from a folder" : `This comes from ${saved.origin}`}.
          Loading that again replaces what you save here.
        </Notice>
      )}
      {behind.length > 0 && (
        <Notice level="warning">
          Until you publish, callers of {behind.map(({ name }) => name).join(", ")} get this tool as it was.
        </Notice>
      )}
      <ToDo {...{ kind, saved }} tasks={tasksOf(findings, notes ?? [], saved)} />
    </>
  );
}
