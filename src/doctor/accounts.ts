import type { Gateway } from "../app.ts";
import type { BoundNumber } from "../channels/phone/numbers/bound-number.ts";
import { connectors } from "../definitions/connectors/connectors.ts";
import { toJsonObject } from "../lib/json.ts";
import { connectionFinding, connectorUses } from "../secrets/connections/findings.ts";
import { testConnection } from "../secrets/connections/requests.ts";
import type { ConnectionRow } from "../store/connections.ts";
import { readRows } from "../store/rows.ts";
import { type Check, failed, known, passed, skipped } from "./check.ts";
import type { Subject } from "./subject.ts";

/** The gateway's numbers. Beside a server, SIP trunks stay closed: opening one would take the server's ports. */
export async function numbersOf(gateway: Gateway, isServing: boolean): Promise<BoundNumber[]> {
  if (isServing) return (await gateway.phones.loaded)?.numbers.all ?? [];
  const { Numbers } = await import("../channels/phone/numbers/numbers.ts");
  const numbers = new Numbers(gateway, { baseUrl: () => gateway.phones.baseUrl, onIncoming: async () => {} });
  await numbers.load(({ carrier }) => Boolean(carrier.usesWebhooks));
  return numbers.all;
}

export function carrierCheck({ settings, connection, fault }: BoundNumber): Check {
  const { carrier, number } = settings;
  return {
    kind: "carrier",
    name: `${carrier} ${number}`,
    vendor: carrier,
    async run() {
      if (fault) return failed(fault);
      if (!connection) return skipped("Only the running gateway knows a trunk's state. Use its dashboard or its API.");
      if (!connection.check) return skipped("This carrier has no request that changes nothing.");
      await connection.check();
      return passed("The line is in order.");
    },
  };
}

/** All of the gateway's connections, or those of one agent. */
export async function storedConnectionChecks(gateway: Gateway, agentId?: string): Promise<Check[]> {
  const rows = await readRows(gateway.store.database, "connections", agentId ? { assistant_id: agentId } : {});
  return rows.map((row) => connectionCheck(gateway, row));
}

/** The connections that an agent's tools name. */
export function toolConnectionChecks(gateway: Gateway, { definition }: Subject): Promise<Check[]> {
  const { vault } = gateway;
  return Promise.all(
    connectorUses(toJsonObject(definition)).map(async (use): Promise<Check> => {
      const usedBy = `${definition.name}: ${use.path}`;
      const finding = await connectionFinding(vault, use, "error");
      const about = { kind: "connection", name: use.name, usedBy } as const;
      if (finding?.level === "error") return { ...about, ...known(failed(finding.message)) };
      const connection = await vault.connections.find(use.name);
      if (connection) return { ...connectionCheck(gateway, connection.row), usedBy };
      return { ...about, ...known(skipped("It is a bare credential. Make it a connection to have it checked.")) };
    }),
  );
}

function connectionCheck(gateway: Gateway, row: ConnectionRow): Check {
  return {
    kind: "connection",
    name: `${row.connector} ${row.name}`,
    vendor: row.connector,
    async run() {
      const failure = await testConnection(gateway, gateway.vault.connections.open(row));
      const fix = `Correct it under Integrations, or with PATCH /api/v1/connections/${row.id}.`;
      return failure ? failed(`${failure.message} ${fix}`) : passed(`${connectors[row.connector].label} accepted it.`);
    },
  };
}
