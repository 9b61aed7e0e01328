import type { ReactNode } from "react";
import { type Reply, request } from "../api/client.ts";
import { type Tool, textIn, type Values, valuesIn } from "../api/types.ts";
import { Form } from "../forms/form.tsx";
import type { Editing } from "../forms/inputs.tsx";
import { useBodySchema } from "../forms/schema.ts";
import { Fields } from "../forms/schema-field.tsx";
import { SourceField } from "../forms/source-field.tsx";
import { Badge } from "../ui/badge.tsx";
import { inWords } from "../ui/format.ts";
import { Loaded } from "../ui/states.tsx";
import { type Added, type Candidate, idsOf, ListThenPick, type SourceProps } from "./tool-choice.tsx";

const importTools = (fields: Values): Promise<Reply<{ tools: Tool[] }>> => request("POST", "/tools/import", fields);

/** A route's own fields: some at once, and the others behind a fold. */
function Options({
  route,
  first = [],
  more,
  ...editing
}: Editing<Values> & { route: string; first?: string[]; more: string[] }): ReactNode {
  return (
    <Loaded query={useBodySchema(route)}>
      {(schema) => <Fields {...editing} schema={schema} path="" leads={first} only={more} />}
    </Loaded>
  );
}

export function FromCurl({ onAdded, onCancel }: SourceProps): ReactNode {
  return (
    <Form<Added>
      name="tool from curl"
      subject="import"
      verb="Add the tool"
      send={(values) => importTools({ curl: "", ...values })}
      onDone={(added) => onAdded(idsOf(added))}
      onCancel={onCancel}
    >
      {(editing) => (
        <>
          <SourceField
            {...editing}
            path="curl"
            label="curl command"
            placeholder="curl https://shop.example/orders/{id}"
            help="Write {name} for what the model fills in. A key in it becomes a credential. Nothing is run."
          />
          <Options {...editing} route="/tools/import" first={["name", "description"]} more={["arguments", "values"]} />
        </>
      )}
    </Form>
  );
}

export function FromOpenApi(props: SourceProps): ReactNode {
  const list = async (values: Values): Promise<Candidate[]> =>
    (await importTools({ ...values, openapi: values.openapi ?? "", dry_run: true })).data.tools.map(
      ({ key, description, metadata }) => {
        const id = textIn(valuesIn(metadata).operation);
        return { id, name: key, description: `${id} · ${description}` };
      },
    );
  return (
    <ListThenPick
      {...props}
      subject="import"
      source="openapi"
      listVerb="List operations"
      list={list}
      add={(values, operations) => importTools({ ...values, operations })}
    >
      {(editing) => (
        <>
          <SourceField {...editing} path="openapi" label="OpenAPI document" help="OpenAPI 3, in JSON or YAML." />
          <Options {...editing} route="/tools/import" more={["server_url", "values"]} />
        </>
      )}
    </ListThenPick>
  );
}

export function FromMcp(props: SourceProps): ReactNode {
  const list = async (values: Values): Promise<Candidate[]> =>
    (await request<{ tools: Tool[] }>("POST", "/mcp/verify", values)).data.tools.map(
      ({ name, description, risk_level }) => ({
        id: name,
        name,
        description,
        badge: <Badge>{inWords(risk_level)}</Badge>,
      }),
    );
  return (
    <ListThenPick
      {...props}
      subject="mcp"
      source="url"
      listVerb="Verify"
      list={list}
      add={(values, tools) => request("POST", "/mcp/tools", { ...values, tools })}
    >
      {(editing) => (
        <Options
          {...editing}
          route="/mcp/tools"
          first={["url", "token", "confirmation"]}
          more={["credential_id", "prefix", "timeout_seconds", "send_caller", "headers"]}
        />
      )}
    </ListThenPick>
  );
}
