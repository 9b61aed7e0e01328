import { connectors } from "../../definitions/connectors/connectors.ts";
import { checkWith, errorAt, type Finding, warningAt } from "../../lib/finding.ts";
import { isJsonObject, type JsonObject, withoutNulls } from "../../lib/json.ts";
import { type ConnectorConfig, connectionOf, connectorsOf } from "../../tools/connectors/config.ts";
import { connectorKinds } from "../../tools/kinds/connector.ts";
import { normaliseTool } from "../../tools/parse-tool.ts";
import type { Vault } from "../vault.ts";

interface ConnectorUse {
  /** The connection's id or name. */
  name: string;
  config: ConnectorConfig;
  path: string;
}

/** The connector tools of an agent and its squad, or the one tool that `definition` is. */
export function connectorUses(definition: JsonObject, prefix: string = ""): ConnectorUse[] {
  const inner = ["tools", "squad"].flatMap((key) => {
    const list = definition[key];
    return Array.isArray(list)
      ? list.flatMap((item, index) => (isJsonObject(item) ? connectorUses(item, `${prefix}${key}[${index}].`) : []))
      : [];
  });
  const type = String(definition.type).trim().toLowerCase();
  const kind = Object.hasOwn(connectorKinds, type) ? connectorKinds[type] : undefined;
  const config = kind && checkWith(kind.config, withoutNulls(normaliseTool(definition).config)).value;
  const name = config && connectionOf(config);
  return name ? [{ name, config, path: `${prefix}config.connection_id` }] : inner;
}

/** Why a tool cannot run on its connection now. `missing` is the level for one that does not exist. */
export async function connectionFinding(
  vault: Vault,
  { name, config, path }: ConnectorUse,
  missing: Finding["level"],
): Promise<Finding | undefined> {
  const supported = connectorsOf(config);
  const wanted = supported.map((connector) => connectors[connector].label).join(" or ");
  const row = (await vault.connections.find(name))?.row;
  if (!row && (await vault.find(name)) === undefined) {
    const message = `There is no connection "${name}". Make a ${wanted} one with POST /api/v1/connections, and use its id or give it this name.`;
    return { level: missing, path, message };
  }
  if (!row) {
    const message = `"${name}" is a bare credential, so set config.connector to ${supported.join(" or ")}.`;
    return supported.length > 1 ? errorAt(path, message) : undefined;
  }
  if (!supported.includes(row.connector))
    return errorAt(path, `"${row.name}" is a connection to ${connectors[row.connector].label}. Use one to ${wanted}.`);
  if (row.status === "pending" || row.status === "unauthorized")
    return warningAt(path, `The connection "${row.name}" is ${row.status}, so calls fail until it is authorised.`);
  if (row.status === "failed")
    return warningAt(path, `The connection "${row.name}" failed when it was last used. Test it.`);
  return undefined;
}
