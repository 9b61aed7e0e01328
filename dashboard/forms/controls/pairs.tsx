import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import { type Values, valuesIn } from "../../api/types.ts";
import { Button } from "../../ui/button.tsx";
import { parsed } from "../../ui/format.ts";
import { Group } from "../field.tsx";
import { type Editing, type Notation, repeatedIn, TEXT, TextInput, useWritten } from "../inputs.tsx";
import type { Wording } from "../wording.ts";
import { SecretInput } from "./credentials.tsx";

type Pair = [name: string, value: unknown];

const PAIRS: Notation<Pair[]> = {
  write: (value) => Object.entries(valuesIn(value)),
  read(pairs): Values | undefined {
    const filled = pairs.filter(([name, value]) => name !== "" || value !== "");
    return filled.length > 0 ? Object.fromEntries(filled) : undefined;
  },
};

/** A number is kept as text if reading it would change a digit, as it would of a long account number. */
function valueIn(text: string): unknown {
  const value = parsed(text);
  return value === undefined || (typeof value === "number" && String(value) !== text.trim()) ? text : value;
}

const ANY_VALUE: Notation<string> = {
  write: (value) => (typeof value === "string" && valueIn(value) === value ? value : JSON.stringify(value)),
  read: valueIn,
};

/** Names and values, such as headers. */
export function Pairs({ path, wording, ...editing }: Editing & { path: string; wording: Wording }): ReactNode {
  const { label, help, holds, columns: [namesAre, valuesAre] = ["Name", "Value"] } = wording;
  const [pairs, setPairs] = useWritten(editing, PAIRS);
  const repeated = repeatedIn(pairs.map(([name]) => name));
  return (
    <Group {...{ label, help, path }}>
      {pairs.map(([name, value], index) => {
        const valueLabel = `${label}: value ${index + 1}`;
        const onChange = (next: unknown): void => setPairs(pairs.with(index, [name, next ?? ""]));
        const input = { value, onChange, placeholder: valuesAre };
        return (
          <div key={index} className="pair">
            <input
              aria-label={`${label}: name ${index + 1}`}
              placeholder={namesAre}
              value={name}
              onChange={({ target }) => setPairs(pairs.with(index, [target.value, value]))}
            />
            {holds === "secrets" ? (
              <SecretInput {...input} label={valueLabel} />
            ) : (
              <TextInput {...input} aria-label={valueLabel} notation={holds === "anything" ? ANY_VALUE : TEXT} />
            )}
            <Button
              tone="quiet"
              icon={X}
              label={`${label}: remove ${index + 1}`}
              onClick={() => setPairs(pairs.toSpliced(index, 1))}
            />
          </div>
        );
      })}
      {repeated && <p className="remark error">“{repeated}” is given twice. Only the last would be kept.</p>}
      <Button className="add" icon={Plus} label={`Add to ${label}`} onClick={() => setPairs([...pairs, ["", ""]])}>
        Add
      </Button>
    </Group>
  );
}
