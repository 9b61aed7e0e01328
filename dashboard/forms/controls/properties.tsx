import { Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { listIn, textIn, type Values, valuesIn } from "../../api/types.ts";
import { Button } from "../../ui/button.tsx";
import { Segments } from "../../ui/page.tsx";
import { type Option, Select } from "../../ui/select.tsx";
import { Group } from "../field.tsx";
import { type Editing, JsonField, type Notation, numberIn, repeatedIn, TextInput, useWritten } from "../inputs.tsx";
import { withValue } from "../schema.ts";
import { isUnparsed } from "../unparsed.ts";
import type { ControlProps } from "./control.ts";

const TYPES: Option[] = [
  ["string", "Text"],
  ["number", "Number"],
  ["integer", "Whole number"],
  ["boolean", "Yes or no"],
  ["array", "List"],
  ["object", "Group of fields"],
];
const VIEWS = ["Fields", "JSON"] as const;
const OBJECT_KEYWORDS = ["type", "properties", "required"];
const SHOWN_KEYWORDS = ["type", "description", "sensitive", "enum"];

interface Row {
  name: string;
  isRequired: boolean;
  property: Values;
}

/** Whatever else the schema says is kept, so that the rows lose nothing. */
function rowsOf(schema: Values, isOptional: boolean): Notation<Row[]> {
  return {
    write: () =>
      Object.entries(valuesIn(schema.properties)).map(([name, property]) => ({
        name,
        isRequired: listIn(schema.required).includes(name),
        property: valuesIn(property),
      })),
    read(rows) {
      const named = rows.filter(({ name }) => name !== "");
      const properties = Object.fromEntries(named.map(({ name, property }) => [name, property]));
      const required = named.flatMap(({ name, isRequired }) => (isRequired ? name : []));
      const next = { type: "object", ...schema, properties, required };
      const saysNothing = named.length === 0 && Object.keys(next).every((keyword) => OBJECT_KEYWORDS.includes(keyword));
      return isOptional && saysNothing ? undefined : next;
    },
  };
}

const isNumeric = (type: unknown): boolean => [type].flat().some((name) => name === "number" || name === "integer");

/** Choices take the property's type, or the model could never send one of them. */
function choicesAs(type: unknown): Notation<string> {
  return {
    write: (value) =>
      listIn(value)
        .map((choice) => (/[,"]/.test(textIn(choice)) ? JSON.stringify(choice) : String(choice)))
        .join(", "),
    read(text) {
      const choices = [...text.matchAll(/"((?:[^"\\]|\\.)*)"|[^,\s][^,]*/g)].map(
        ([whole, quoted]) => quoted?.replace(/\\(.)/g, "$1") ?? whole.trim(),
      );
      if (choices.length === 0) return undefined;
      const isNullable = listIn(type).includes("null");
      return choices.map((choice) =>
        isNullable && choice === "null" ? null : isNumeric(type) ? numberIn(choice) : choice,
      );
    },
  };
}

const takesChoices = (type: unknown): boolean => !["boolean", "array", "object"].includes(textIn(type));

function retyped({ enum: choices, items, ...property }: Values, type: string | undefined): Values {
  const { write, read } = choicesAs(type);
  const typed = withValue(
    withValue(property, "type", type),
    "enum",
    takesChoices(type) ? read(write(choices)) : undefined,
  );
  return type === "array" ? { ...typed, items: items ?? { type: "string" } } : typed;
}

interface PropertyRowProps extends Editing<Row> {
  label: string;
  canBeMasked: boolean;
  onRemove(): void;
}

function PropertyRow({ label, canBeMasked, value: row, onChange, onRemove }: PropertyRowProps): ReactNode {
  const { name, isRequired, property } = row;
  const change = (next: Values): void => onChange({ ...row, property: next });
  const set = (keyword: string, value: unknown): void => change(withValue(property, keyword, value || undefined));
  const items = valuesIn(property.items);
  const isList = property.type === "array";
  const chosen = isList ? items : property;
  const setChoices = (choices: unknown): void =>
    isList ? set("items", withValue(items, "enum", choices)) : set("enum", choices);
  const hasMore = Object.keys(property).some(
    (keyword) => !SHOWN_KEYWORDS.includes(keyword) && !(isList && keyword === "items"),
  );
  return (
    <fieldset className="parameter" aria-label={label}>
      <input
        className="mono"
        aria-label="Name"
        placeholder="name"
        value={name}
        onChange={({ target }) => onChange({ ...row, name: target.value })}
      />
      <Select
        aria-label="Type"
        options={TYPES}
        none="Anything"
        value={property.type?.toString()}
        onChange={(type) => change(retyped(property, type))}
      />
      <Button tone="quiet" icon={X} label="Remove" onClick={onRemove} />
      <input
        aria-label="Description"
        placeholder="What the model should put here"
        value={textIn(property.description)}
        onChange={({ target }) => set("description", target.value)}
      />
      {isList && (
        <Select
          aria-label="Each item"
          none="Each item: anything"
          options={TYPES.map(([type, word]) => [type, `Each item: ${word.toLowerCase()}`])}
          value={items.type?.toString()}
          onChange={(type) => set("items", retyped(items, type))}
        />
      )}
      {takesChoices(chosen.type) && (
        <div className="with-button">
          <span className="help">Allowed values</span>
          <TextInput
            aria-label="Allowed values"
            placeholder="Any value, or a list such as small, large"
            notation={choicesAs(chosen.type)}
            value={chosen.enum}
            onChange={setChoices}
          />
        </div>
      )}
      <div className="row">
        <label className="check">
          <input
            type="checkbox"
            checked={isRequired}
            onChange={({ target }) => onChange({ ...row, isRequired: target.checked })}
          />
          Required
        </label>
        {canBeMasked && (
          <label className="check">
            <input
              type="checkbox"
              checked={property.sensitive === true}
              onChange={({ target }) => set("sensitive", target.checked)}
            />
            Masked in records
          </label>
        )}
        {hasMore && <span className="help">It has further settings under JSON.</span>}
      </div>
    </fieldset>
  );
}

interface PropertiesProps extends Editing {
  path: string;
  noun: "Parameter" | "Field";
}

function Rows({ noun, value, onChange }: PropertiesProps): ReactNode {
  const isParameter = noun === "Parameter";
  const [rows, setRows] = useWritten({ value, onChange }, rowsOf(valuesIn(value), !isParameter));
  const repeated = repeatedIn(rows.map(({ name }) => name));
  return (
    <>
      {rows.map((row, index) => (
        <PropertyRow
          key={index}
          label={`${noun} ${index + 1}`}
          canBeMasked={isParameter}
          value={row}
          onChange={(next) => setRows(rows.with(index, next))}
          onRemove={() => setRows(rows.toSpliced(index, 1))}
        />
      ))}
      {repeated && <p className="remark error">Two are called “{repeated}”. Only the last would be kept.</p>}
      <Button
        className="add"
        icon={Plus}
        onClick={() => setRows([...rows, { name: "", isRequired: isParameter, property: { type: "string" } }])}
      >
        Add a {noun.toLowerCase()}
      </Button>
    </>
  );
}

/** Edits the JSON Schema of an object, as rows or as text. */
export function Properties({ label, help, ...props }: PropertiesProps & { label?: string; help?: string }): ReactNode {
  const { path, value, onChange } = props;
  const [chosen, setView] = useState<(typeof VIEWS)[number]>("Fields");
  const view = isUnparsed(value) ? "JSON" : chosen;
  if (view !== chosen) setView(view);
  return (
    <div className="properties">
      {view === "JSON" ? (
        <JsonField {...{ path, value, onChange }} label="JSON Schema" rows={8} />
      ) : (
        <Group {...{ label, help, path }}>
          <Rows {...props} />
        </Group>
      )}
      <Segments label="View" names={VIEWS} value={view} onChange={setView} />
    </div>
  );
}

export function PropertiesControl({ path, wording: { label, help }, value, onChange }: ControlProps): ReactNode {
  return <Properties noun="Field" {...{ path, label, help, value, onChange }} />;
}
