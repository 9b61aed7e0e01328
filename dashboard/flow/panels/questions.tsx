import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { listIn, type Values, valuesIn } from "../../api/types.ts";
import { Field, useNeedsAttention } from "../../forms/field.tsx";
import type { Editing } from "../../forms/inputs.tsx";
import { childPath, isUnder, withValue } from "../../forms/schema.ts";
import { Button } from "../../ui/button.tsx";
import { Disclosure } from "../../ui/page.tsx";
import { type Option, Select } from "../../ui/select.tsx";
import { namesIn, type Place, unusedName } from "../model/contexts.ts";
import type { OwnTool } from "../model/own-tools.ts";
import { stepOptions } from "./branches.tsx";
import { ChoiceProperty, Item, Section, SwitchProperty, TextProperty } from "./controls.tsx";
import { ToolTicks } from "./step-tools.tsx";

type Edited = Editing<Values> & { path: string };

const TYPES: Option[] = [
  ["string", "Text"],
  ["integer", "A whole number"],
  ["number", "A number"],
  ["boolean", "Yes or no"],
];

function Question({ tools, ...of }: Edited & { tools: OwnTool[] }): ReactNode {
  const { value, onChange } = of;
  const toolsPath = childPath(of.path, "tools");
  return (
    <>
      <TextProperty of={of} name="question" label="Ask" rows={1} />
      <div className="flow-pair">
        <TextProperty of={of} name="key" label="Save as" />
        <ChoiceProperty
          of={{ ...of, value: { type: "string", ...value } }}
          name="type"
          label="Answer"
          options={TYPES}
        />
      </div>
      <SwitchProperty of={of} name="confirm" label="Read the answer back" />
      <Disclosure
        summary="More"
        className="flow-more"
        needsAttention={useNeedsAttention((at) => isUnder(at, toolsPath))}
      >
        <SwitchProperty of={of} name="say" label="Ask it word for word" />
        <SwitchProperty of={of} name="isolated" label="Hide the other answers from the model" />
        <TextProperty of={of} name="prompt" label="Instructions for this question" rows={1} />
        <Section title="Tools while it is asked" path={toolsPath}>
          <ToolTicks
            tools={tools}
            value={namesIn(value.tools)}
            onChange={(keys) => onChange(withValue(value, "tools", keys.length > 0 ? keys : undefined))}
          />
        </Section>
      </Disclosure>
    </>
  );
}

/** A step's `gather`. Without its last question, it has none. */
export function Questions({ step, place, tools }: { step: Edited; place: Place; tools: OwnTool[] }): ReactNode {
  const gather: Edited = {
    path: childPath(step.path, "gather"),
    value: valuesIn(step.value.gather),
    onChange: (next) => step.onChange({ ...step.value, gather: next }),
  };
  const questions = listIn(gather.value.questions).map(valuesIn);
  const change = (next: Values[]): void =>
    step.onChange(withValue(step.value, "gather", next.length > 0 ? { ...gather.value, questions: next } : undefined));
  const keys = questions.map(({ key }) => key);
  return (
    <Section title="Questions" help="Asked first, one at a time. Each answer is saved as a variable.">
      {questions.map((question, index) => (
        <Item
          key={index}
          name={`Question ${index + 1}`}
          onRemove={() => change(questions.toSpliced(index, 1))}
          earlier={
            index > 0
              ? ["Ask earlier", () => change(questions.toSpliced(index, 1).toSpliced(index - 1, 0, question))]
              : undefined
          }
        >
          <Question
            tools={tools}
            path={`${gather.path}.questions[${index}]`}
            value={question}
            onChange={(next) => change(questions.with(index, next))}
          />
        </Item>
      ))}
      <Button
        needs="editor"
        className="add"
        icon={Plus}
        onClick={() => change([...questions, { key: unusedName("answer", keys, "_") }])}
      >
        Add a question
      </Button>
      {questions.length > 0 && (
        <>
          <Field label="Once all are answered" path={`${gather.path}.then_step`}>
            {(control) => (
              <Select
                {...control}
                {...stepOptions(place, gather.value.then_step)}
                none="Stay in this step"
                onChange={(name) => gather.onChange(withValue(gather.value, "then_step", name))}
              />
            )}
          </Field>
          <Disclosure summary="More" className="flow-more">
            <TextProperty of={gather} name="prompt" label="Instructions while asking" rows={1} />
            <TextProperty of={gather} name="output_key" label="Save them together as" placeholder="Each on its own" />
          </Disclosure>
        </>
      )}
    </Section>
  );
}
