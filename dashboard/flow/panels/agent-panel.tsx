import type { ReactNode } from "react";
import { textIn, type Values, valuesIn } from "../../api/types.ts";
import { Field } from "../../forms/field.tsx";
import { withValue } from "../../forms/schema.ts";
import { Button } from "../../ui/button.tsx";
import { type Option, Select } from "../../ui/select.tsx";
import { handoffsTo } from "../model/connections.ts";
import { conditionOf, type NodeOf } from "../model/graph.ts";
import { type Handoff, settingsOf, withSettings, withTool } from "../model/squad.ts";
import type { Board } from "../use-board.ts";
import { Item, Section, TextProperty } from "./controls.tsx";
import { MemberName } from "./name-field.tsx";

const HISTORIES: Option[] = [
  ["all", "The whole conversation"],
  ["dialogue", "What was said, without tool calls"],
  ["none", "Nothing"],
];

/** The panel shows their findings at its top. */
const UNPLACED = "handoff";

function HandoffFields({ board, handoff }: { board: Board; handoff: Handoff }): ReactNode {
  const { agent } = board.graph;
  const { tool, destination } = handoff;
  const settings = {
    path: UNPLACED,
    value: settingsOf(handoff),
    onChange: (next: Values) => board.change(withSettings(agent, handoff, next)),
  };
  const own = {
    ...settings,
    value: tool.definition,
    onChange: (next: Values) => board.change(withTool(agent, tool, next)),
  };
  if (tool.id)
    return (
      <p className="help">
        {conditionOf(handoff)} <a href={`#/tools/${tool.id}`}>Edit {textIn(tool.definition.name)}</a>
      </p>
    );
  const history = settings.value.history ?? valuesIn(tool.definition.config).history ?? "all";
  const latest = typeof history === "number" ? history : 10;
  return (
    <>
      <TextProperty
        of={destination === undefined ? own : settings}
        name="description"
        label="When to hand off"
        rows={2}
      />
      <TextProperty of={settings} name="message" label="Said before handing off" rows={1} placeholder="Nothing" />
      <Field label="The next agent sees" path={UNPLACED}>
        {(control) => (
          <Select
            {...control}
            options={[...HISTORIES, [String(latest), `The last ${latest} messages`]]}
            value={String(history)}
            onChange={(next) => settings.onChange(withValue(settings.value, "history", Number(next) || next))}
          />
        )}
      </Field>
    </>
  );
}

/** Another agent, and this one's handoffs to it. */
export function AgentPanel({ board, node }: { board: Board; node: NodeOf<"agent"> }): ReactNode {
  const { name, seat, target, isMissing } = node;
  const handoffs = handoffsTo(board.graph, node);
  const isOffered = board.graph.edges.some(({ to, kind }) => to === node.id && kind === "handoff");
  return (
    <>
      {seat ? <MemberName leader={board.leader} seat={seat} onChange={board.changeLeader} /> : <strong>{name}</strong>}
      {seat !== undefined && (
        <Button needs="editor" className="add" onClick={() => board.open(seat)}>
          {seat === 0 ? "Open its flow" : "Edit its prompt, tools and voice"}
        </Button>
      )}
      {seat === undefined && !isMissing && <a href={`#/agents/${target.assistant_id}`}>Open this agent</a>}
      <Section
        title={`Handoff from ${textIn(board.graph.agent.name)}`}
        help={
          isOffered ? undefined : "No line leads here from this agent. Select where it is to start, and press Connect."
        }
      >
        {handoffs.map((handoff, index) =>
          handoffs.length > 1 ? (
            <Item key={index} name={textIn(handoff.tool.definition.name)}>
              <HandoffFields {...{ board, handoff }} />
            </Item>
          ) : (
            <HandoffFields key={index} {...{ board, handoff }} />
          ),
        )}
      </Section>
    </>
  );
}
