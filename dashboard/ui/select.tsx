import type { ComponentProps, ReactNode } from "react";
import { useAll } from "../api/queries.ts";
import type { Named } from "../api/types.ts";

export type Option = readonly [value: string, label: string];

interface SelectProps extends Omit<ComponentProps<"select">, "onChange" | "value"> {
  value: string | undefined;
  onChange(value: string | undefined): void;
  /** The name of the empty choice, if there is one. */
  none?: string;
}

export function Select({
  options,
  value = "",
  onChange,
  none,
  ...rest
}: SelectProps & { options: readonly Option[] }): ReactNode {
  const isListed = value === "" || options.some(([candidate]) => candidate === value);
  return (
    <select {...rest} value={value} onChange={({ target }) => onChange(target.value || undefined)}>
      {(none !== undefined || value === "") && <option value="">{none ?? "Choose…"}</option>}
      {!isListed && <option>{value}</option>}
      {options.map(([candidate, label]) => (
        <option key={candidate} value={candidate}>
          {label}
        </option>
      ))}
    </select>
  );
}

/** Chooses the id of something that the API lists. */
export function Picker({ from, ...rest }: SelectProps & { from: string }): ReactNode {
  const items = useAll<Named>(from).data?.data ?? [];
  return <Select {...rest} options={items.map(({ id, name }) => [id, name])} />;
}
