import { Flag } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Values } from "../../api/types.ts";
import { Field, OwnWordings, useFindings, useNeedsAttention } from "../../forms/field.tsx";
import { memberOf, TextInput } from "../../forms/inputs.tsx";
import { childPath, isUnder, withValue } from "../../forms/schema.ts";
import { Fields, type FieldsProps } from "../../forms/schema-field.tsx";
import { Button } from "../../ui/button.tsx";
import { Disclosure } from "../../ui/page.tsx";
import { firstStep, isSame, NEXT, stepAt } from "../model/contexts.ts";
import { writeCriteria } from "../model/criteria.ts";
import { criteriaOf, type NodeOf, onlyAsks, stepId } from "../model/graph.ts";
import { renameStep, startAt, withStep } from "../model/step-edits.ts";
import type { Board } from "../use-board.ts";
import { Branches } from "./branches.tsx";
import { HistoryProperty, SwitchProperty, TextProperty } from "./controls.tsx";
import { NameField } from "./name-field.tsx";
import { Questions } from "./questions.tsx";
import { Routes } from "./routes.tsx";
import { StepTools } from "./step-tools.tsx";

export const RESET_WORDINGS = {
  reset: { label: "Start afresh", help: "Clears what the model has seen, and gives it new instructions." },
  system_prompt: { label: "New instructions", rows: 2, help: undefined, placeholder: undefined },
  user_prompt: { label: "Begin as if the caller had said", rows: 1 },
  consolidate: { label: "Carry a summary over" },
  full_reset: { label: "Replace the agent's prompt" },
};

export function StepPanel({ board, node }: { board: Board; node: NodeOf<"step"> }): ReactNode {
  const { agent, tools, offered, contexts } = board.graph;
  const { context, index } = node;
  const path = childPath(board.path, node.paths[0] ?? "");
  const value = stepAt(node);
  const onChange = (next: Values): void => board.change(withStep(agent, node, next));
  const step: FieldsProps = { schema: board.schema.properties?.steps?.items ?? {}, path, value, onChange };
  const criteria = criteriaOf(node);
  const makeFirst = (): void => {
    board.change(startAt(agent, node));
    if (!context.path) board.select(stepId(contexts.indexOf(context), 0));
  };

  // Fields that never apply are left out, unless there is something to mend in them.
  const talks = useFindings(path).some((finding) => !isUnder(finding.path, `${path}.gather`)) || !onlyAsks(node);
  const questions = <Questions {...{ step, tools }} place={node} />;
  const branches = <Branches graph={board.graph} place={node} step={step} />;
  const talk = (
    <>
      <TextProperty
        of={step}
        name="prompt"
        label="Instructions"
        rows={3}
        placeholder="What the agent is to do in this step"
      />
      <StepTools
        path={`${path}.tools`}
        tools={tools}
        offered={offered.get(node.id) ?? []}
        {...memberOf(step, "tools")}
      />
      <Routes {...{ board, node, path }} />
      <Field label="Done when" path={`${path}.criteria`}>
        {(control) => (
          <TextInput
            {...control}
            rows={1}
            placeholder="Such as: the caller has heard the fare"
            value={criteria.general}
            onChange={(text) =>
              onChange(withValue(value, "criteria", writeCriteria({ ...criteria, general: String(text ?? "") })))
            }
          />
        )}
      </Field>
    </>
  );
  // What the step is mostly about comes first. The order is set as it is opened, so no field moves while it is typed in.
  const [first] = useState(value.gather ? "questions" : value.branch_on === "entry" ? "branches" : "talk");
  return (
    <>
      <NameField
        path={`${path}.name`}
        name={node.name}
        taken={context.steps.toSpliced(index, 1).map(({ name }) => name)}
        check={(name) => (isSame(name, NEXT) ? "This word is reserved. Choose another name." : undefined)}
        onRename={(name) => board.change(renameStep(agent, node, name))}
      />
      {first === "questions" && questions}
      {first === "branches" && branches}
      {talks && talk}
      {talks && first !== "branches" && branches}
      {first !== "questions" && questions}
      <SwitchProperty
        of={step}
        name="end"
        label="End of the flow"
        help="Once the agent has answered here, it goes on by its own prompt. It does not hang up."
      />
      <Disclosure
        summary={<strong>More settings</strong>}
        needsAttention={useNeedsAttention((at) => isUnder(at, `${path}.reset`))}
      >
        <SwitchProperty of={step} name="advance_after_speaking" label="Go on without waiting for the caller" />
        <HistoryProperty of={step} none={context.settings.history ? "As its context says" : "As usual"} />
        <OwnWordings value={RESET_WORDINGS}>
          <Fields {...step} only={["reset"]} />
        </OwnWordings>
      </Disclosure>
      {index !== firstStep(context) && (
        <Button needs="editor" className="add" icon={Flag} onClick={makeFirst}>
          Start here
        </Button>
      )}
    </>
  );
}
