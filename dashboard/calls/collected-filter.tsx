import type { ReactNode } from "react";
import { useAll } from "../api/queries.ts";
import { type Agent, listIn, type Values, valuesIn } from "../api/types.ts";
import { useParameters } from "../location.ts";
import { inWords } from "../ui/format.ts";
import { SearchInput } from "../ui/search-input.tsx";
import { type Option, Select } from "../ui/select.tsx";

const YES_OR_NO: Option[] = [
  ["true", "Yes"],
  ["false", "No"],
];

/** Each field of a JSON Schema that holds a value, by the path that the search takes. A list stands for its items. */
function fieldsOf(given: unknown, path: string[] = []): [path: string, schema: Values][] {
  const schema = valuesIn(given);
  if (schema.items) return fieldsOf(schema.items, path);
  const inner = Object.entries(valuesIn(schema.properties));
  if (inner.length > 0) return inner.flatMap(([name, field]) => fieldsOf(field, [...path, name]));
  return path.length > 0 ? [[path.join("."), schema]] : [];
}

/** Filters by one of the fields that the agents' analyses collect. */
export function CollectedFilter(): ReactNode {
  const [{ assistant_id, data = "" }, change] = useParameters();
  const agents = useAll<Agent>("/assistants").data?.data ?? [];
  const fields = agents
    .filter(({ id }) => !assistant_id || id === assistant_id)
    .flatMap(({ analysis }) => fieldsOf(valuesIn(analysis).schema));
  const [, field = "", value] = /^([^:]+):(.*)$/s.exec(data) ?? [];
  if (fields.length === 0 && !field) return null;
  const schemas = fields.filter(([path]) => path === field).map(([, schema]) => schema);
  const choices = schemas.some(({ type }) => [type].flat().includes("boolean"))
    ? YES_OR_NO
    : [...new Set(schemas.flatMap((schema) => listIn(schema.enum)))]
        .filter((choice) => choice !== null)
        .map((choice): Option => [String(choice), inWords(String(choice))]);
  const onChange = (next: string = ""): void => change({ data: `${field}:${next}` });
  return (
    <>
      <Select
        aria-label="Collected data"
        none="Any collected data"
        options={[...new Map(fields).keys()].map((path) => [path, inWords(path)])}
        value={field}
        onChange={(next) => change({ data: next && `${next}:` })}
      />
      {field &&
        (choices.length > 0 ? (
          <Select aria-label="Its value" none="Any value" options={choices} {...{ value, onChange }} />
        ) : (
          <SearchInput label="Its value" {...{ value, onChange }} />
        ))}
    </>
  );
}
