import type { ReactNode } from "react";
import type { Workspace } from "../../src/definitions/workspace.ts";
import { request } from "../api/client.ts";
import { listIn, type Values, valuesIn } from "../api/types.ts";
import { OwnWordings } from "../forms/field.tsx";
import { Form } from "../forms/form.tsx";
import { Checkboxes } from "../forms/inputs.tsx";
import { useBodySchema } from "../forms/schema.ts";
import { Fields, FieldsOf, type FieldsProps } from "../forms/schema-field.tsx";
import type { Wordings } from "../forms/wording.ts";
import type { Option } from "../ui/select.tsx";
import { Loaded } from "../ui/states.tsx";
import { useProviders } from "./providers.ts";

export const LIMITS: Record<keyof Workspace["limits"], string> = {
  max_concurrent_calls: "Spoken conversations at once",
  conversations_per_minute: "New conversations a minute",
  requests_per_minute: "API requests a minute",
};

const WORDINGS: Wordings = {
  ...Object.fromEntries(
    Object.entries(LIMITS).map(([name, label]) => [name, { label, help: undefined, placeholder: "No limit" }]),
  ),
  retention_days: {
    label: "Days to keep conversations",
    placeholder: "No limit of its own",
    help: "Ended conversations that are older are deleted for good, also those that you have now.",
  },
  values: {
    label: "Values",
    help: "An agent that is pushed from a folder reads each as {{workspace.NAME}}. Not for secrets.",
  },
  credentials: {
    label: "Credentials that it may use",
    help: "Names of those in the gateway's environment, or * for all.",
  },
  addresses: {
    label: "Private addresses that it may reach",
    help: "Such as http://10.0.0.5:3000, or * for all that the gateway allows.",
  },
};

/** A PATCH keeps what it does not name, so what was emptied is sent as null. */
function changesOf(before: Values, after: Values): Values {
  return Object.fromEntries(
    Object.keys({ ...before, ...after }).map((name) => {
      const isGroup = ["limits", "grants", "values"].includes(name);
      if (!isGroup) return [name, after[name] ?? null];
      const emptied = Object.keys(valuesIn(before[name])).map((entry) => [entry, null]);
      return [name, { ...Object.fromEntries(emptied), ...valuesIn(after[name]) }];
    }),
  );
}

function Grants(fields: FieldsProps): ReactNode {
  const { value, onChange } = fields;
  const grants = valuesIn(value.grants);
  const granted = listIn(grants.providers);
  const providers =
    useProviders().data?.data.filter(({ name, source }) => source === "gateway" || granted.includes(name)) ?? [];
  const options: Option[] = [
    ["*", "Everything"],
    ...providers.map(({ name, label }): Option => [name, label]),
    ["sip", "SIP trunks"],
    ["local", "Any local embedding model"],
  ];
  return (
    <>
      <fieldset className="field">
        <legend>What it may use of the gateway's</legend>
        <p className="help">Only keys in the gateway's environment can be shared. It can also add its own.</p>
        <Checkboxes
          options={options}
          value={granted}
          onChange={(next) => onChange({ ...value, grants: { ...grants, providers: next } })}
        />
      </fieldset>
      <FieldsOf {...fields} name="grants" only={["credentials", "addresses"]} />
    </>
  );
}

interface WorkspaceFormProps<Data> {
  /** Without it, a new one is made. */
  existing?: Workspace;
  path: string;
  parts: ("name" | "retention_days" | "values" | "limits" | "grants")[];
  outcome?(data: Data): ReactNode;
  close(): void;
}

export function WorkspaceForm<Data>({ existing, path, parts, outcome, close }: WorkspaceFormProps<Data>): ReactNode {
  const initial: Values = existing ? Object.fromEntries(parts.map((part) => [part, existing[part]])) : {};
  return (
    <Loaded query={useBodySchema("/workspaces")}>
      {(schema) => (
        <Form<Data>
          name={`form ${path} ${parts}`}
          {...{ initial, outcome }}
          verb={existing ? "Save" : "Create"}
          send={(values) =>
            existing ? request("PATCH", path, changesOf(initial, values)) : request("POST", path, values)
          }
          onDone={close}
          onCancel={close}
        >
          {(editing) => {
            const fields = { ...editing, schema, path: "" };
            return (
              <OwnWordings value={WORDINGS}>
                <Fields {...fields} only={parts.filter((part) => part !== "limits" && part !== "grants")} />
                {parts.includes("grants") && <Grants {...fields} />}
                {parts.includes("limits") && <FieldsOf {...fields} name="limits" />}
              </OwnWordings>
            );
          }}
        </Form>
      )}
    </Loaded>
  );
}
