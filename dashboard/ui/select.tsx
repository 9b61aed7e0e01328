import type { ComponentProps, ReactNode } from "react";
import { useAll } from "../api/queries.ts";
import type { Named } from "../api/types.ts";

export type Option = readonly [value: string, label: string, group?: string];

interface SelectProps extends Omit<ComponentProps<"select">, "onChange" | "value"> {
  value: string | undefined;
  onChange(value: string | undefined): void;
  /** The name of the empty choice, if there is one. */
  none?: string;
  /** The name of a value that is not among the options, where its own spelling means nothing. */
  unlisted?: string;
}

/** Neighbours of one group go together. */
function runsOf(options: readonly Option[]): [group: string | undefined, members: ReactNode[]][] {
  const runs: ReturnType<typeof runsOf> = [];
  for (const [value, label, group] of options) {
    if (runs.length === 0 || runs.at(-1)?.[0] !== group) runs.push([group, []]);
    runs.at(-1)?.[1].push(
      <option key={value} value={value}>
        {label}
      </option>,
    );
  }
  return runs;
}

export function Select({
  options,
  value = "",
  onChange,
  none,
  unlisted,
  ...rest
}: SelectProps & { options: readonly Option[] }): ReactNode {
  const isListed = value === "" || options.some(([candidate]) => candidate === value);
  return (
    <select {...rest} value={value} onChange={({ target }) => onChange(target.value || undefined)}>
      {(none !== undefined || value === "") && <option value="">{none ?? "Choose…"}</option>}
      {!isListed && <option value={value}>{unlisted ?? value}</option>}
      {runsOf(options).map(([group, members], index) =>
        group ? (
          <optgroup key={index} label={group}>
            {members}
          </optgroup>
        ) : (
          members
        ),
      )}
    </select>
  );
}

/** Chooses the id of something that the API lists. */
export function Picker({ from, ...rest }: SelectProps & { from: string }): ReactNode {
  const items = useAll<Named>(from).data?.data;
  const options = items?.map(({ id, name }): Option => [name === rest.value ? name : id, name]) ?? [];
  return <Select {...rest} options={options} unlisted={items ? "One that is missing" : "…"} />;
}
