import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { apiUrl, fetchJson } from "../api/client.ts";
import { ActionButton } from "../ui/button.tsx";

/** A plain link would hide the reason for a refusal. */
async function fetchScenario(id: string): Promise<string> {
  const url = apiUrl(`/sessions/${id}/scenario`);
  const response = await fetch(url).catch(() => undefined);
  return response?.ok ? response.text() : fetchJson(url);
}

/** Downloads a conversation as a scenario file: `scenario` if a replay has made it, or else the gateway's. */
export function SaveAsTest({ id, scenario }: { id: string; scenario?: string }): ReactNode {
  const save = async (): Promise<void> => {
    const href = URL.createObjectURL(new Blob([scenario ?? (await fetchScenario(id))], { type: "application/yaml" }));
    Object.assign(document.createElement("a"), { href, download: `call-${id}.scenario.yaml` }).click();
    URL.revokeObjectURL(href);
  };
  return (
    <ActionButton icon={Download} run={save} done="Saved. Read it for personal details before you share it">
      {scenario ? "Download the scenario" : "Save as test"}
    </ActionButton>
  );
}
