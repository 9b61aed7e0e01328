import { type ReactNode, use } from "react";
import { listIn, textIn } from "../api/types.ts";
import { inWords } from "../ui/format.ts";
import { type Option, Select } from "../ui/select.tsx";
import type { ControlProps } from "./controls/control.ts";
import { OpenSelect } from "./controls/open-select.tsx";
import { Field, FormContext, Group } from "./field.tsx";
import { Checkboxes, NUMBER, Switch, TEXT, TEXT_OR_JSON, TextInput } from "./inputs.tsx";
import { typeOf } from "./schema.ts";
import { isVerbatim, type Wording } from "./wording.ts";

const keyOf = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));

/** A control deals in text. What is stored is the choice itself, which may be a number or a boolean. */
const chosenAmong = (choices: unknown[], key: unknown): unknown => choices.find((each) => keyOf(each) === key) ?? key;

function useOptionOf({ labels }: Wording): (choice: unknown) => Option {
  const { subject } = use(FormContext);
  return (choice) => {
    const key = keyOf(choice);
    return [key, isVerbatim(subject) ? key : (labels?.[key] ?? inWords(key))];
  };
}

/** A list of any of some choices. */
export function ChoicesField({
  choices,
  schema,
  path,
  wording,
  value,
  onChange,
}: ControlProps & { choices: unknown[] }): ReactNode {
  const options = choices.map(useOptionOf(wording));
  return (
    <Group label={wording.label} help={wording.help} path={path}>
      <Checkboxes
        options={options}
        value={listIn(value ?? schema.default).map(keyOf)}
        onChange={(keys) => onChange(keys.map((key) => chosenAmong(choices, key)))}
      />
    </Group>
  );
}

export function ScalarField({ schema, path, wording, isRequired, value, onChange }: ControlProps): ReactNode {
  const optionOf = useOptionOf(wording);
  const type = typeOf(schema);
  const usual = wording.default ?? schema.default;
  const choices = schema.enum ?? wording.choices;
  const isNumber = type === "number" || type === "integer";
  const rows = wording.rows ?? (type === undefined || textIn(value).includes("\n") ? 1 : undefined);
  const unset = usual === undefined ? (wording.placeholder ?? "Not set") : `Default (${optionOf(usual)[1]})`;
  const Chooser = wording.isOpen ? OpenSelect : Select;
  return (
    <Field
      label={wording.label}
      path={path}
      help={wording.help}
      layout={type === "boolean" ? "switch" : wording.rows || wording.isWide ? "wide" : undefined}
    >
      {(control) => {
        if (type === "boolean") return <Switch {...control} value={Boolean(value ?? usual)} onChange={onChange} />;
        if (choices)
          return (
            <Chooser
              {...control}
              options={choices.map(optionOf)}
              none={isRequired ? undefined : unset}
              value={value == null ? undefined : keyOf(value)}
              onChange={(key) => onChange(chosenAmong(choices, key))}
            />
          );
        return (
          <TextInput
            {...control}
            {...{ value, onChange, rows }}
            aria-required={isRequired}
            notation={isNumber ? NUMBER : type ? TEXT : TEXT_OR_JSON}
            inputMode={isNumber ? "decimal" : undefined}
            type={wording.isSecret && !rows ? "password" : undefined}
            autoComplete={wording.isSecret ? "new-password" : "off"}
            className={type && !wording.isCode ? undefined : "mono"}
            spellCheck={wording.isCode ? false : undefined}
            placeholder={wording.placeholder ?? (usual === undefined ? undefined : String(usual))}
          />
        );
      }}
    </Field>
  );
}
