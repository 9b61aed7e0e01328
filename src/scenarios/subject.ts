import type { CompiledAgent } from "../agents/compile-agent.ts";
import { attachmentsOf, findAttachments, resolveAttachments } from "../agents/drafts/attachments.ts";
import { Editor } from "../agents/drafts/editor.ts";
import { managedAgents } from "../agents/drafts/kinds.ts";
import { compileAndLint, inspectAgent } from "../agents/inspect-agent.ts";
import { agentsOf } from "../agents/squad.ts";
import type { Gateway } from "../app.ts";
import type { AgentDefinition, AgentDraft } from "../definitions/agent.ts";
import type { SecretValues } from "../definitions/secrets/inline-secrets.ts";
import type { ToolDefinition } from "../definitions/tool.ts";
import { invalid } from "../lib/errors.ts";
import { errorsIn, hasErrors, underPath } from "../lib/finding.ts";
import type { Scenario } from "./scenario.ts";

/** The agent under test. It need not be stored. */
export interface Subject {
  agentId: string;
  compiled: CompiledAgent;
  /** Those that came with its file. */
  secrets: SecretValues;
  /** Other agents, by id, that stand in for their published versions. */
  unpublished?: ReadonlyMap<string, CompiledAgent>;
  /** What its URL served a recorded conversation, for when it may not be fetched. */
  served?: AgentDefinition;
  /** Likewise, what includes and MCP servers gave the agent of that name. */
  discovered?: { name: string; tools: ToolDefinition[] };
}

/** `version` is a number, an id, `published` or `draft`. Nothing is sent, so its URLs are not checked. */
export async function storedSubject(gateway: Gateway, agentId: string, version: string): Promise<Subject> {
  const editor = new Editor(gateway, managedAgents, []);
  const row = await editor.drafts.get(agentId);
  const text = version === "draft" ? row.draft : (await editor.version(row, version)).definition;
  const draft: AgentDraft = JSON.parse(text);
  const { attached, findings } = await findAttachments(gateway.store.database, attachmentsOf(draft), true);
  const compiled = await compileAndLint(resolveAttachments(draft, attached));
  if (!compiled.value || hasErrors(findings)) throw invalid("The assistant", [...findings, ...compiled.findings]);
  return { agentId: row.id, compiled: compiled.value, secrets: {} };
}

/** The agents that a saved scenario carries. It needs no store. */
export async function recordedSubject(copies: NonNullable<Scenario["recorded_agents"]>): Promise<Subject> {
  const subjects: Subject[] = [];
  for (const [index, { id, agent }] of copies.entries()) {
    const { compiled, findings, secrets } = await inspectAgent(agent);
    if (!compiled) throw invalid("The scenario", underPath(`recorded_agents[${index}].agent`, errorsIn(findings)));
    subjects.push({ agentId: id, compiled, secrets });
  }
  const [first, ...others] = subjects as [Subject, ...Subject[]];
  return { ...first, unpublished: new Map(others.map(({ agentId, compiled }) => [agentId, compiled])) };
}

/** Its own, and its squad's. */
export function toolsOf(leader: AgentDefinition): ToolDefinition[] {
  return agentsOf(leader).flatMap(([, { tools }]) => tools);
}
