// The small parts that the panels are made of.
import { ArrowUp, X } from "lucide-react";
import type { ReactNode } from "react";
import { textIn, type Values } from "../../api/types.ts";
import { Field, Remarks, useFindings } from "../../forms/field.tsx";
import { type Editing, memberOf, Switch, TextInput } from "../../forms/inputs.tsx";
import { childPath } from "../../forms/schema.ts";
import { Button } from "../../ui/button.tsx";
import { type Option, Select } from "../../ui/select.tsx";

/** One field of an object. */
interface PropertyProps {
  of: Editing<Values> & { path: string };
  name: string;
  label: string;
  help?: string;
}

export function TextProperty({
  of,
  name,
  label,
  help,
  ...input
}: PropertyProps & { rows?: number; placeholder?: string }): ReactNode {
  return (
    <Field {...{ label, help }} path={childPath(of.path, name)}>
      {(control) => <TextInput {...control} {...input} {...memberOf(of, name)} />}
    </Field>
  );
}

export function ChoiceProperty({
  of,
  name,
  label,
  help,
  ...select
}: PropertyProps & { options: readonly Option[]; none?: string }): ReactNode {
  const { value, onChange } = memberOf(of, name);
  return (
    <Field {...{ label, help }} path={childPath(of.path, name)}>
      {(control) => <Select {...control} {...select} value={textIn(value)} onChange={onChange} />}
    </Field>
  );
}

export function SwitchProperty({ of, name, label, help }: PropertyProps): ReactNode {
  const { value, onChange } = memberOf(of, name);
  return (
    <Field {...{ label, help }} path={childPath(of.path, name)} layout="switch">
      {(control) => <Switch {...control} value={Boolean(value)} onChange={(isOn) => onChange(isOn || undefined)} />}
    </Field>
  );
}

export function HistoryProperty({ of, none }: Pick<PropertyProps, "of"> & { none: string }): ReactNode {
  const options: Option[] = [
    ["default", "The conversation so far"],
    ["keep", "That, and the last step's instructions"],
    ["spoken", "What was said, without tool calls"],
    ["isolate", "Nothing, until the step is left"],
    ["hide", "Nothing from before"],
  ];
  return <ChoiceProperty {...{ of, options, none }} name="history" label="The model sees" />;
}

interface SectionProps {
  title: string;
  help?: string;
  /** Findings at or under it are shown here. */
  path?: string;
  children: ReactNode;
}

export function Section({ title, help, path, children }: SectionProps): ReactNode {
  const findings = useFindings(path ?? "");
  return (
    <fieldset className="field flow-section" data-path={path}>
      <legend>{title}</legend>
      {help && <p className="help">{help}</p>}
      {path && <Remarks findings={findings} />}
      {children}
    </fieldset>
  );
}

interface ItemProps {
  /** Such as "Question 2". */
  name: string;
  heading?: ReactNode;
  /** The label and action of the button that moves it up. */
  earlier?: [label: string, move: () => void];
  onRemove?(): void;
  children?: ReactNode;
}

export function Item({ name, heading = <strong>{name}</strong>, earlier, onRemove, children }: ItemProps): ReactNode {
  return (
    <fieldset className="flow-item" aria-label={name}>
      <div className="row">
        {heading}
        {earlier && <Button needs="editor" tone="quiet" icon={ArrowUp} label={earlier[0]} onClick={earlier[1]} />}
        {onRemove && <Button needs="editor" tone="quiet" icon={X} label={`Remove: ${name}`} onClick={onRemove} />}
      </div>
      {children}
    </fieldset>
  );
}
