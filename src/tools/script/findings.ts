import type { AssistantDefinition } from "../../definitions/assistant.ts";
import type { Finding } from "../../definitions/finding.ts";

export function scriptFindings(_definition: AssistantDefinition): Finding[] {
  return [];
}
