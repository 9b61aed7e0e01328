import type { ReactNode } from "react";
import { Fields, FieldsOf, type FieldsProps } from "../../forms/schema-field.tsx";
import { Card } from "../../ui/page.tsx";

const TURNS = [
  "endpoint_ms",
  "min_endpoint_ms",
  "unfinished_endpoint_ms",
  "turn_model",
  "barge_in_min_words",
  "barge_in_sound_ms",
  "barge_in",
  "protect_first_message",
  "speculate",
  "record",
];

export function VoiceTab(fields: FieldsProps): ReactNode {
  return (
    <>
      <Card title="Voice" about="Speaks the agent's words.">
        <FieldsOf {...fields} name="voice" />
      </Card>
      <Card title="Transcriber" about="Turns the caller's speech into text.">
        <FieldsOf {...fields} name="transcriber" />
      </Card>
      <Card title="Turn-taking">
        <FieldsOf {...fields} name="call_handling" only={TURNS} />
        <Fields {...fields} only={["speaks_first"]} />
      </Card>
      <Card title="Call handling">
        <FieldsOf {...fields} name="call_handling" except={TURNS} />
      </Card>
    </>
  );
}
