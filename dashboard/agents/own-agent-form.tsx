import type { ReactNode } from "react";
import type { Named } from "../api/types.ts";
import { ResourceForm } from "../forms/form.tsx";
import { Fields } from "../forms/schema-field.tsx";
import { ImportForm } from "./import-form.tsx";

export interface OwnAgentProps {
  way: "blank" | "import";
  onDone(agent: Named): void;
  onCancel(): void;
}

export function OwnAgentForm({ way, onDone, onCancel }: OwnAgentProps): ReactNode {
  if (way === "import") return <ImportForm {...{ onDone, onCancel }} />;
  return (
    <ResourceForm collection="/assistants" close={onCancel} onDone={onDone}>
      {(fields) => <Fields {...fields} only={["name", "system_prompt"]} />}
    </ResourceForm>
  );
}
