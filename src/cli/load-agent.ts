import { GatewayError } from "../definitions/errors.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { type ImportResult, importAssistant } from "../gateway/import-assistant.ts";
import { openAgentSource, unusable } from "./agent-source.ts";
import { notify } from "./options.ts";

/** Publishes an AGENT of the command line, prints its warnings, and makes sure that it has a model. */
export async function loadAgent(gateway: Gateway, agent: string): Promise<ImportResult> {
  const source = await openAgentSource(agent);
  if (source.document === undefined) throw unusable(source, source.findings);
  const imported = await importAssistant(gateway, source.document, source.origin).catch((error: unknown) => {
    throw error instanceof GatewayError && error.findings.length > 0 ? unusable(source, error.findings) : error;
  });
  for (const finding of imported.findings) if (finding.level === "warning") notify(source.describe(finding));
  return imported;
}

/** Fetches and loads the local model, if an agent needs it, before anyone waits for an answer. */
export async function prepareLocalModel(gateway: Gateway): Promise<void> {
  for (const name of await gateway.models.ready()) {
    notify(`Using the local model ${name}. Set OPENAI_API_KEY, ANTHROPIC_API_KEY or GROQ_API_KEY for a hosted one.`);
  }
}
