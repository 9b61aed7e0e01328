import type { ReactNode } from "react";
import { textIn, valuesIn } from "../../api/types.ts";
import { Fields, FieldsOf, type FieldsProps } from "../../forms/schema-field.tsx";
import { Card } from "../../ui/page.tsx";

export const PROMPT = ["system_prompt", "first_message"];

export function PromptTab(fields: FieldsProps): ReactNode {
  const needsUrl = textIn(valuesIn(fields.value.model).provider).startsWith("custom");
  const leads = ["provider", "name", ...(needsUrl ? ["base_url"] : []), "temperature", "max_tokens", "fallbacks"];
  return (
    <>
      <Card title="Instructions">
        <Fields {...fields} only={PROMPT} />
      </Card>
      <Card title="Model" about="Decides what to say, and which tools to use.">
        <FieldsOf {...fields} name="model" leads={leads} more="Reasoning, sampling and own key" />
      </Card>
    </>
  );
}
