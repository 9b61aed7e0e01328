import { once } from "node:events";
import { LRUCache } from "lru-cache";
import { capped } from "../../conversation/outcomes.ts";
import { messageOf } from "../../definitions/errors.ts";
import { type Checked, describeFinding } from "../../definitions/finding.ts";
import type { JsonObject } from "../../definitions/json.ts";
import type { Invocation } from "../../definitions/record.ts";
import { parseTool } from "../../definitions/tool.ts";
import { compileTool } from "../compile-tool.ts";
import { ERROR_BODY_CHARACTERS } from "../http/transport.ts";
import { mcpConfigSchema } from "../kinds/mcp.ts";
import { defineToolKind, type ToolServices } from "../tool-kind.ts";
import { compileMcpAddress } from "./address.ts";
import type { Listing } from "./link.ts";

const TIMEOUT_SECONDS = 10;
const ADDRESS_FIELDS = ["url", "headers", "token", "credential_id", "auth"];
const IDENTIFIED = { caller_identity: { enabled: true } };

/** By the address as it was sent, so that no caller gets what another's headers were shown. */
const recent = new LRUCache<string, Listing>({ max: 200, ttl: 30_000 });

export function addressIn(config: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(config).filter(([name]) => ADDRESS_FIELDS.includes(name)));
}

/** Asks a server for all its tools, under the rules for a tool's address. A finding's path starts at the config. */
export async function listRemoteTools(
  config: JsonObject,
  invocation: Invocation,
  { egress, secrets }: ToolServices,
  options: { mayBeRecent?: boolean; timeoutSeconds?: number } = {},
): Promise<Checked<Listing>> {
  const { mayBeRecent, timeoutSeconds = TIMEOUT_SECONDS } = options;
  const lister = defineToolKind({
    config: mcpConfigSchema,
    risk: "read",
    compile(checked, context) {
      const reach = compileMcpAddress(checked, context);
      return async (call, run) => {
        const { link, release, sentAs } = await reach(call, run);
        const late = once(run.signal, "abort").then(() => Promise.reject(run.signal.reason));
        const known = mayBeRecent ? recent.get(sentAs) : undefined;
        const listing = known ?? (await Promise.race([link.list(run.signal), late]).finally(release));
        late.catch(() => {});
        if (!known) recent.set(sentAs, listing);
        return { status: "succeeded", text: "", data: { ...listing } };
      };
    },
  });
  const definition = parseTool({ name: "list", description: "list", type: "mcp", config: addressIn(config) }).value;
  const { value, findings } = definition ? await compileTool(definition, IDENTIFIED, lister) : { findings: [] };
  const own = findings.map((finding) => ({ ...finding, path: finding.path.replace(/^config\.?/, "") }));
  if (!value) return { findings: own };
  const signal = AbortSignal.timeout(timeoutSeconds * 1000);
  try {
    const { data } = await value.run(invocation, { signal, onSent() {}, attempts: [] }, { egress, secrets });
    return { value: data as unknown as Listing, findings: own };
  } catch (error) {
    const problem = signal.aborted ? `It did not answer in ${timeoutSeconds} seconds.` : messageOf(error);
    const said = capped(secrets.redactor.text(problem), ERROR_BODY_CHARACTERS);
    const message = `The server's tools could not be listed. ${said} ${adviceOn(said)}`;
    return { findings: [...own, { level: "error", path: "url", message }] };
  }
}

export function problemsIn({ findings }: Checked<unknown>): string {
  return findings
    .filter(({ level }) => level === "error")
    .map((finding) => describeFinding({ ...finding, path: "" }))
    .join(" ");
}

function adviceOn(problem: string): string {
  if (/HTTP 40[13]/.test(problem)) return "Check the token.";
  return "Check that the URL is the server's Streamable HTTP endpoint, which often ends in /mcp.";
}
