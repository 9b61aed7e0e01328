import { Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { listIn, textIn, type Values, valuesIn } from "../api/types.ts";
import { Remarks, useFindings } from "../forms/field.tsx";
import { type Editing, JsonField, type Notation, repeatedIn, useWritten } from "../forms/inputs.tsx";
import { withValue } from "../forms/schema.ts";
import { isUnparsed } from "../forms/unparsed.ts";
import { Button } from "../ui/button.tsx";
import { Card, Segments } from "../ui/page.tsx";
import { type Option, Select } from "../ui/select.tsx";

const TYPES = ["string", "number", "integer", "boolean", "array", "object"].map((type): Option => [type, type]);
const VIEWS = ["Fields", "JSON"] as const;
const SHOWN_KEYWORDS = ["type", "description", "sensitive"];

interface Row {
  name: string;
  isRequired: boolean;
  property: Values;
}

/** Whatever else the schema says is kept, so that the rows lose nothing. */
function rowsOf(schema: Values): Notation<Row[]> {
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
      return { type: "object", ...schema, properties, required };
    },
  };
}

function ParameterRow({
  number,
  value: row,
  onChange,
  onRemove,
}: Editing<Row> & { number: number; onRemove(): void }): ReactNode {
  const { name, isRequired, property } = row;
  const set = (keyword: string, value: unknown): void =>
    onChange({ ...row, property: withValue(property, keyword, value || undefined) });
  const others = Object.keys(property).filter((keyword) => !SHOWN_KEYWORDS.includes(keyword));
  return (
    <fieldset className="parameter" aria-label={`Parameter ${number}`}>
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
        none="any"
        value={property.type?.toString()}
        onChange={(type) => set("type", type)}
      />
      <Button tone="quiet" icon={X} label="Remove" onClick={onRemove} />
      <input
        aria-label="Description"
        placeholder="What the model should put here"
        value={textIn(property.description)}
        onChange={({ target }) => set("description", target.value)}
      />
      <div className="row">
        <label className="check">
          <input
            type="checkbox"
            checked={isRequired}
            onChange={({ target }) => onChange({ ...row, isRequired: target.checked })}
          />
          Required
        </label>
        <label className="check">
          <input
            type="checkbox"
            checked={property.sensitive === true}
            onChange={({ target }) => set("sensitive", target.checked)}
          />
          Masked in records
        </label>
        {others.length > 0 && <span className="help">In the JSON: {others.join(", ")}</span>}
      </div>
    </fieldset>
  );
}

function Rows({ path, ...editing }: Editing & { path: string }): ReactNode {
  const [rows, setRows] = useWritten(editing, rowsOf(valuesIn(editing.value)));
  const repeated = repeatedIn(rows.map(({ name }) => name));
  return (
    <>
      {rows.map((row, index) => (
        <ParameterRow
          key={index}
          number={index + 1}
          value={row}
          onChange={(next) => setRows(rows.with(index, next))}
          onRemove={() => setRows(rows.toSpliced(index, 1))}
        />
      ))}
      {repeated && <p className="remark error">Two parameters are called “{repeated}”. Only the last would be kept.</p>}
      <Remarks findings={useFindings(path)} />
      <Button
        className="add"
        icon={Plus}
        onClick={() => setRows([...rows, { name: "", isRequired: true, property: { type: "string" } }])}
      >
        Add a parameter
      </Button>
    </>
  );
}

export function ParameterEditor(props: Editing & { path: string }): ReactNode {
  const [chosen, setView] = useState<(typeof VIEWS)[number]>("Fields");
  const view = isUnparsed(props.value) ? "JSON" : chosen;
  if (view !== chosen) setView(view);
  return (
    <Card
      title="Parameters"
      about="What the model fills in."
      actions={<Segments label="View" names={VIEWS} value={view} onChange={setView} />}
    >
      {view === "JSON" ? <JsonField {...props} label="JSON Schema" rows={8} /> : <Rows {...props} />}
    </Card>
  );
}
