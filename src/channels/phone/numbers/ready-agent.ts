import type { AgentDefinition } from "../../../definitions/agent.ts";
import type { ChannelServices } from "../../channel-module.ts";

/** The published agent. Rejects with a `GatewayError` if it has no model, voice or transcriber. It contacts none. */
export async function agentForPhones(
  { versions, voices }: Pick<ChannelServices, "versions" | "voices">,
  agentId: string,
): Promise<AgentDefinition> {
  const { runnable } = await versions.published(agentId);
  const { definition } = runnable.compiled.agent;
  runnable.model();
  (await voices.calls()).servicesOf(definition);
  return definition;
}
