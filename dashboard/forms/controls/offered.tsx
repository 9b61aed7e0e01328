import { Plus } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { listIn, textIn } from "../../api/types.ts";
import { Button } from "../../ui/button.tsx";
import { type Option, Picker, Select } from "../../ui/select.tsx";
import { Field, Group } from "../field.tsx";
import { Checkboxes, TextInput } from "../inputs.tsx";
import type { ControlProps } from "./control.ts";
import { LEADERS } from "./models.tsx";
import { useOffers } from "./offers.ts";
import { OpenSelect } from "./open-select.tsx";

export function OneOffered(props: ControlProps): ReactNode {
  const { path, wording, isRequired, value, onChange } = props;
  const options = useOffers(props);
  const unset = /^squad\[\d+\]\.\w+$/.test(path) ? LEADERS : (wording.placeholder ?? "Not set");
  const none = isRequired ? undefined : unset;
  const chosen = { value: textIn(value) || undefined, onChange, none };
  const Chooser = wording.offers === "zones" ? Select : OpenSelect;
  return (
    <Field label={wording.label} path={path} help={wording.help}>
      {(control) =>
        wording.pickFrom ? (
          <Picker {...control} {...chosen} from={wording.pickFrom} />
        ) : (
          <Chooser {...control} {...chosen} options={options} />
        )
      }
    </Field>
  );
}

function AnotherName({ label, onAdd }: { label: string; onAdd(name: string): void }): ReactNode {
  const [name, setName] = useState("");
  const add = (): void => {
    if (name.trim()) onAdd(name.trim());
    setName("");
  };
  return (
    <div className="with-button short">
      <input
        aria-label={`${label}: another name`}
        placeholder="Another name"
        value={name}
        onChange={({ target }) => setName(target.value)}
        onBlur={add}
        onKeyDown={(event) => {
          if (event.key !== "Enter") return;
          event.preventDefault();
          add();
        }}
      />
      <Button icon={Plus} label={`Add to ${label}`} onClick={add} />
    </div>
  );
}

export function SomeOffered(props: ControlProps): ReactNode {
  const { path, wording } = props;
  const offered = useOffers(props);
  const chosen = listIn(props.value);
  const unlisted = chosen.map(String).filter((name) => !offered.some(([other]) => other === name));
  const options = [
    ...offered,
    ...unlisted.map((name): Option => [name, wording.pickFrom ? "One that is missing" : name]),
  ];
  const onChange = (names: unknown[]): void => props.onChange(names.length > 0 ? names : undefined);
  return (
    <Group label={wording.label} help={wording.help} path={path}>
      {options.length > 0 && <Checkboxes {...{ options, onChange }} value={chosen} />}
      {wording.offers === "variables" ? (
        <AnotherName label={wording.label} onAdd={(name) => onChange([...new Set([...chosen, name])])} />
      ) : (
        options.length === 0 && <p className="help">There are none to choose from yet.</p>
      )}
    </Group>
  );
}

const FILLED_IN: Option[] = [
  ["local.spoken_date", "Today's date", "Built in"],
  ["local.time", "The time", "Built in"],
  ["local.time_of_day", "Morning, afternoon or evening", "Built in"],
];

/** Text into which a variable can be put from a list. */
export function TemplateControl(props: ControlProps): ReactNode {
  const { path, wording, value, onChange } = props;
  const variables = useOffers({ ...props, wording: { ...wording, offers: "variables" } });
  const box = useRef<HTMLDivElement>(null);
  const insert = (name: string | undefined): void => {
    const area = box.current?.querySelector("textarea");
    if (!area || !name) return;
    area.setRangeText(`{{${name}}}`, area.selectionStart, area.selectionEnd, "end");
    onChange(area.value);
    area.focus();
  };
  return (
    <Field label={wording.label} path={path} help={wording.help} layout="wide">
      {(control) => (
        <div ref={box} className="template">
          <TextInput {...control} {...{ value, onChange }} rows={wording.rows ?? 1} placeholder={wording.placeholder} />
          <Select
            aria-label="Insert a variable"
            none="Insert a variable"
            value={undefined}
            onChange={insert}
            options={[...variables, ...FILLED_IN]}
          />
        </div>
      )}
    </Field>
  );
}
