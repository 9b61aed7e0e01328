import type { ReactNode } from "react";
import { type Reply, request } from "../api/client.ts";
import { type Named, textIn, type Values } from "../api/types.ts";
import { Form } from "../forms/form.tsx";
import { SourceField } from "../forms/source-field.tsx";
import { toast } from "../ui/toast.tsx";

/** With no findings, as the agent's own page lists them. */
async function importAgent({ file }: Values): Promise<Reply<Named>> {
  const text = textIn(file);
  const isUrl = /^https?:\/\/\S+$/.test(text.trim());
  const { data } = await request<Named>("POST", "/assistants/import", isUrl ? { swml_url: text.trim() } : text);
  toast(`${data.name} is imported and published`);
  return { data };
}

export function ImportForm(props: { onDone(agent: Named): void; onCancel(): void }): ReactNode {
  return (
    <Form<Named> {...props} name="import an agent" verb="Import and publish" send={importAgent}>
      {(editing) => (
        <SourceField
          label="Agent file"
          path="file"
          help="JSON or YAML: native, SignalWire, Vapi, Retell, ElevenLabs or Telenow. Or the URL of an SWML agent. What is left to do is then listed on the agent."
          {...editing}
        />
      )}
    </Form>
  );
}
