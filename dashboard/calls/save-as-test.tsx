import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { apiUrl, fetchJson } from "../api/client.ts";
import { ActionButton } from "../ui/button.tsx";

/** A plain link would hide the reason for a refusal. */
export function SaveAsTest({ id }: { id: string }): ReactNode {
  const url = apiUrl(`/sessions/${id}/scenario`);
  const save = async (): Promise<void> => {
    const response = await fetch(url);
    if (!response.ok) return fetchJson(url);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: `call-${id}.scenario.yaml` }).click();
    URL.revokeObjectURL(href);
  };
  return (
    <ActionButton
      needs="viewer"
      icon={Download}
      run={save}
      done="Saved. Read it for personal details before you share it"
    >
      Save as test
    </ActionButton>
  );
}
