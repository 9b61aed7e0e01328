import { Bot, Plus } from "lucide-react";
import { type ReactNode, use, useState } from "react";
import { useAll } from "../api/queries.ts";
import { type Named, type Tool, textIn } from "../api/types.ts";
import { FormContext, hasError } from "../forms/field.tsx";
import type { FieldsProps } from "../forms/schema-field.tsx";
import { useParameters } from "../location.ts";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { FlowBoard } from "./flow-board.tsx";
import { MemberEditor } from "./member-editor.tsx";
import { isSame, unusedName } from "./model/contexts.ts";
import { addMember, agentsOf } from "./model/squad.ts";
import { useTestPosition } from "./test-position.ts";

const seatAt = (path: string): number => Number(/^squad\[(\d+)\]/.exec(path)?.[1] ?? -1) + 1;

/** The flow of an agent, and of each member of its squad. */
export function FlowEditor({ id, schema, value, onChange }: FieldsProps & { id: string }): ReactNode {
  const stored = {
    id,
    tools: useAll<Tool>("/tools").data?.data ?? [],
    agents: useAll<Named>("/assistants").data?.data,
  };
  const { findings } = use(FormContext);
  const position = useTestPosition();
  const agents = agentsOf(value);
  const [{ at }, setParameters] = useParameters();
  const [chosen, setChosen] = useState({ at, seat: seatAt(at ?? "") });
  if (at !== chosen.at) setChosen({ at, seat: at ? seatAt(at) : chosen.seat });
  const seat = chosen.seat < agents.length ? chosen.seat : 0;
  const open = (wanted: number): void => {
    setChosen({ at, seat: wanted });
    if (at) setParameters({ at: undefined });
  };
  const add = (): void => {
    const taken = agents.map(({ name }) => name);
    onChange(addMember(value, unusedName("New member", taken)));
    open(agents.length);
  };
  const board = { schema, value, onChange, seat, stored, open };
  return (
    <>
      <fieldset className="squad row" aria-label="Squad">
        {agents.map(({ name }, index) => {
          const own = findings.filter(({ level, path }) => index > 0 && level !== "info" && seatAt(path) === index);
          const isLive = position && agents.length > 1 && (position.agent ? isSame(position.agent, name) : index === 0);
          return (
            <Button key={index} icon={Bot} aria-current={index === seat} onClick={() => open(index)}>
              <span>{textIn(name) || "Unnamed"}</span>
              {own.length > 0 && <Badge tone={hasError(own) ? "bad" : "warn"}>{own.length} to fix</Badge>}
              {isLive && <Badge tone="live">Now</Badge>}
            </Button>
          );
        })}
        <Button needs="editor" tone="quiet" icon={Plus} onClick={add}>
          Add a squad member
        </Button>
      </fieldset>
      {seat === 0 ? <FlowBoard {...board} /> : <MemberEditor key={seat} {...board} />}
    </>
  );
}
