import { type ReactNode, useState } from "react";
import { textIn, type Values } from "../../api/types.ts";
import { Field } from "../../forms/field.tsx";
import { isSame } from "../model/contexts.ts";
import { agentsOf, renameAgent } from "../model/squad.ts";

interface NameFieldProps {
  path: string;
  name: string;
  /** The names that others have. */
  taken: unknown[];
  help?: string;
  /** Says what else is wrong with a name. */
  check?(name: string): string | undefined;
  onRename(name: string): void;
}

/** References follow each keystroke, so a name that would confuse them is held back. */
export function NameField({ path, name, taken, help, check, onRename }: NameFieldProps): ReactNode {
  const [typed, setTyped] = useState<string>();
  const [former, setFormer] = useState(name);
  const problemWith = (wanted: string): string | undefined => {
    if (!wanted) return "Give it a name.";
    return taken.some((other) => isSame(other, wanted)) ? "Another one has this name." : check?.(wanted);
  };
  return (
    <Field label="Name" {...{ path, help }} problem={typed === undefined ? undefined : problemWith(typed.trim())}>
      {(control) => (
        <input
          {...control}
          autoComplete="off"
          maxLength={200}
          value={typed ?? name}
          onChange={({ target: { value } }) => {
            setTyped(value);
            if (!problemWith(value.trim())) onRename(value.trim());
          }}
          onFocus={() => setFormer(name)}
          onBlur={() => {
            // Or it would keep whatever was typed on the way, such as the first letter of a name that was erased.
            if (typed !== undefined && problemWith(typed.trim()) && name !== former) onRename(former);
            setTyped(undefined);
          }}
        />
      )}
    </Field>
  );
}

interface MemberNameProps {
  leader: Values;
  seat: number;
  onChange(leader: Values): void;
}

/** The leader has seat 0. Handoffs follow a new name. */
export function MemberName({ leader, seat, onChange }: MemberNameProps): ReactNode {
  const names = agentsOf(leader).map(({ name }) => textIn(name));
  return (
    <NameField
      path={seat === 0 ? "name" : `squad[${seat - 1}].name`}
      name={names[seat] ?? ""}
      taken={names.toSpliced(seat, 1)}
      onRename={(name) => onChange(renameAgent(leader, seat, name))}
    />
  );
}
