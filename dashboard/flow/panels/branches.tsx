import { Plus, X } from "lucide-react";
import { type ReactNode, useId } from "react";
import { listIn, textIn, type Values, valuesIn } from "../../api/types.ts";
import { type Editing, memberOf, type Notation, TextInput } from "../../forms/inputs.tsx";
import { childPath, withValue } from "../../forms/schema.ts";
import type { FieldsProps } from "../../forms/schema-field.tsx";
import { Button } from "../../ui/button.tsx";
import { type Option, Select } from "../../ui/select.tsx";
import { COMPARATORS, takesValue, variableIn } from "../model/comparisons.ts";
import { findStep, namesIn, type Place } from "../model/contexts.ts";
import type { Graph, NodeOf } from "../model/graph.ts";
import { ChoiceProperty, Item, Section } from "./controls.tsx";

const MOMENTS: Option[] = [
  ["entry", "As the step begins"],
  ["answer", "Once the model has answered"],
];
const OUTCOMES: Option[] = [
  ["succeeded", "If the tool succeeded"],
  ["failed", "If the tool failed"],
];
const BUILT_IN = ["local.is_open", "caller.number", "caller.identifier", "caller.channel"];

/** A variable is written bare, and so fixed text takes quotes. */
const VARIABLE: Notation<string> = {
  write: (value) => variableIn(value) ?? (/^[\w.[\]-]+$/.test(textIn(value)) ? `"${value}"` : String(value ?? "")),
  read: (text) =>
    variableIn(`{{${text.trim()}}}`) ? `{{${text.trim()}}}` : text.replace(/^"(.*)"$/, "$1") || undefined,
};

function variablesOf({ agent, contexts, tools }: Graph): string[] {
  const gathered = contexts
    .flatMap(({ steps }) => steps.map(({ gather }) => valuesIn(gather)))
    .flatMap(({ output_key, questions }) =>
      listIn(questions).map((question) => childPath(textIn(output_key), textIn(valuesIn(question).key))),
    );
  const given = [agent.variables, ...tools.map(({ definition }) => definition.save)].flatMap((values) =>
    Object.keys(valuesIn(values)),
  );
  return [...new Set([...gathered, ...given, ...namesIn(agent.required_variables), ...BUILT_IN])];
}

/** The context's steps, and what a stored name such as "next" comes to among them. */
export function stepOptions(place: Place, name: unknown): { options: Option[]; value: string } {
  const names = place.context.steps.map((step) => textIn(step.name));
  return { options: names.map((each) => [each, each]), value: names[findStep(place, name)] ?? textIn(name) };
}

function Comparison({ list, onRemove, ...editing }: Editing<Values> & { list: string; onRemove(): void }): ReactNode {
  const { value, onChange } = editing;
  return (
    <div className="flow-comparison">
      <TextInput
        aria-label="Variable"
        placeholder="Variable"
        list={list}
        notation={VARIABLE}
        {...memberOf(editing, "left")}
      />
      <Button needs="editor" tone="quiet" icon={X} label="Remove the condition" onClick={onRemove} />
      <div>
        <Select
          aria-label="Test"
          options={COMPARATORS}
          value={textIn(value.is)}
          onChange={(is) => onChange({ ...value, is })}
        />
        {takesValue(value.is) && <TextInput aria-label="Value" placeholder="Value" {...memberOf(editing, "right")} />}
      </div>
    </div>
  );
}

interface BranchProps extends Editing<Values> {
  place: Place;
  /** The id of the list of variables. */
  list: string;
  hasOutcome: boolean;
}

function Branch({ place, list, hasOutcome, value, onChange }: BranchProps): ReactNode {
  const when = listIn(value.when).map(valuesIn);
  const set = (name: string, next: unknown): void => onChange(withValue(value, name, next));
  return (
    <>
      {(hasOutcome || value.outcome !== undefined) && (
        <Select
          aria-label="The tool's outcome"
          none="However the tool ended"
          options={OUTCOMES}
          value={textIn(value.outcome)}
          onChange={(outcome) => set("outcome", outcome)}
        />
      )}
      {when.map((comparison, index) => (
        <Comparison
          key={index}
          list={list}
          value={comparison}
          onChange={(next) => set("when", when.with(index, next))}
          onRemove={() => set("when", when.length > 1 ? when.toSpliced(index, 1) : undefined)}
        />
      ))}
      <Button
        needs="editor"
        className="add"
        tone="quiet"
        icon={Plus}
        onClick={() => set("when", [...when, { is: "==" }])}
      >
        {when.length > 0 ? "And a condition" : "Add a condition"}
      </Button>
      <div className="flow-then">
        <span>{when.length > 0 || value.outcome ? "Then go to" : "In any case go to"}</span>
        <Select aria-label="Go to step" {...stepOptions(place, value.step)} onChange={(step) => set("step", step)} />
      </div>
    </>
  );
}

export function Branches({
  graph,
  place,
  step,
}: {
  graph: Graph;
  place: NodeOf<"step">;
  step: FieldsProps;
}): ReactNode {
  const list = useId();
  const branches = listIn(step.value.branches).map(valuesIn);
  const change = (next: Values[]): void =>
    step.onChange(withValue(step.value, "branches", next.length > 0 ? next : undefined));
  const { steps } = place.context;
  const other = steps[place.index + 1] ?? steps.findLast((_, index) => index !== place.index);
  const add = (): void => {
    // Branches are usually tried once a tool has run, which in a step with no tools is never.
    const hasNoMoment = branches.length === 0 && !step.value.branch_on && !graph.offered.get(place.id)?.length;
    const next = { ...step.value, branches: [...branches, { step: other?.name }] };
    step.onChange(hasNoMoment ? { ...next, branch_on: "answer" } : next);
  };
  const moment = step.value.branch_on === "tool" ? withValue(step.value, "branch_on", undefined) : step.value;
  return (
    <Section
      title="Branches"
      help="Rules that move the conversation on, whatever the model wants. The first that holds is taken."
      path={childPath(step.path, "branches")}
    >
      {branches.length > 0 && (
        <ChoiceProperty
          of={{ ...step, value: moment }}
          name="branch_on"
          label="Tried"
          none="Once a tool has run"
          options={MOMENTS}
        />
      )}
      {branches.map((branch, index) => (
        <Item
          key={index}
          name={`Branch ${index + 1}`}
          onRemove={() => change(branches.toSpliced(index, 1))}
          earlier={
            index > 0
              ? ["Try earlier", () => change(branches.toSpliced(index, 1).toSpliced(index - 1, 0, branch))]
              : undefined
          }
        >
          <Branch
            {...{ place, list }}
            hasOutcome={moment.branch_on === undefined}
            value={branch}
            onChange={(next) => change(branches.with(index, next))}
          />
        </Item>
      ))}
      <datalist id={list}>
        {variablesOf(graph).map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      {other ? (
        <Button needs="editor" className="add" icon={Plus} onClick={add}>
          Add a branch
        </Button>
      ) : (
        <p className="help">Add another step to branch to.</p>
      )}
    </Section>
  );
}
