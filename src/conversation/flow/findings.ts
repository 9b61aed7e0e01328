import type { AssistantDefinition } from "../../definitions/assistant.ts";
import type { Finding } from "../../definitions/finding.ts";

export function flowFindings(_definition: AssistantDefinition): Finding[] {
  return [];
}
