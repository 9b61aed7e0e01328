import type { ReactNode } from "react";
import { textIn } from "../../api/types.ts";
import { Field, OwnWordings } from "../../forms/field.tsx";
import { Fields, type FieldsProps } from "../../forms/schema-field.tsx";
import { Select } from "../../ui/select.tsx";
import { firstContext, firstStep } from "../model/contexts.ts";
import type { FlowNode } from "../model/graph.ts";
import { startAt } from "../model/step-edits.ts";
import type { Board } from "../use-board.ts";
import { Section, TextProperty } from "./controls.tsx";
import { ConnectButton, Lines } from "./routes.tsx";

const WORDINGS = {
  navigation_fillers: { label: "Said while moving on" },
  next_step: { label: "To another step" },
  change_context: { label: "To another context" },
};

export function StartPanel({ board, node }: { board: Board; node: FlowNode }): ReactNode {
  const { agent, contexts } = board.graph;
  const of: FieldsProps = { schema: board.schema, path: board.path, value: agent, onChange: board.change };
  const context = firstContext(contexts);
  return (
    <>
      <TextProperty of={of} name="first_message" label="First message" rows={1} />
      <TextProperty of={of} name="system_prompt" label="Prompt" rows={3} help="It holds in every step." />
      {context && context.steps.length > 0 && (
        <Field label="Starts at" path="start">
          {(control) => (
            <Select
              {...control}
              options={context.steps.map(({ name }, index) => [String(index), textIn(name)])}
              value={String(firstStep(context))}
              onChange={(index) => board.change(startAt(agent, { context, index: Number(index) }))}
            />
          )}
        </Field>
      )}
      {context ? (
        <OwnWordings value={WORDINGS}>
          <Fields {...of} only={["navigation_fillers"]} />
        </OwnWordings>
      ) : (
        <Section title="Goes on to">
          <Lines {...{ board, node }} kind="handoff" />
          <ConnectButton {...{ board, node }} />
        </Section>
      )}
    </>
  );
}
