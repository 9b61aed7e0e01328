import type { ReactNode } from "react";
import { useGet } from "../api/queries.ts";
import { listIn, type Named, textIn, valuesIn } from "../api/types.ts";
import { Field, OwnWordings, useNeedsAttention } from "../forms/field.tsx";
import { Fieldset } from "../forms/fieldset.tsx";
import { ResourceForm } from "../forms/form.tsx";
import { Checkboxes } from "../forms/inputs.tsx";
import { withValue } from "../forms/schema.ts";
import { Fields, FieldsOf, type FieldsProps } from "../forms/schema-field.tsx";
import type { Wordings } from "../forms/wording.ts";
import { navigate } from "../location.ts";
import { Disclosure } from "../ui/page.tsx";
import { Select } from "../ui/select.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { type Campaign, DAYS } from "./campaign.ts";
import type { PhoneNumber } from "./carriers.ts";

const HALF_HOURS = Array.from({ length: 49 }, (_, at) => `${String(at >> 1).padStart(2, "0")}:${at % 2 ? 30 : "00"}`);
const RETRIED = {
  busy: "Line was busy",
  no_answer: "No answer",
  call_failed: "Could not connect",
  voicemail: "Reached voicemail",
};
const FOLDED = /^(?:retries|concurrency|calls_per_second|machine_detection|voicemail_message)/;

const WORDINGS: Wordings = {
  time_zone: { help: "For contacts that have none of their own." },
  start: { label: "Calling hours begin", choices: HALF_HOURS.slice(0, -1), help: "By each contact's own clock." },
  end: { label: "Calling hours end", choices: HALF_HOURS.slice(1) },
  concurrency: { label: "Phone calls at once" },
  calls_per_second: { label: "New phone calls a second" },
  max_attempts: { label: "Attempts for each contact" },
  delay_minutes: { label: "Wait between attempts (minutes)" },
  machine_detection: { label: "Detect answering machines", help: "Left alone, it is as the agent says." },
  voicemail_message: { rows: 2, placeholder: "The agent's" },
};

/** A list inside one of the campaign's groups, such as `calling_hours.days`. */
function Ticks({
  label,
  group,
  name,
  words,
  schema,
  value,
  onChange,
}: FieldsProps & { label: string; group: string; name: string; words: Record<string, string> }): ReactNode {
  const given = valuesIn(value[group]);
  return (
    <Fieldset label={label} path={`${group}.${name}`}>
      <Checkboxes
        options={Object.entries(words)}
        value={listIn(given[name] ?? schema.properties?.[group]?.properties?.[name]?.default)}
        onChange={(ticked) => onChange({ ...value, [group]: { ...given, [name]: ticked } })}
      />
    </Fieldset>
  );
}

function CampaignFields({ numbers, ...fields }: FieldsProps & { numbers: PhoneNumber[] }): ReactNode {
  const { value, onChange } = fields;
  const own = numbers.filter(({ assistant_id }) => assistant_id === value.assistant_id);
  const needsAttention = useNeedsAttention((path) => FOLDED.test(path));
  return (
    <OwnWordings value={WORDINGS}>
      <Fields
        {...fields}
        only={["name", "assistant_id"]}
        onChange={(next) =>
          onChange(next.assistant_id === value.assistant_id ? next : withValue(next, "from", undefined))
        }
      />
      {Boolean(value.assistant_id) && own.length === 0 && (
        <Notice level="warning">
          This agent has no number to ring from. <a href={`#/numbers?agent=${value.assistant_id}`}>Add one first</a>.
        </Notice>
      )}
      {own.length > 0 && (
        <Field label="Ring from" path="from">
          {(control) => (
            <Select
              {...control}
              none={`The agent's first, ${own.at(-1)?.number}`}
              options={own.map(({ number }) => [number, number])}
              value={textIn(value.from)}
              onChange={(from) => onChange(withValue(value, "from", from))}
            />
          )}
        </Field>
      )}
      <Fields {...fields} only={["time_zone"]} />
      <FieldsOf {...fields} name="calling_hours" only={["start", "end"]} />
      <Ticks {...fields} label="Days" group="calling_hours" name="days" words={DAYS} />
      <Disclosure summary={<strong>Pace, retries and voicemail</strong>} needsAttention={needsAttention}>
        <Fields {...fields} only={["concurrency", "calls_per_second"]} />
        <FieldsOf {...fields} name="retries" except={["on"]} />
        <Ticks {...fields} label="Try again after" group="retries" name="on" words={RETRIED} />
        <Fields {...fields} only={["machine_detection", "voicemail_message"]} />
      </Disclosure>
    </OwnWordings>
  );
}

export function CampaignForm({ existing, close }: { existing?: Campaign; close(): void }): ReactNode {
  return (
    <Loaded query={useGet<PhoneNumber[]>("/numbers")}>
      {(numbers) => (
        <ResourceForm<Named>
          collection="/campaigns"
          initial={{
            assistant_id: numbers[0]?.assistant_id,
            time_zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
          }}
          {...{ existing, close }}
          onDone={existing ? close : ({ id }) => navigate(`/campaigns/${id}`)}
        >
          {(fields) => <CampaignFields {...fields} numbers={numbers} />}
        </ResourceForm>
      )}
    </Loaded>
  );
}
