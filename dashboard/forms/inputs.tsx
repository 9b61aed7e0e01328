import { type ComponentProps, type ReactNode, useState } from "react";
import { listIn, type Values } from "../api/types.ts";
import { asJson, parsed } from "../ui/format.ts";
import type { Option } from "../ui/select.tsx";
import { Field } from "./field.tsx";
import { withValue } from "./schema.ts";
import { isUnparsed, parseOrKeep } from "./unparsed.ts";

export interface Editing<Value = unknown> {
  value: Value;
  onChange(value: Value): void;
}

export function memberOf({ value, onChange }: Editing<Values>, name: string): Editing {
  return { value: value[name], onChange: (next) => onChange(withValue(value, name, next)) };
}

/** How a value is written in a control, and read back. */
export interface Notation<Written> {
  write(value: unknown): Written;
  read(written: Written): unknown;
}

/** Keeps what was typed, such as "1." or a blank row, for as long as the value is the one that it gave. */
export function useWritten<Written>(
  { value, onChange }: Editing,
  { write, read }: Notation<Written>,
): [Written, (written: Written) => void] {
  const [typed, setTyped] = useState<{ written: Written; gave: string | undefined }>();
  const change = (written: Written): void => {
    const next = read(written);
    setTyped({ written, gave: JSON.stringify(next) });
    onChange(next);
  };
  return [typed && typed.gave === JSON.stringify(value) ? typed.written : write(value), change];
}

// What is no number is sent as it was typed, for the API to refuse beside its field.
export const numberIn = (text: string): unknown => (Number.isFinite(Number(text)) ? Number(text) : text);

export const TEXT: Notation<string> = { write: (value) => String(value ?? ""), read: (text) => text || undefined };
export const NUMBER: Notation<string> = { ...TEXT, read: (text) => (text.trim() ? numberIn(text) : undefined) };
export const JSON_TEXT: Notation<string> = {
  write: (value) => (isUnparsed(value) ? value.$unparsed : asJson(value)),
  read: parseOrKeep,
};
export const TEXT_OR_JSON: Notation<string> = {
  write: (value) => (typeof value === "string" && parsed(value) === undefined ? value : JSON_TEXT.write(value)),
  read: (text) => parsed(text) ?? TEXT.read(text),
};

export function linesOf(areNumbers: boolean): Notation<string> {
  return {
    write: (value) => listIn(value).join("\n"),
    read(text) {
      const lines = text.split("\n").flatMap((line) => line.trim() || []);
      return lines.length > 0 ? lines.map(areNumbers ? numberIn : String) : undefined;
    },
  };
}

type TextInputProps = Editing & { notation?: Notation<string>; rows?: number } & Omit<
    ComponentProps<"input"> & ComponentProps<"textarea">,
    "value" | "onChange" | "ref"
  >;

/** With `rows`, a text area. */
export function TextInput({ value, onChange, notation = TEXT, rows, ...rest }: TextInputProps): ReactNode {
  const [text, setText] = useWritten({ value, onChange }, notation);
  const shared = {
    autoComplete: "off",
    ...rest,
    value: text,
    onChange: (event: { target: { value: string } }) => setText(event.target.value),
  };
  return rows ? (
    <textarea {...shared} rows={rows} style={{ minHeight: `calc(${rows}lh + 16px)` }} />
  ) : (
    <input {...shared} />
  );
}

export function JsonField({
  label,
  path,
  help,
  placeholder = "JSON",
  rows = 3,
  ...editing
}: Editing & { label: string; path: string; help?: ReactNode; placeholder?: string; rows?: number }): ReactNode {
  const problem = isUnparsed(editing.value) ? editing.value.problem : undefined;
  return (
    <Field {...{ label, path, help, problem }} layout="wide">
      {(control) => (
        <TextInput
          {...control}
          {...editing}
          {...{ rows, placeholder }}
          notation={JSON_TEXT}
          className="mono"
          spellCheck={false}
        />
      )}
    </Field>
  );
}

export function Switch({
  value,
  onChange,
  ...rest
}: Editing<boolean> & Omit<ComponentProps<"input">, "value" | "onChange">): ReactNode {
  return (
    <input
      {...rest}
      type="checkbox"
      className="toggle"
      checked={value}
      onChange={({ target }) => onChange(target.checked)}
    />
  );
}

export function Checkboxes({
  options,
  value,
  onChange,
}: Editing<unknown[]> & { options: readonly Option[] }): ReactNode {
  return (
    <div className="row">
      {options.map(([option, label]) => (
        <label key={option} className="check">
          <input
            type="checkbox"
            checked={value.includes(option)}
            onChange={({ target }) =>
              onChange(target.checked ? [...value, option] : value.filter((other) => other !== option))
            }
          />
          {label}
        </label>
      ))}
    </div>
  );
}

export const repeatedIn = (names: string[]): string | undefined =>
  names.find((name, index) => name !== "" && names.indexOf(name) < index);
