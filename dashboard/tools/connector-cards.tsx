import { Blocks } from "lucide-react";
import type { ReactNode } from "react";
import { request } from "../api/client.ts";
import { useAction, useAll } from "../api/queries.ts";
import type { Named, Values } from "../api/types.ts";
import { type Capability, type Connection, useConnectors } from "../integrations/catalogue.ts";
import { Failure } from "../ui/states.tsx";
import { Tile } from "../ui/tile.tsx";
import type { SourceProps } from "./tool-choice.tsx";

/** A card for each action of each connection. One that needs no setting is added by its click. */
export function ConnectorCards({
  onAdded,
  onNeedsSettings,
}: Pick<SourceProps, "onAdded"> & { onNeedsSettings(title: string, tool: Values): void }): ReactNode {
  const connections = useAll<Connection>("/connections").data?.data ?? [];
  const connectors = useConnectors().data?.data ?? [];
  const add = useAction(
    (tool: Values) => request<Named>("POST", "/tools", tool),
    ({ data }) => onAdded([data.id]),
  );
  const choose = ({ id }: Connection, { label, tool, settings, columns }: Capability): void => {
    const bound = { ...tool, config: { ...tool.config, connection_id: id } };
    if (columns === "loaded" || settings.some(({ required }) => required)) onNeedsSettings(label, bound);
    else if (!add.isPending) add.mutate(bound);
  };
  return (
    <>
      <h3>From your integrations</h3>
      {connections.length === 0 ? (
        <p className="faint">
          <a href="#/integrations">Connect an account</a>, and its actions appear here.
        </p>
      ) : (
        <div className="tiles">
          {connections.flatMap((connection) =>
            connectors
              .find(({ connector }) => connector === connection.connector)
              ?.capabilities.map((capability) => (
                <Tile
                  key={connection.id + capability.capability}
                  icon={Blocks}
                  title={capability.label}
                  about={connection.name}
                  onClick={() => choose(connection, capability)}
                />
              )),
          )}
        </div>
      )}
      <Failure error={add.error} />
    </>
  );
}
