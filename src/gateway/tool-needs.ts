import { type Finding, underPath } from "../definitions/finding.ts";
import type { CompiledAssistant } from "./compile-assistant.ts";
import type { Gateway } from "./gateway.ts";

/** What an assistant's tools need of this gateway, and would not find. A draft may be kept without its sandbox. */
export async function unmetNeeds(
  { knowledge, sandboxes }: Pick<Gateway, "knowledge" | "sandboxes">,
  compiled: CompiledAssistant | undefined,
  isDraft: boolean = false,
): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const [index, tool] of compiled?.agent.definition.tools.entries() ?? []) {
    const own = await knowledge.findings(tool);
    const message = await sandboxes.obstacleTo(tool.type);
    if (message) own.push({ level: isDraft ? "warning" : "error", path: "type", message });
    findings.push(...underPath(`tools[${index}]`, own));
  }
  return findings;
}
