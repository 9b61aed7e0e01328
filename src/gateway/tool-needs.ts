import { type Finding, underPath } from "../definitions/finding.ts";
import type { CompiledAssistant } from "./compile-assistant.ts";
import type { Gateway } from "./gateway.ts";

/** What an assistant's tools need of this gateway, and would not find. */
export async function unmetNeeds(
  { knowledge }: Pick<Gateway, "knowledge">,
  compiled: CompiledAssistant | undefined,
): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const [index, tool] of compiled?.agent.definition.tools.entries() ?? [])
    findings.push(...underPath(`tools[${index}]`, await knowledge.findings(tool)));
  return findings;
}
