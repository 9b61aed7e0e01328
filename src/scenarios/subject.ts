import type { AssistantDefinition } from "../definitions/assistant.ts";
import { invalid } from "../definitions/errors.ts";
import type { ToolDefinition } from "../definitions/tool.ts";
import type { SecretValues } from "../dialects/inline-secrets.ts";
import type { CompiledAssistant } from "../gateway/compile-assistant.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { Editor } from "../gateway/management/editor.ts";
import { managedAssistants } from "../gateway/management/managed-kinds.ts";
import { memberDefinition } from "../gateway/squad.ts";

/** The agent to rehearse. It need not be stored. */
export interface Subject {
  assistantId: string;
  compiled: CompiledAssistant;
  /** Those that came with its file. */
  secrets: SecretValues;
  /** What a recorded conversation ran, for when the agent's URL, includes and MCP servers may not be asked. */
  fetched?: AssistantDefinition;
  /** The tools of `fetched` that its version did not have. */
  fetchedTools?: ToolDefinition[];
}

/** `version` is a number, an id, `published` or `draft`. */
export async function storedSubject(gateway: Gateway, assistantId: string, version: string): Promise<Subject> {
  const editor = new Editor(gateway, managedAssistants, []);
  const row = await editor.drafts.get(assistantId);
  const text = version === "draft" ? row.draft : (await editor.version(row, version)).definition;
  const { approved, findings } = await editor.review(text, true);
  if (!approved) throw invalid("The assistant", findings);
  return { assistantId: row.id, compiled: approved.compiled, secrets: approved.secrets };
}

/** Its own, and its squad's. */
export function toolsOf(leader: AssistantDefinition): ToolDefinition[] {
  const members = (leader.squad ?? []).flatMap((member) => memberDefinition(leader, member).value ?? []);
  return [leader, ...members].flatMap(({ tools }) => tools);
}
