import type { Finding } from "../../definitions/finding.ts";
import type { CompiledAssistant } from "../compile-assistant.ts";

/** Advice about an assistant that compiles. Paths start at the assistant. */
export function lintAssistant(_assistant: CompiledAssistant): Finding[] {
  return [];
}
