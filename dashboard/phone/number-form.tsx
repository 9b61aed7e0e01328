import type { ReactNode } from "react";
import { type Reply, request } from "../api/client.ts";
import { useAll } from "../api/queries.ts";
import { type Agent, textIn, type Values } from "../api/types.ts";
import { changesBetween } from "../forms/changes.ts";
import { Field, OwnWordings, useNeedsAttention } from "../forms/field.tsx";
import { Form } from "../forms/form.tsx";
import { isUnder, useBodySchema } from "../forms/schema.ts";
import { Fields, FieldsOf, type FieldsProps } from "../forms/schema-field.tsx";
import type { Wordings } from "../forms/wording.ts";
import { navigate, useParameters } from "../location.ts";
import { Disclosure } from "../ui/page.tsx";
import { Select } from "../ui/select.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { GUIDES, type PhoneNumber, useCarriers } from "./carriers.ts";

const WORDINGS: Wordings = {
  number: { label: "Phone number", help: "One that you have at the carrier, with its country code." },
  fallback_destination: {
    label: "Fallback number",
    placeholder: "Optional",
    help: "Takes the phone calls that the agent cannot.",
  },
  max_concurrent_calls: { label: "Phone calls at once" },
  max_call_seconds: { label: "Longest phone call (seconds)" },
  max_transfers_per_call: { label: "Transfers in one phone call" },
  max_texts_per_call: { label: "Texts in one conversation" },
  max_texts_per_hour: { label: "Texts in an hour" },
  allowed_destinations: { label: "Only ring and text numbers that start with", help: "Such as +44." },
};

function NumberFields(fields: FieldsProps): ReactNode {
  const { value, onChange } = fields;
  const carriers = useCarriers();
  const name = textIn(value.carrier);
  const schema = carriers.find(({ carrier }) => carrier === name)?.credentials_schema ?? {};
  const guide = GUIDES[name];
  const usual = guide?.usual ?? Object.keys(schema.properties ?? {});
  const credentials = { ...fields, name: "credentials", schema: { properties: { credentials: schema } } };
  const rest = Object.keys(schema.properties ?? {}).filter((field) => !usual.includes(field));
  const folded = ["fallback_destination", "limits", ...rest.map((field) => `credentials.${field}`)];
  const needsAttention = useNeedsAttention((path) => folded.some((each) => isUnder(path, each)));
  return (
    <OwnWordings value={{ ...WORDINGS, ...guide?.wordings }}>
      {!value.id && (
        <Field label="Carrier" path="carrier">
          {(control) => (
            <Select
              {...control}
              options={carriers.map(({ carrier, label }) => [carrier, label])}
              value={name}
              onChange={(carrier) => onChange({ ...value, carrier, credentials: undefined })}
            />
          )}
        </Field>
      )}
      <Fields {...fields} only={value.id ? ["assistant_id"] : ["number", "assistant_id"]} />
      <FieldsOf {...credentials} only={usual} />
      <p className="help">
        {value.id
          ? "The stored credentials are never shown. Leave these empty to keep them, or give them all anew."
          : guide?.credentials}
      </p>
      <Disclosure summary={<strong>More settings</strong>} needsAttention={needsAttention}>
        <FieldsOf {...credentials} only={rest} />
        <Fields {...fields} only={["fallback_destination"]} />
        <FieldsOf {...fields} name="limits" />
      </Disclosure>
    </OwnWordings>
  );
}

async function save(existing: PhoneNumber | undefined, values: Values): Promise<Reply<PhoneNumber>> {
  const { data, findings } = await (existing
    ? request<PhoneNumber>("PATCH", `/numbers/${existing.id}`, changesBetween({ ...existing }, values))
    : request<PhoneNumber>("POST", "/numbers", values));
  // The number's page has a step for each of these, with its fix.
  return { data, findings: findings?.filter(({ path }) => path !== "" && path !== "assistant_id") };
}

export function NumberForm({ existing, close }: { existing?: PhoneNumber; close(): void }): ReactNode {
  const [{ agent }] = useParameters();
  const agents = useAll<Agent>("/assistants").data?.data;
  const schema = useBodySchema("/numbers");
  if (agents?.length === 0)
    return (
      <Notice>
        A number needs an agent to answer it. <a href="#/agents">Make one first</a>.
      </Notice>
    );
  const fresh = { carrier: "twilio", assistant_id: agent ?? (agents?.length === 1 ? agents[0]?.id : undefined) };
  return (
    <Loaded query={schema}>
      {(body) => (
        <Form<PhoneNumber>
          name={`number ${existing?.id}`}
          subject="numbers"
          initial={{ ...(existing ?? fresh) }}
          verb={existing ? "Save" : "Add"}
          send={(values) => save(existing, values)}
          onDone={existing ? close : ({ id }) => navigate(`/numbers/${id}`)}
          onCancel={close}
        >
          {(editing) => <NumberFields {...editing} schema={body} path="" />}
        </Form>
      )}
    </Loaded>
  );
}
