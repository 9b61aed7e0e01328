import type { ReactNode } from "react";
import { MemberName } from "../../flow/panels/name-field.tsx";
import { Fields, FieldsOf, type FieldsProps } from "../../forms/schema-field.tsx";
import { Card } from "../../ui/page.tsx";
import { PROMPT } from "./prompt-tab.tsx";

const STEPS = ["steps", "contexts", "navigation_fillers"];
const GENERAL = ["name", "description", "language", "time_zone", "languages"];
const STATE = ["variables", "required_variables", "sensitive_variables"];
const ANALYSIS = ["criteria", "schema", "summary_prompt", "data_prompt", "sentiment_prompt"];
const PRIVACY = ["privacy", "retention_days"];
const WITH_OWN_CARD = [
  ...PRIVACY,
  "model",
  "tools",
  "mcp_servers",
  "squad",
  "voice",
  "transcriber",
  "call_handling",
  "speaks_first",
  "caller_identity",
  "opening_hours",
  "public_page",
  "analysis",
];

export function SettingsTab(fields: FieldsProps): ReactNode {
  const hasSquad = Boolean(fields.value.squad);
  return (
    <>
      <Card title="General">
        {hasSquad && <MemberName leader={fields.value} seat={0} onChange={fields.onChange} />}
        <Fields {...fields} only={GENERAL} except={hasSquad ? ["name"] : []} />
      </Card>
      <Card
        title="Caller identity"
        about="The carrier's number, or the identifier that your server gives as a conversation starts."
      >
        <FieldsOf
          {...fields}
          name="caller_identity"
          onChange={(next) =>
            fields.onChange({ ...next, caller_identity: { enabled: false, ...Object(next.caller_identity) } })
          }
        />
      </Card>
      <Card title="Opening hours" about="In the time zone above. The model is told, and tools can be limited to them.">
        <FieldsOf {...fields} name="opening_hours" />
      </Card>
      <Card
        title="Analysis"
        about="With any of these set, the model sums up and judges each conversation once it has ended."
      >
        <FieldsOf {...fields} name="analysis" only={ANALYSIS} />
      </Card>
      <Card
        title="Privacy"
        about="What is kept of its conversations. The model and the tools always get the real values."
      >
        <Fields {...fields} only={PRIVACY} />
      </Card>
      <Card title="Variables" about="Values that prompts and tools can use.">
        <Fields {...fields} only={STATE} />
      </Card>
      <Fields
        {...fields}
        except={[...PROMPT, ...STEPS, ...GENERAL, ...STATE, ...WITH_OWN_CARD]}
        leads={[]}
        more="Advanced: your servers, limits and stock lines"
      />
    </>
  );
}
