import { List } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "../../ui/button.tsx";
import { type Option, Select } from "../../ui/select.tsx";
import type { Control } from "../field.tsx";
import { type Editing, TextInput } from "../inputs.tsx";

const OTHER = "\nother";

interface OpenSelectProps extends Partial<Control>, Editing<string | undefined> {
  "aria-label"?: string;
  options: readonly Option[];
  none?: string;
  /** What to type, if the list lacks it. */
  example?: string;
}

/** A list whose last choice is to type something else. */
export function OpenSelect({ options, none, example, ...rest }: OpenSelectProps): ReactNode {
  const [isTyping, setTyping] = useState(false);
  const [hasTyped, setHasTyped] = useState(false);
  if (!isTyping)
    return (
      <Select
        {...rest}
        none={none}
        autoFocus={hasTyped}
        options={[...options, [OTHER, "Something else…"]]}
        onChange={(next) => (next === OTHER ? setTyping(true) : rest.onChange(next))}
      />
    );
  const backToList = (): void => {
    setTyping(false);
    setHasTyped(true);
  };
  return (
    <div className="with-button">
      <TextInput
        {...rest}
        onChange={(text) => rest.onChange(text as string | undefined)}
        placeholder={example}
        spellCheck={false}
        autoFocus
        onFocus={({ target }) => target.select()}
      />
      <Button icon={List} label="Choose from the list" onClick={backToList} />
    </div>
  );
}
