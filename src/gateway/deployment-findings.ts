import type { AssistantDefinition } from "../definitions/assistant.ts";
import type { Finding } from "../definitions/finding.ts";
import { isJsonObject, type Json } from "../definitions/json.ts";
import { joinPath } from "../definitions/path.ts";
import { KEYPAD_SECRET_PREFIX, secretNamesIn } from "../definitions/secret-reference.ts";
import type { SecretValues } from "../dialects/inline-secrets.ts";
import type { Egress } from "../egress/egress.ts";
import type { Destination } from "../tools/compile-context.ts";
import { connectionFinding, connectorUses } from "./connections/findings.ts";
import { credentialVariable, type Vault } from "./vault.ts";

/** Puts each URL to the egress guard. `unresolved` gives the level for a host name that does not resolve now. */
export async function destinationFindings(
  egress: Pick<Egress, "refusalOf">,
  destinations: readonly Destination[],
  unresolved: (destination: Destination) => Finding["level"] = () => "warning",
): Promise<Finding[]> {
  const origins = new Map(destinations.map(({ url }) => [url.origin, url]));
  const refusals = new Map(
    await Promise.all([...origins].map(async ([origin, url]) => [origin, await egress.refusalOf(url)] as const)),
  );
  return destinations.flatMap((destination): Finding[] => {
    const refusal = refusals.get(destination.url.origin);
    if (!refusal) return [];
    const level = refusal.code === "blocked" ? "error" : unresolved(destination);
    return [{ level, path: destination.path, message: `Request URL rejected: ${refusal.message}` }];
  });
}

/** One finding for each of `names` that is not set, at the place in `definition` that first names it. */
export async function credentialFindings(
  vault: Vault,
  definition: object,
  names: readonly string[],
  levelOf: (name: string) => Finding["level"] = () => "warning",
): Promise<Finding[]> {
  const findings: Finding[] = [];
  const uses = connectorUses(Object(definition));
  for (const use of uses)
    findings.push(...[await connectionFinding(vault, use, levelOf(use.name))].filter((found) => found !== undefined));
  for (const name of names.filter((each) => !uses.some((use) => use.name === each))) {
    if (name.startsWith(KEYPAD_SECRET_PREFIX) || (await vault.find(name)) !== undefined) continue;
    const message = `The credential "${name}" is not set. Add it with POST /api/v1/credentials, or set ${credentialVariable(name)}.`;
    findings.push({ level: levelOf(name), path: joinPath(placeOf(name, Object(definition))), message });
  }
  return findings;
}

/** What the definition's MCP servers say now. `own` are the secrets that were written in it. */
export async function remoteFindings(
  { egress, vault }: { egress: Egress; vault: Vault },
  definition: AssistantDefinition,
  own: SecretValues = {},
): Promise<Finding[]> {
  if (!definition.mcp_servers?.length && !definition.tools.some(({ type }) => type === "mcp")) return [];
  const { mcpFindings } = await import("./mcp-servers.ts");
  return mcpFindings(definition, { egress, secrets: await vault.open([], own) });
}

function placeOf(name: string, value: Json | undefined): PropertyKey[] {
  const children = Array.isArray(value) ? [...value.entries()] : isJsonObject(value) ? Object.entries(value) : [];
  for (const [key, child] of children)
    if (secretNamesIn({ [key]: child }).includes(name)) return [key, ...placeOf(name, child)];
  return [];
}
