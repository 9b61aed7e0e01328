import { Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import { request } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { type Agent, listIn, type ToolCall, type Values, valuesIn } from "../api/types.ts";
import { CallCard } from "../calls/call-card.tsx";
import type { Editor } from "../drafts/use-editor.ts";
import { Pairs } from "../forms/controls/pairs.tsx";
import { Field, FormContext } from "../forms/field.tsx";
import { type Editing, memberOf, TextInput } from "../forms/inputs.tsx";
import { unlessEmpty } from "../forms/schema.ts";
import { Fields } from "../forms/schema-field.tsx";
import { refuseUnparsed } from "../forms/unparsed.ts";
import { Button } from "../ui/button.tsx";
import { inWords } from "../ui/format.ts";
import { Disclosure } from "../ui/page.tsx";
import { Failure } from "../ui/states.tsx";

type Identity = Agent["caller_identity"];

interface CallerFieldsProps extends Editing<Values> {
  identity: Identity;
  /** The variables that a conversation must be given. */
  required?: string[];
  /** Those that it may be given. */
  offered?: string[];
}

/** Edits `{identifier, variables}`. */
export function CallerFields({ identity, required = [], offered = [], ...caller }: CallerFieldsProps): ReactNode {
  const { value, onChange } = memberOf(caller, "variables");
  const variables = { value: valuesIn(value), onChange };
  // One that is written into the list below stays there, or its row would vanish under the typing.
  const [listed, setListed] = useState<string[]>([]);
  const named = [...new Set([...required, ...offered.filter((name) => !listed.includes(name))])];
  const those = (areNamed: boolean): Values =>
    Object.fromEntries(Object.entries(variables.value).filter(([name]) => named.includes(name) === areNamed));
  const others = unlessEmpty(those(false));
  return (
    <>
      {identity?.enabled && (
        <Field label={identity.label || "Identifier"} path="identifier">
          {(control) => <TextInput {...control} {...memberOf(caller, "identifier")} />}
        </Field>
      )}
      {named.map((name) => (
        <Field
          key={name}
          label={inWords(name)}
          path={`variables.${name}`}
          help={required.includes(name) ? "The agent requires it." : undefined}
        >
          {(control) => <TextInput {...control} {...memberOf(variables, name)} />}
        </Field>
      ))}
      <Pairs
        path="variables"
        wording={{ label: "Variables", holds: "anything" }}
        value={others}
        onChange={(next) => {
          setListed(Object.keys(valuesIn(next)));
          onChange({ ...those(true), ...valuesIn(next) });
        }}
      />
    </>
  );
}

/** What the form shows: nothing of a parameter that has since gone, and false for a required switch that is left off. */
function argumentsFor({ properties, required }: Values, typed: Values): Values {
  return Object.fromEntries(
    Object.entries(valuesIn(properties)).flatMap(([name, property]) => {
      const { type, default: usual = false } = valuesIn(property);
      const value = typed[name] ?? (type === "boolean" && listIn(required).includes(name) ? usual : undefined);
      return value === undefined ? [] : [[name, value]];
    }),
  );
}

interface ToolRunnerProps {
  /** The route that runs it. */
  path: string;
  name?: string;
  parameters: unknown;
  identity?: Identity;
  /** Its edits are saved first. */
  editor: Editor;
}

/** Runs one tool, with no model. */
export function ToolRunner({ path, name, parameters, identity, editor }: ToolRunnerProps): ReactNode {
  const schema = valuesIn(parameters);
  const [typed, setGiven] = useState<Values>({});
  const given = argumentsFor(schema, typed);
  const [caller, setCaller] = useState<Values>({});
  const run = useAction(async () => {
    refuseUnparsed({ ...caller, arguments: given });
    await editor.settle();
    const { identifier, variables } = caller;
    return request<ToolCall>("POST", path, { name, arguments: given, variables, caller: { identifier } });
  });
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        run.mutate();
      }}
    >
      <p className="faint">
        The draft really runs, with no model and no confirmation.{editor.isDirty && " Your edits are saved first."}
      </p>
      <FormContext value={{ subject: "arguments", findings: [] }}>
        {Object.keys(valuesIn(schema.properties)).length > 0 && (
          <Fields schema={schema} path="" value={given} onChange={setGiven} />
        )}
        <Disclosure summary={<strong>Caller and variables</strong>}>
          <CallerFields identity={identity} value={caller} onChange={setCaller} />
        </Disclosure>
      </FormContext>
      <Button tone="primary" needs="editor" type="submit" icon={Play} busy={run.isPending} className="add">
        Run
      </Button>
      <Failure error={run.error} />
      <div aria-live="polite">{run.data && <CallCard call={run.data.data} startsOpen />}</div>
    </form>
  );
}
