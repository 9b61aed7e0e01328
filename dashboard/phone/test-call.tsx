import { PhoneOutgoing } from "lucide-react";
import { type ReactNode, useState } from "react";
import { request, withQuery } from "../api/client.ts";
import { useGet } from "../api/queries.ts";
import { type Agent, type ListedSession, type SessionRecord, textIn, valuesIn } from "../api/types.ts";
import { BAD_ENDINGS, endingName } from "../calls/wording.ts";
import { OwnWordings } from "../forms/field.tsx";
import { Form } from "../forms/form.tsx";
import type { Schema } from "../forms/schema.ts";
import { Fields, FieldsOf } from "../forms/schema-field.tsx";
import type { Wordings } from "../forms/wording.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Card } from "../ui/page.tsx";
import { Notice } from "../ui/states.tsx";
import { Time } from "../ui/table.tsx";
import type { PhoneNumber } from "./carriers.ts";

const REFRESH_MS = 2000;
const TEXT: Schema = { type: "string" };
const WORDINGS: Wordings = {
  to: { label: "Your phone number", placeholder: "+14155550123", help: "With its country code." },
};

function Progress({ id }: { id: string }): ReactNode {
  const [isOver, setOver] = useState(false);
  const record = useGet<SessionRecord>(`/sessions/${id}`, { refetchInterval: !isOver && REFRESH_MS }).data?.data;
  const reason = record?.end_reason;
  if (reason && !isOver) setOver(true);
  const fault = reason && BAD_ENDINGS[reason];
  const isAnswered = record?.transcript.some(({ kind }) => kind !== "log");
  const ongoing = isAnswered ? "You are on the line." : "Your phone should be ringing.";
  return (
    <Notice level={fault ? "warning" : "info"}>
      {fault ? fault[1] : reason ? `The test is over: ${endingName(reason).toLowerCase()}.` : ongoing}{" "}
      <a href={`#/calls/${id}`}>Open the conversation</a>
    </Notice>
  );
}

export function TestCall({ number: { number }, agent }: { number: PhoneNumber; agent: Agent }): ReactNode {
  const [placedId, setPlacedId] = useState<string>();
  const inbound = withQuery("/sessions", { assistant_id: agent.id, channel: "phone_inbound", limit: 1 });
  const [latest] = useGet<ListedSession[]>(inbound, { refetchInterval: REFRESH_MS }).data?.data ?? [];
  const needed = (agent.required_variables ?? []).filter((name) => !valuesIn(agent.variables)[name]);
  const variables: Schema = { properties: Object.fromEntries(needed.map((name) => [name, TEXT])) };
  const form = (close: () => void): ReactNode => (
    <Form<{ id: string }>
      name="test call"
      verb="Ring me"
      send={({ to, variables }) =>
        request("POST", "/calls", { assistant_id: agent.id, from: number, to: textIn(to), variables })
      }
      onDone={({ id }) => {
        setPlacedId(id);
        close();
      }}
      onCancel={close}
    >
      {(editing) => (
        <OwnWordings value={WORDINGS}>
          <p>
            {agent.name} rings you from {number}. The carrier charges as for any phone call.
          </p>
          <Fields {...editing} path="" schema={{ properties: { to: TEXT } }} />
          <FieldsOf {...editing} path="" name="variables" schema={{ properties: { variables } }} />
        </OwnWordings>
      )}
    </Form>
  );
  return (
    <Card
      title="Try it"
      about={
        <>
          Ring <a href={`tel:${number}`}>{number}</a> from your phone, or have the agent ring you.
        </>
      }
      actions={
        <DialogButton icon={PhoneOutgoing} heading="Ring my phone" content={form}>
          Ring my phone
        </DialogButton>
      }
    >
      <div role="status" className="stack">
        {placedId && <Progress key={placedId} id={placedId} />}
        {latest ? (
          <p>
            The latest phone call to {agent.name} came in on{" "}
            <a href={`#/calls/${latest.id}`}>
              <Time of={latest.created_at} />
            </a>
            .
          </p>
        ) : (
          <p className="faint">No phone call has come in to {agent.name} yet. The first will show here.</p>
        )}
      </div>
    </Card>
  );
}
