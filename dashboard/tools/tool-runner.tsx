import { Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import { request } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { type Agent, listIn, type ToolCall, type Values, valuesIn } from "../api/types.ts";
import { CallCard } from "../calls/call-card.tsx";
import type { Editor } from "../drafts/use-editor.ts";
import { Field, FormContext } from "../forms/field.tsx";
import { type Editing, JsonField, memberOf, TextInput } from "../forms/inputs.tsx";
import { Fields } from "../forms/schema-field.tsx";
import { refuseUnparsed } from "../forms/unparsed.ts";
import { Button } from "../ui/button.tsx";
import { Disclosure } from "../ui/page.tsx";
import { Failure } from "../ui/states.tsx";

type Identity = Agent["caller_identity"];

/** Edits `{identifier, variables}`. */
export function CallerFields({ identity, ...caller }: Editing<Values> & { identity: Identity }): ReactNode {
  return (
    <>
      {identity?.enabled && (
        <Field label={identity.label || "Identifier"} path="identifier">
          {(control) => <TextInput {...control} {...memberOf(caller, "identifier")} />}
        </Field>
      )}
      <JsonField
        label="Variables"
        path="variables"
        placeholder='{"name": "value"}'
        rows={2}
        {...memberOf(caller, "variables")}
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
      <Button tone="primary" type="submit" icon={Play} busy={run.isPending} className="add">
        Run
      </Button>
      <Failure error={run.error} />
      <div aria-live="polite">{run.data && <CallCard call={run.data.data} startsOpen />}</div>
    </form>
  );
}
