import type { ReactNode } from "react";
import { Field } from "../forms/field.tsx";
import { type Editing, type Notation, NUMBER, TextInput } from "../forms/inputs.tsx";

const scaled = (value: unknown, by: number): unknown =>
  typeof value === "number" ? Number((value * by).toPrecision(10)) : value;

const PERCENT: Notation<string> = {
  write: (value) => NUMBER.write(scaled(value, 100)),
  read: (text) => scaled(NUMBER.read(text.replace("%", "")), 0.01),
};

/** A share, which the API takes from 0 to 1. */
export function PercentField({
  label,
  path,
  usual,
  ...editing
}: Editing & { label: string; path: string; usual: number }): ReactNode {
  const { value } = editing;
  const isWrong = typeof value === "number" && (value <= 0 || value > 1);
  return (
    <Field {...{ label, path }} problem={isWrong ? "Write a percentage above 0, up to 100." : undefined}>
      {(control) => (
        <TextInput
          {...control}
          {...editing}
          notation={PERCENT}
          inputMode="decimal"
          placeholder={PERCENT.write(usual)}
        />
      )}
    </Field>
  );
}
