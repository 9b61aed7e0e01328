import { randomUUID } from "node:crypto";
import { resolveCaller } from "../definitions/caller.ts";
import { GatewayError, invalid } from "../definitions/errors.ts";
import { type Finding, hasErrors } from "../definitions/finding.ts";
import { type Json, mapStrings } from "../definitions/json.ts";
import { renameSecrets } from "../definitions/secret-reference.ts";
import type { SecretValues } from "../dialects/inline-secrets.ts";
import { modelFindings } from "../providers/language/language-model.ts";
import { inlineCredentialId, insertInlineCredentials } from "../store/credentials.ts";
import { Drafts } from "../store/drafts.ts";
import type { Store } from "../store/store.ts";
import { credentialFindings, destinationFindings } from "./deployment-findings.ts";
import type { Gateway } from "./gateway.ts";
import { expandSwmlUrl, type InspectedAgent, inspectAgent } from "./inspect-agent.ts";
import { fetchSwml } from "./swml-fetch.ts";

export interface ImportResult {
  id: string;
  name: string;
  dialect: string | null;
  version_id: string;
  findings: Finding[];
}

/** Points a definition's references at the credentials that its inline secrets are stored as. */
export function withStoredSecrets<T>(store: Store, definition: T, secrets: SecretValues): T {
  const storedName = (name: string): string =>
    Object.hasOwn(secrets, name) ? inlineCredentialId(store, secrets[name] ?? "") : name;
  return mapStrings(definition, (text) => renameSecrets(text, storedName));
}

/** What the URL of an assistant serves now. An assistant with no URL is returned as it is. */
export async function inspectSource(gateway: Gateway, own: InspectedAgent): Promise<InspectedAgent> {
  const source = own.definition?.source;
  if (!source) return own;
  const services = { egress: gateway.egress, secrets: await gateway.vault.open([], own.secrets) };
  try {
    return await inspectAgent(await fetchSwml(source, resolveCaller(randomUUID(), "chat", {}), {}, services));
  } catch (error) {
    if (!(error instanceof GatewayError)) throw error;
    return {
      ...own,
      dialect: "swml",
      compiled: undefined,
      findings: [{ level: "error", path: "swml_url", message: error.message }],
    };
  }
}

/**
 * Stores an agent document of any dialect and publishes it, all or nothing.
 * `origin` names where it came from: importing from there again makes a new version of the same assistant.
 */
export async function importAssistant(gateway: Gateway, document: Json, origin?: string): Promise<ImportResult> {
  const { store } = gateway;
  const inspected = await inspectAgent(expandSwmlUrl(document));
  const findings = await findingsHere(gateway, inspected);
  if (!inspected.definition || hasErrors(findings)) throw invalid("The agent", findings);
  const served = await inspectSource(gateway, inspected);
  if (served !== inspected) findings.push(...(await findingsHere(gateway, served)));
  if (hasErrors(findings)) throw invalid("The agent", findings);

  const definition = withStoredSecrets(store, inspected.definition, inspected.secrets);
  return store.database.transaction().execute(async (transaction) => {
    await insertInlineCredentials(store, transaction, inspected.secrets);
    const assistants = new Drafts(transaction, "assistant");
    const content = { name: definition.name, draft: JSON.stringify(definition), document: null };
    const known = origin === undefined ? undefined : await assistants.find(origin, "origin");
    const row = await (known ? assistants.update(known, content) : assistants.insert(content, origin));
    const { version } = await assistants.publish(row, content.draft, definition.public_page?.slug);
    return { id: row.id, name: definition.name, dialect: served.dialect, version_id: version.id, findings };
  });
}

/** The document's own findings, and what this deployment lacks to run it. */
async function findingsHere(
  { egress, vault, settings }: Gateway,
  { compiled, findings, secrets, locate }: InspectedAgent,
): Promise<Finding[]> {
  if (!compiled) return findings;
  const stored = compiled.secretNames.filter((name) => !Object.hasOwn(secrets, name));
  const lacking = [
    ...(await destinationFindings(egress, compiled.destinations, "warning")),
    ...(await credentialFindings(vault, stored, "warning")),
    ...modelFindings(compiled.agent.definition.model, settings.env),
  ];
  return [...findings, ...lacking.map(locate)];
}
