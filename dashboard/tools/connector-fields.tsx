import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { request } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { listIn, textIn, type Values, valuesIn } from "../api/types.ts";
import { OwnWordings } from "../forms/field.tsx";
import type { Schema } from "../forms/schema.ts";
import { Fields, FieldsOf, type FieldsProps } from "../forms/schema-field.tsx";
import { useConnectors } from "../integrations/catalogue.ts";
import { Button } from "../ui/button.tsx";
import { Failure, Findings } from "../ui/states.tsx";

/** The `config` of a connector tool, whose settings depend on its capability. */
export function ConnectorFields(fields: FieldsProps): ReactNode {
  const { value: config, onChange } = fields;
  const capabilities = useConnectors().data?.data.flatMap((connector) => connector.capabilities) ?? [];
  const capability = capabilities.find((other) => other.capability === config.capability);
  const labels = Object.fromEntries(capabilities.map((each) => [each.capability, each.label]));
  const properties = Object.fromEntries(
    (capability?.settings ?? []).map(({ name, type, description, default: usual }): [string, Schema] => [
      name,
      { type, description, default: usual },
    ]),
  );
  const load = useAction(
    async () => {
      if (!config.connection_id) throw new Error("Choose a connection first.");
      return request<Values[]>("POST", `/connections/${encodeURIComponent(textIn(config.connection_id))}/fields`, {
        settings: config.settings ?? {},
      });
    },
    // A column that is still there keeps what was written about it.
    ({ data }) =>
      onChange({
        ...config,
        columns: data.map((column) => ({
          ...column,
          ...valuesIn(listIn(config.columns).find((old) => valuesIn(old).key === column.key)),
        })),
      }),
  );
  return (
    <>
      <OwnWordings value={{ capability: { labels } }}>
        <Fields {...fields} only={["connection_id", "capability"]} />
      </OwnWordings>
      <FieldsOf {...fields} name="settings" schema={{ properties: { settings: { properties } } }} />
      {capability?.columns === "loaded" && (
        <Button className="add" icon={Download} busy={load.isPending} onClick={() => load.mutate()}>
          Load fields
        </Button>
      )}
      <Failure error={load.error} />
      <Findings of={load.data?.findings} />
      {capability?.columns && <Fields {...fields} only={["columns"]} />}
    </>
  );
}
