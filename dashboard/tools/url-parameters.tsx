import type { ReactNode } from "react";
import { listIn, textIn, type Values, valuesIn } from "../api/types.ts";
import { Group } from "../forms/field.tsx";
import { type Editing, TextInput } from "../forms/inputs.tsx";
import { withValue } from "../forms/schema.ts";

const PLACEHOLDER = /\{\{ *([\w-]+) *\}\}|\{\{[^{}]*\}\}|\{([\w-]+)\}/g;

const declaredIn = (config: Values): Values[] => listIn(config.path_parameters).map(valuesIn);

/** The config of a request, with a parameter for each `{name}` in its URL and for no other. */
export function withUrlParameters(config: Values): Values {
  const before = declaredIn(config);
  const known = (wanted: unknown): Values | undefined => before.find(({ name }) => name === wanted);
  // In double braces it is a variable, unless it has been declared.
  const found = [...textIn(config.url).matchAll(PLACEHOLDER)].map(
    ([, doubled, single]) => single ?? (known(doubled) && doubled),
  );
  const names = [...new Set(found.filter((name) => name !== undefined))];
  // One that is being renamed keeps its description.
  const renamed = before.filter(({ name }) => !names.includes(textIn(name)));
  const declared = names.map((name) => known(name) ?? { ...renamed.shift(), name });
  return withValue(config, "path_parameters", declared.length > 0 ? declared : undefined);
}

interface UrlParametersProps extends Editing<Values> {
  /** That of the config. */
  path: string;
  /** Those that the tool's own parameters describe. */
  except: string[];
}

export function UrlParameters({ path, except, value: config, onChange }: UrlParametersProps): ReactNode {
  const declared = declaredIn(config);
  if (declared.length === 0) return null;
  const describe = (index: number, description: unknown): void =>
    onChange({
      ...config,
      path_parameters: declared.with(index, withValue(declared[index] ?? {}, "description", description)),
    });
  return (
    <Group label="From the URL" path={`${path}.path_parameters`}>
      {declared.map(({ name, description }, index) => (
        <div key={index} className="pair">
          <code>{textIn(name)}</code>
          {except.includes(textIn(name)) ? (
            <span className="help">As described below.</span>
          ) : (
            <TextInput
              aria-label={`Description of ${name}`}
              placeholder="What the model should put here"
              value={description}
              onChange={(text) => describe(index, text)}
            />
          )}
        </div>
      ))}
    </Group>
  );
}
