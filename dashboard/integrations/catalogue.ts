import type { ConnectionStatus } from "../../src/definitions/connectors/connectors.ts";
import { type Query, useGet } from "../api/queries.ts";
import type { Named, Values } from "../api/types.ts";

export interface Capability {
  capability: string;
  label: string;
  settings: { name: string; description: string; type: string; required: boolean; default?: unknown }[];
  /** `loaded`: the vendor can list them. */
  columns: "loaded" | "written" | null;
  /** It lacks only a connection, and the required settings. */
  tool: { name: string; description: string; config: Values };
}

export interface Connector {
  connector: string;
  label: string;
  fields: {
    name: string;
    label: string;
    secret: boolean;
    needed: "always" | "token" | "oauth" | "threads" | "never";
    options?: string[];
  }[];
  oauth: { redirect_uri: string } | null;
  threads: boolean;
  capabilities: Capability[];
}

export interface Connection extends Named {
  connector: string;
  credentials: Record<string, string>;
  status: ConnectionStatus;
  last_error: { message: string; at: string } | null;
  assistant_id: string | null;
  webhook: { url: string; verify_token: string } | null;
}

export function useConnectors(): Query<Connector[]> {
  return useGet("/connectors", { staleTime: "static" });
}
