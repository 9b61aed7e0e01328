import type { ReactNode } from "react";
import { Fields, FieldsOf, type FieldsProps } from "../../forms/schema-field.tsx";
import { Card } from "../../ui/page.tsx";

const CHOICE = ["provider", "name"];
const TURNS = ["barge_in", "protect_first_message"];
const TIMING = [
  "endpoint_ms",
  "min_endpoint_ms",
  "unfinished_endpoint_ms",
  "turn_model",
  "barge_in_min_words",
  "barge_in_sound_ms",
  "barge_in_phrases",
  "barge_in_ignored_phrases",
  "filler_delay_ms",
  "speculate",
];

export function VoiceTab(fields: FieldsProps): ReactNode {
  const handling = { ...fields, name: "call_handling" };
  return (
    <>
      <Card title="Voice" about="Speaks the agent's words.">
        <FieldsOf {...fields} name="voice" leads={CHOICE} more="Speed, model and fallbacks" />
        <FieldsOf {...handling} only={["pronunciations"]} />
      </Card>
      <Card title="Transcriber" about="Turns the caller's speech into text.">
        <FieldsOf {...fields} name="transcriber" leads={CHOICE} more="Own key and fallbacks" />
        <FieldsOf {...handling} only={["hints"]} />
      </Card>
      <Card title="Turn-taking">
        <Fields {...fields} only={["speaks_first"]} />
        <FieldsOf {...handling} only={TIMING} leads={TURNS} more="Timing and interruptions" />
      </Card>
      <Card title="On the line">
        <FieldsOf
          {...handling}
          except={[...TURNS, ...TIMING, "pronunciations", "hints"]}
          leads={["record", "background_sound", "background_volume", "max_duration_seconds"]}
          more="Silence, hanging up and voicemail"
        />
      </Card>
    </>
  );
}
