import type { Finding } from "../definitions/finding.ts";
import type { Egress } from "../egress/egress.ts";
import type { Destination } from "../tools/compile-context.ts";
import { credentialVariable, type Vault } from "./vault.ts";

/** Puts each URL to the egress guard. `unresolved` is the level for a host name that does not resolve now. */
export async function destinationFindings(
  egress: Egress,
  destinations: readonly Destination[],
  unresolved: Finding["level"],
): Promise<Finding[]> {
  const origins = new Set(destinations.map(({ url }) => url.origin));
  const refusals = new Map(
    await Promise.all([...origins].map(async (origin) => [origin, await egress.refusalOf(new URL(origin))] as const)),
  );
  return destinations.flatMap(({ url, path }): Finding[] => {
    const refusal = refusals.get(url.origin);
    return refusal
      ? [
          {
            level: refusal.code === "blocked" ? "error" : unresolved,
            path,
            message: `Request URL rejected: ${refusal.message}`,
          },
        ]
      : [];
  });
}

export async function credentialFindings(
  vault: Vault,
  names: readonly string[],
  level: Finding["level"],
): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const name of names) {
    if ((await vault.find(name)) !== undefined) continue;
    const message = `The credential "${name}" is not set. Add it with POST /api/v1/credentials, or set ${credentialVariable(name)}.`;
    findings.push({ level, path: "", message });
  }
  return findings;
}
