import { type Column, MAX_COLUMNS, withParams } from "../../definitions/connectors/column.ts";
import { connectors } from "../../definitions/connectors/connectors.ts";
import { textOf } from "../../egress/content.ts";
import type { Egress } from "../../egress/egress.ts";
import { EgressError } from "../../egress/errors.ts";
import { ToolError } from "../../engine/tools/outcomes.ts";
import { GatewayError, invalid } from "../../lib/errors.ts";
import type { Finding } from "../../lib/finding.ts";
import { asText, type JsonObject } from "../../lib/json.ts";
import type { Store } from "../../store/store.ts";
import { fullValues } from "../../tools/connectors/operation.ts";
import { VendorApi } from "../../tools/connectors/vendor-api.ts";
import { vendors } from "../../tools/connectors/vendors/index.ts";
import { MAX_REPLY_BYTES } from "../../tools/http/transport.ts";
import type { Vault } from "../vault.ts";
import type { Connection } from "./connections.ts";

// Requests that are made outside any tool call.

const TIMEOUT_MS = 10_000;

export interface ConnectionServices {
  store: Store;
  vault: Vault;
  egress: Egress;
}

export function apiOf({ vault, egress }: ConnectionServices, connection: Connection): VendorApi {
  return new VendorApi(vault.connections.account(connection), async (request) => {
    const reply = await egress.send({ ...request, signal: AbortSignal.timeout(TIMEOUT_MS), maxBytes: MAX_REPLY_BYTES });
    return { httpStatus: reply.status, headers: reply.headers, text: textOf(reply), inDoubt: false };
  });
}

/** Rethrows anything but a vendor or network failure. */
export function failureOf(error: unknown): { code: string; message: string } {
  if (!(error instanceof ToolError || error instanceof EgressError)) throw error;
  return {
    code: error.code,
    message: error.message.replace(/^Not run: (.)/, (_, first: string) => first.toUpperCase()),
  };
}

/** Resolves to why the connection does not work, if it does not. */
export async function testConnection(
  services: ConnectionServices,
  { row }: Connection,
): Promise<ReturnType<typeof failureOf> | undefined> {
  const { connections } = services.vault;
  const connection = await connections.change(row.id, ({ contents: { isRevoked, ...contents } }) =>
    isRevoked ? { contents } : undefined,
  );
  const failure = await vendors[row.connector].probe(apiOf(services, connection)).then(() => undefined, failureOf);
  // These two have been recorded on the connection already, with their status.
  if (failure?.code === "rate_limited" || failure?.code === "connection_unauthorized") return failure;
  const status = failure?.code === "connection_pending" ? "pending" : "failed";
  await connections.report(row.id, failure && { ...failure, status });
  return failure;
}

export async function loadFields(
  services: ConnectionServices,
  connection: Connection,
  settings: JsonObject,
  findings: Finding[],
): Promise<Column[]> {
  const { connector } = connection.row;
  const load = vendors[connector].loadFields;
  if (!load) {
    const problem = `${connectors[connector].label} has no fields to load.`;
    throw new GatewayError("conflict", { problem, fix: "Use a Google Sheets or an Airtable connection." });
  }
  const values = fullValues(Object.entries(settings).map(([name, value]) => [name, asText(value).trim()]));
  const columns = await load(apiOf(services, connection), values).catch((error: unknown) => {
    const { code, message } = failureOf(error);
    if (code === "rate_limited") throw new GatewayError(code, { problem: message, fix: "", retryable: true });
    if (code.startsWith("connection_")) throw new GatewayError("conflict", { problem: message, fix: "" });
    throw invalid("The request", [{ level: "error", path: "settings", message }]);
  });
  const warn = (message: string): void => void findings.push({ level: "warning", path: "settings", message });
  if (columns.length === 0) warn("No fields were found. A sheet needs its headings in the first row.");
  if (columns.length > MAX_COLUMNS) warn(`Only the first ${MAX_COLUMNS} of ${columns.length} fields are listed.`);
  return withParams(columns.slice(0, MAX_COLUMNS));
}
