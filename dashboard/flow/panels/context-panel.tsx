import type { ReactNode } from "react";
import { textIn, valuesIn } from "../../api/types.ts";
import { OwnWordings } from "../../forms/field.tsx";
import { Checkboxes } from "../../forms/inputs.tsx";
import { childPath, withValue } from "../../forms/schema.ts";
import { Fields, type FieldsProps } from "../../forms/schema-field.tsx";
import { Disclosure } from "../../ui/page.tsx";
import type { Option } from "../../ui/select.tsx";
import { NEXT, namesIn } from "../model/contexts.ts";
import type { NodeOf } from "../model/graph.ts";
import { renameContext, withContext } from "../model/step-edits.ts";
import type { Board } from "../use-board.ts";
import { ChoiceProperty, HistoryProperty, Section, SwitchProperty, TextProperty } from "./controls.tsx";
import { NameField } from "./name-field.tsx";
import { ConnectButton, Lines } from "./routes.tsx";
import { RESET_WORDINGS } from "./step-panel.tsx";

const WORDINGS = {
  ...RESET_WORDINGS,
  post_prompt: { label: "Summary prompt", rows: 1, help: "In place of the agent's, if the conversation ends here." },
  enter_fillers: { label: "Said on entering" },
  exit_fillers: { label: "Said on leaving" },
};

const optionsOf = (names: string[]): Option[] =>
  [...new Set(names)].map((name) => [name, name === NEXT ? "The following step" : name]);

export function ContextPanel({ board, node }: { board: Board; node: NodeOf<"context"> }): ReactNode {
  const { agent, contexts } = board.graph;
  const { context } = node;
  const of: FieldsProps = {
    schema: valuesIn(board.schema.properties?.contexts?.additionalProperties),
    path: childPath(board.path, context.path),
    value: context.settings,
    onChange: (settings) => board.change(withContext(agent, context, settings)),
  };
  const steps = context.steps.map(({ name }) => textIn(name));
  const others = contexts.filter((other) => other !== context).map(({ name }) => name);
  const defaults = (name: string, title: string, known: string[], usual: string[]): ReactNode => {
    const listed = namesIn(of.value[name] ?? usual);
    return (
      <Section title={title} help="For its steps that have no lines of their own." path={`${of.path}.${name}`}>
        <Checkboxes
          options={optionsOf([...known, ...listed])}
          value={listed}
          onChange={(next) => of.onChange(withValue(of.value, name, next))}
        />
      </Section>
    );
  };
  return (
    <>
      <NameField
        path={`${of.path}.name`}
        name={context.name}
        taken={others}
        help="A conversation starts in the one called default, or else in the first."
        // An object puts such keys first, which would change where the conversation starts.
        check={(name) => (/^\d+$/.test(name) ? "Use a letter too." : undefined)}
        onRename={(name) => board.change(renameContext(agent, context, name))}
      />
      <TextProperty of={of} name="prompt" label="Instructions" rows={3} placeholder="For all of its steps" />
      {steps.length > 0 ? (
        <ChoiceProperty
          of={of}
          name="initial_step"
          label="Starts at"
          none="Its first step"
          options={optionsOf(steps)}
        />
      ) : (
        <Section title="Goes on to" path={`${of.path}.valid_contexts`}>
          <Lines {...{ board, node }} kind="choice" />
          <Lines {...{ board, node }} kind="handoff" />
          <ConnectButton {...{ board, node }} />
        </Section>
      )}
      <SwitchProperty of={of} name="isolated" label="Forget the conversation on entering" />
      {steps.length > 0 &&
        of.value.valid_steps !== undefined &&
        defaults("valid_steps", "Usual next steps", [NEXT, ...steps], [NEXT])}
      {steps.length > 0 && others.length > 0 && defaults("valid_contexts", "May switch to", others, [])}
      <Disclosure summary={<strong>More settings</strong>}>
        <HistoryProperty of={of} none="As usual" />
        <OwnWordings value={WORDINGS}>
          <Fields {...of} only={["post_prompt", "enter_fillers", "exit_fillers", "reset"]} />
        </OwnWordings>
      </Disclosure>
    </>
  );
}
