import type { ReactNode } from "react";
import { Fields, FieldsOf, type FieldsProps } from "../../forms/schema-field.tsx";
import { Card, Disclosure } from "../../ui/page.tsx";

export const PROMPT = ["system_prompt", "first_message"];
const MODEL = ["provider", "name", "temperature", "max_tokens"];

export function PromptTab(fields: FieldsProps): ReactNode {
  return (
    <>
      <Card title="Instructions">
        <Fields {...fields} only={PROMPT} />
      </Card>
      <Card title="Model" about="With no provider: the first one that has a key, or else the local model.">
        <FieldsOf {...fields} name="model" only={MODEL} />
        <Disclosure summary={<strong>Sampling, endpoint and fallbacks</strong>}>
          <FieldsOf {...fields} name="model" except={MODEL} />
        </Disclosure>
      </Card>
    </>
  );
}
