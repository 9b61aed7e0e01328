import { Link2, Phone } from "lucide-react";
import type { ReactNode } from "react";
import { useAgentNames, useGet } from "../api/queries.ts";
import { ResourceForm } from "../forms/form.tsx";
import type { Schema } from "../forms/schema.ts";
import { Fields, type FieldsProps } from "../forms/schema-field.tsx";
import { Badge } from "../ui/badge.tsx";
import { Code } from "../ui/code.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { counted, inWords } from "../ui/format.ts";
import { Page } from "../ui/page.tsx";
import { DeleteButton, EditButton, NewButton } from "../ui/row-actions.tsx";
import { Empty, Notice } from "../ui/states.tsx";
import { type Column, List, Subject } from "../ui/table.tsx";

const REFRESH_MS = 5000;

interface PhoneNumber {
  id: string;
  number: string;
  carrier: string;
  assistant_id: string;
  active_calls: number;
  fault: string | null;
}

interface Carrier {
  carrier: string;
  label: string;
  credentials_schema: Schema;
}

const useCarriers = (): Carrier[] => useGet<Carrier[]>("/carriers", { staleTime: "static" }).data?.data ?? [];

function NumberFields({ schema, ...fields }: FieldsProps): ReactNode {
  const { value, onChange } = fields;
  const credentials = useCarriers().find(({ carrier }) => carrier === value.carrier)?.credentials_schema;
  const required = value.id ? schema.required?.filter((name) => name !== "credentials") : schema.required;
  return (
    <Fields
      {...fields}
      schema={{ required, properties: { ...schema.properties, credentials: credentials ?? {} } }}
      only={[
        "number",
        "carrier",
        "assistant_id",
        "fallback_destination",
        ...(credentials ? ["credentials"] : []),
        "limits",
      ]}
      onChange={(next) => onChange(next.carrier === value.carrier ? next : { ...next, credentials: undefined })}
    />
  );
}

function Urls({ of: number }: { of: PhoneNumber }): ReactNode {
  const urls = Object.entries(number).filter(([name, url]) => name.endsWith("_url") && url);
  return (
    <>
      {number.fault && <Notice level="warning">{number.fault}</Notice>}
      <p>
        {urls.length > 0
          ? "Give these to the carrier. They hold a secret, so keep them private."
          : "This number has no URLs to give to a carrier."}
      </p>
      {urls.map(([name, url]) => (
        <Code key={name} label={inWords(name)} value={url} />
      ))}
    </>
  );
}

const formFor =
  (existing?: PhoneNumber) =>
  (close: () => void): ReactNode => (
    <ResourceForm<PhoneNumber>
      collection="/numbers"
      {...{ existing, close }}
      outcome={existing ? undefined : (number) => <Urls of={number} />}
    >
      {(fields) => <NumberFields {...fields} />}
    </ResourceForm>
  );

export function NumberList(): ReactNode {
  const nameOf = useAgentNames();
  const carriers = useCarriers();
  const columns: Column<PhoneNumber>[] = [
    {
      name: "Number",
      cell: ({ number, carrier, fault }) => (
        <Subject detail={fault ?? carriers.find((other) => other.carrier === carrier)?.label}>{number}</Subject>
      ),
    },
    {
      name: "Agent",
      kind: "minor",
      cell: ({ assistant_id }) => <a href={`#/agents/${assistant_id}`}>{nameOf(assistant_id)}</a>,
    },
    {
      name: "Status",
      kind: "minor",
      cell: ({ fault, active_calls }) =>
        fault ? (
          <Badge tone="bad">Fault</Badge>
        ) : active_calls > 0 ? (
          <Badge tone="live">{counted(active_calls, "call")}</Badge>
        ) : (
          <Badge>Idle</Badge>
        ),
    },
    {
      name: "Actions",
      kind: "actions",
      cell: (bound) => (
        <>
          <DialogButton
            tone="quiet"
            icon={Link2}
            label={`URLs of ${bound.number}`}
            heading={`URLs of ${bound.number}`}
            content={() => <Urls of={bound} />}
          />
          <EditButton heading={`Edit ${bound.number}`} content={formFor(bound)} />
          <DeleteButton
            path={`/numbers/${bound.id}`}
            verb="Unbind"
            subject={bound.number}
            consequence="Its calls are no longer answered. The number stays yours at the carrier."
          />
        </>
      ),
    },
  ];
  return (
    <Page
      title="Numbers"
      about="Phone numbers and SIP trunks, each answered by one agent."
      actions={<NewButton heading="Bind a number" content={formFor()} />}
    >
      <List
        query={useGet<PhoneNumber[]>("/numbers", { refetchInterval: REFRESH_MS })}
        columns={columns}
        empty={
          <Empty icon={Phone} title="No numbers yet">
            Buy one from your carrier, and bind it here. The gateway needs a public address, in CALLWRIGHT_PUBLIC_URL.
          </Empty>
        }
      />
    </Page>
  );
}
