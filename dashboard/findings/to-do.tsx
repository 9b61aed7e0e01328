import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { request } from "../api/client.ts";
import type { Draft, DraftKind } from "../api/types.ts";
import { useIsAtLeast } from "../people/roles.ts";
import { Badge } from "../ui/badge.tsx";
import { ActionButton } from "../ui/button.tsx";
import { Disclosure } from "../ui/page.tsx";
import { LevelIcon } from "../ui/states.tsx";
import { addressOf, focusField, usePlaces } from "./places.ts";
import { GROUPS, type Task } from "./tasks.ts";

interface TasksProps {
  kind: DraftKind;
  saved: Draft;
  tasks: Task[];
  /** Told when a link is followed. */
  onLeave?(): void;
}

export function TaskList({ kind, saved, tasks, onLeave }: TasksProps): ReactNode {
  const placeOf = usePlaces(kind, saved);
  const canEdit = useIsAtLeast("editor");
  const row = ({ path, message, screen, note, group, level }: Task, index: number): ReactNode => {
    const place = note?.source ?? placeOf(path);
    const tone = group === "errors" ? "error" : level;
    const show = (): void => {
      onLeave?.();
      focusField(path);
    };
    return (
      <li key={note?.id ?? `${path} ${index}`} className={tone}>
        <LevelIcon of={tone} />
        <span>
          {place && <strong>{place}</strong>}
          {message}
        </span>
        <span className="row">
          {screen && canEdit && (
            <a className="button" href={screen[0]} onClick={onLeave}>
              Open {screen[1]}
            </a>
          )}
          {path && (
            <a
              className="button"
              href={addressOf(kind, saved.id, path)}
              onClick={show}
              aria-label={`${canEdit ? "Fix" : "Show"} ${place}`}
            >
              {canEdit ? "Fix" : "Show"}
            </a>
          )}
          {note && (
            <ActionButton
              tone="quiet"
              icon={Check}
              label={`Tick off ${place}`}
              run={() => request("DELETE", `/assistants/${saved.id}/import-notes/${note.id}`)}
            />
          )}
        </span>
      </li>
    );
  };
  return <ul className="findings tasks">{tasks.map(row)}</ul>;
}

/** Errors are always on show. The rest is folded, and open at first if the import asks for something. */
export function ToDo({ tasks, ...draft }: TasksProps): ReactNode {
  const inGroup = (wanted: string): Task[] => tasks.filter(({ group }) => group === wanted);
  const errors = inGroup("errors");
  const others = Object.entries(GROUPS).filter(([group]) => group !== "errors" && inGroup(group).length > 0);
  const summary = (
    <>
      <strong>To do</strong>
      <span className="row">
        {others.map(([group, title]) => (
          <Badge key={group} tone={["to_supply", "warnings"].includes(group) ? "warn" : undefined}>
            {title}: {inGroup(group).length}
          </Badge>
        ))}
      </span>
    </>
  );
  return (
    <>
      {errors.length > 0 && (
        <section className="faults panel" aria-label={GROUPS.errors}>
          <h2>{GROUPS.errors}</h2>
          <TaskList {...draft} tasks={errors} />
        </section>
      )}
      {others.length > 0 && (
        <Disclosure className="group to-do panel" summary={summary} needsAttention={inGroup("to_supply").length > 0}>
          {others.map(([group, title]) => (
            <section key={group} aria-label={title}>
              <h3>{title}</h3>
              <TaskList {...draft} tasks={inGroup(group)} />
            </section>
          ))}
        </Disclosure>
      )}
    </>
  );
}
