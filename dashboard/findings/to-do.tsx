import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { request } from "../api/client.ts";
import type { Draft, DraftKind } from "../api/types.ts";
import { usePath } from "../location.ts";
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
  const row = ({ path, fixAt = path, message, screen, note, group, level }: Task, index: number): ReactNode => {
    const place = placeOf(path) || note?.source;
    const tone = group === "errors" ? "error" : level;
    const show = (): void => {
      onLeave?.();
      focusField(fixAt);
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
              href={addressOf(kind, saved.id, fixAt)}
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

const TONES: Record<string, "bad" | "warn"> = { errors: "bad", to_supply: "warn", warnings: "warn" };

/** It is open where the draft is first opened, if something is needed. On other tabs the fields come first. */
export function ToDo({ tasks, ...draft }: TasksProps): ReactNode {
  const [, , tab] = usePath();
  const inGroup = (wanted: string): Task[] => tasks.filter(({ group }) => group === wanted);
  const groups = Object.entries(GROUPS).filter(([group]) => inGroup(group).length > 0);
  if (groups.length === 0) return null;
  const summary = (
    <>
      <strong>To do</strong>
      <span className="row">
        {groups.map(
          ([group, title]) =>
            group !== "carried_over" && (
              <Badge key={group} tone={TONES[group]}>
                {title}: {inGroup(group).length}
              </Badge>
            ),
        )}
      </span>
    </>
  );
  const isNeeded = !tab && inGroup("errors").length + inGroup("to_supply").length > 0;
  return (
    <Disclosure key={tab} className="group to-do panel" summary={summary} needsAttention={isNeeded}>
      {groups.map(([group, title]) => (
        <section key={group} className={group === "errors" ? "faults" : undefined} aria-label={title}>
          <h2>{title}</h2>
          <TaskList {...draft} tasks={inGroup(group)} />
        </section>
      ))}
    </Disclosure>
  );
}
