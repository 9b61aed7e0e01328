import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import type { HookEvent, ShownHook } from "../../src/deliveries/webhooks/hook-settings.ts";
import { listIn, textIn, valuesIn } from "../api/types.ts";
import { OwnWordings } from "../forms/field.tsx";
import { Fieldset } from "../forms/fieldset.tsx";
import { ResourceForm } from "../forms/form.tsx";
import { Checkboxes, type Editing, memberOf, type Notation, useWritten } from "../forms/inputs.tsx";
import { Fields, type FieldsProps } from "../forms/schema-field.tsx";
import type { Wordings } from "../forms/wording.ts";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { masked, unmasked } from "./masked-url.ts";

export const EVENT_NAMES: Record<HookEvent, string> = {
  "call.started": "Conversation started",
  "tool.invoked": "Tool call finished",
  "call.ended": "Conversation ended",
  "transcript.ready": "Transcript ready",
  "call.analyzed": "Analysis ready",
};

const WORDINGS: Wordings = {
  include_transcript: { label: "Include the transcript", help: "When a conversation ends, and with its analysis." },
  enabled: { label: "Send events" },
};

const HEADERS: Notation<[name: string, value: unknown][]> = {
  write: (value) => Object.entries(valuesIn(value)),
  read: (pairs) => Object.fromEntries(pairs.filter((pair) => pair.some(Boolean))),
};

/** A webhook's headers are there to hold its receiver's key, so their values are masked. */
function Headers(editing: Editing): ReactNode {
  const [pairs, setPairs] = useWritten(editing, HEADERS);
  return (
    <Fieldset label="Headers" path="headers">
      {pairs.map(([name, value], index) => (
        <div key={index} className="pair">
          <input
            aria-label={`Headers: name ${index + 1}`}
            placeholder="Authorization"
            value={name}
            onChange={({ target }) => setPairs(pairs.with(index, [target.value, value]))}
          />
          <input
            aria-label={`Headers: value ${index + 1}`}
            placeholder="Value"
            type="password"
            autoComplete="new-password"
            value={String(value)}
            onChange={({ target }) => setPairs(pairs.with(index, [name, target.value]))}
          />
          <Button
            tone="quiet"
            icon={X}
            label={`Headers: remove ${index + 1}`}
            onClick={() => setPairs(pairs.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button className="add" icon={Plus} label="Add to Headers" onClick={() => setPairs([...pairs, ["", ""]])}>
        Add
      </Button>
    </Fieldset>
  );
}

function HookFields(fields: FieldsProps): ReactNode {
  const events = memberOf(fields, "events");
  const url = textIn(fields.value.target_url);
  return (
    <OwnWordings value={WORDINGS}>
      <Fields
        {...fields}
        only={["target_url", "assistant_id"]}
        value={{ ...fields.value, target_url: masked(url) }}
        onChange={(next) => fields.onChange({ ...next, target_url: unmasked(textIn(next.target_url), url) })}
      />
      <Fieldset label="Events" path="events">
        <Checkboxes options={Object.entries(EVENT_NAMES)} {...events} value={listIn(events.value)} />
      </Fieldset>
      <Headers {...memberOf(fields, "headers")} />
      <Fields {...fields} only={["include_transcript", "enabled"]} />
    </OwnWordings>
  );
}

const showSecret = ({ signing_secret }: { signing_secret: string }): ReactNode => (
  <Code label="Its signing secret, shown this once" value={signing_secret} />
);

export function WebhookForm({ existing, close }: { existing?: ShownHook; close(): void }): ReactNode {
  return (
    <ResourceForm
      collection="/hooks"
      initial={{ events: Object.keys(EVENT_NAMES) }}
      outcome={existing ? undefined : showSecret}
      {...{ existing, close }}
    >
      {(fields) => <HookFields {...fields} />}
    </ResourceForm>
  );
}
