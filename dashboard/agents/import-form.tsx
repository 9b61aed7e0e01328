import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type Reply, request } from "../api/client.ts";
import { type Named, textIn, type Values } from "../api/types.ts";
import { Form } from "../forms/form.tsx";
import type { Editing } from "../forms/inputs.tsx";
import { SourceField } from "../forms/source-field.tsx";
import { Button } from "../ui/button.tsx";
import { toast } from "../ui/toast.tsx";

/** With no findings, as the agent's own page lists them. */
async function importAgent({ file, ...further }: Values): Promise<Reply<Named>> {
  const texts = [file, ...Object.values(further)].map((text) => textIn(text).trim()).filter(Boolean);
  const text = texts.length > 1 ? `[${texts.join(",\n")}]` : textIn(file);
  const isUrl = /^https?:\/\/\S+$/.test(text.trim());
  const { data } = await request<Named>("POST", "/assistants/import", isUrl ? { swml_url: text.trim() } : text);
  toast(`${data.name} is imported and published`);
  return { data };
}

function Files({ value, onChange }: Editing<Values>): ReactNode {
  const [count, setCount] = useState(Object.keys(value).filter((name) => name !== "file").length);
  return (
    <>
      <SourceField
        label="Agent file"
        path="file"
        help="JSON or YAML: native, SignalWire, Vapi, Retell, ElevenLabs or Telenow. Or the URL of an SWML agent."
        {...{ value, onChange }}
      />
      {Array.from({ length: count }, (_, at) => (
        <SourceField
          key={at}
          label={`Further file ${at + 1}`}
          path={`further_${at}`}
          help="JSON: the export of tools, squad members, an LLM or a flow that the agent names by id alone."
          {...{ value, onChange }}
        />
      ))}
      <Button tone="quiet" className="add" icon={Plus} onClick={() => setCount(count + 1)}>
        Add the export of its tools, members or LLM
      </Button>
    </>
  );
}

export function ImportForm(props: { onDone(agent: Named): void; onCancel(): void }): ReactNode {
  return (
    <Form<Named> {...props} name="import an agent" verb="Import and publish" send={importAgent}>
      {(editing) => <Files {...editing} />}
    </Form>
  );
}
