import type { ConnectionStatus, ConnectorName } from "../../definitions/connectors/connectors.ts";

export interface Trouble {
  code: string;
  message: string;
  /** What the connection becomes. Without it, the status stays. */
  status?: ConnectionStatus;
  retryAfterSeconds?: number;
}

/** A vendor account as a request needs it: a connection, or a bare credential that stands in for one. */
export interface Account {
  connector: ConnectorName;
  baseUrl: string;
  /** The base URL is the operator's own setting. */
  trusted: boolean;
  /** The connection's values that are no secret. */
  values: Readonly<Record<string, string>>;
  /** Gives another than `refused`, if it can. Rejects with a `ToolError`. */
  token(refused?: string): Promise<string>;
  /** Shows on the connection how a request went: with no trouble, well. Never rejects. */
  report(trouble?: Trouble): Promise<void>;
}

/** A base URL may be written with the start of the vendor's own path, as in `https://proxy.example/v1`. */
export function urlUnder(baseUrl: string, vendorPath: string): URL {
  const { origin, pathname } = new URL(baseUrl);
  const prefix = pathname.replace(/\/+$/, "");
  return new URL(origin + (vendorPath.startsWith(`${prefix}/`) ? "" : prefix) + vendorPath);
}
