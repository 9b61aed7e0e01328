import { Plus, SearchX, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import type { Price, PriceTable } from "../../src/definitions/cost/price.ts";
import type { Unit } from "../../src/definitions/cost/use.ts";
import { type Reply, request } from "../api/client.ts";
import { useGet } from "../api/queries.ts";
import { textIn, type Values } from "../api/types.ts";
import { Field } from "../forms/field.tsx";
import { Form } from "../forms/form.tsx";
import { memberOf, NUMBER, TextInput } from "../forms/inputs.tsx";
import { useParameters } from "../location.ts";
import { useIsOperator } from "../people/roles.ts";
import { Badge } from "../ui/badge.tsx";
import { ConfirmButton, DialogButton } from "../ui/dialog.tsx";
import { EditButton } from "../ui/row-actions.tsx";
import { SearchInput } from "../ui/search-input.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { SettingsPage } from "./settings-page.tsx";

const PATH = "/prices";

interface Prices {
  date: string;
  list: PriceTable;
  overrides: PriceTable;
}

interface Row {
  id: string;
  price: Price;
  isOwn: boolean;
  isListed: boolean;
}

const UNITS = Object.entries({
  input_tokens: "1M input tokens",
  output_tokens: "1M output tokens",
  cached_input_tokens: "1M cached tokens",
  cache_write_tokens: "1M tokens written to the cache",
  audio_input_tokens: "1M audio input tokens",
  audio_output_tokens: "1M audio output tokens",
  cached_audio_input_tokens: "1M cached audio tokens",
  characters: "1M characters",
  minutes: "minute",
  segments: "text segment",
} satisfies Record<Unit, string>) as [Unit, string][];

const DOLLARS = new Intl.NumberFormat("en", { style: "currency", currency: "USD", maximumFractionDigits: 6 });

const ratesOf = (price: Price): string =>
  UNITS.flatMap(([unit, per]) => (price[unit] === undefined ? [] : `${DOLLARS.format(price[unit])} per ${per}`)).join(
    " · ",
  );

/** The route replaces them all, so they are read again first. */
async function setPrice(item: string, price: Values | undefined): Promise<Reply<unknown>> {
  const { overrides } = (await request<Prices>("GET", PATH)).data;
  return request("PUT", PATH, { overrides: { ...overrides, [item]: price } });
}

function PriceForm({ row, close }: { row?: Row; close(): void }): ReactNode {
  return (
    <Form
      name={`price ${row?.id}`}
      initial={row?.price}
      verb="Save"
      send={({ item, ...price }) => setPrice(row?.id ?? textIn(item).trim().toLowerCase(), price)}
      onDone={close}
      onCancel={close}
    >
      {(editing) => (
        <>
          {!row && (
            <Field label="Service" path="item" help="As a conversation's cost names it. End it in * to cover several.">
              {(control) => (
                <TextInput {...control} {...memberOf(editing, "item")} placeholder="openrouter/*" required />
              )}
            </Field>
          )}
          <p className="faint">In US dollars. It holds for what is used from now on, in every workspace.</p>
          <div className="fields">
            {UNITS.map(([unit, per]) => (
              <Field key={unit} label={`Per ${per}`} path={`overrides.${row?.id ?? editing.value.item}.${unit}`}>
                {(control) => (
                  <TextInput {...control} {...memberOf(editing, unit)} notation={NUMBER} inputMode="decimal" />
                )}
              </Field>
            ))}
          </div>
        </>
      )}
    </Form>
  );
}

const PRICE: Column<Row> = {
  name: "Service",
  cell: ({ id, price, isOwn }) => (
    <div className="explanation">
      <p className="row">
        <strong>{id}</strong>
        {isOwn && <Badge tone="live">Own price</Badge>}
      </p>
      <p className="faint">{ratesOf(price)}</p>
    </div>
  ),
};

const ACTIONS: Column<Row> = {
  name: "Actions",
  kind: "actions",
  cell: (row) => (
    <>
      {row.isOwn && (
        <ConfirmButton
          tone="quiet"
          icon={Undo2}
          verb="Remove"
          subject={`your price of ${row.id}`}
          consequence={
            row.isListed
              ? "The list price holds from now on."
              : "Its cost is unknown from now on, unless another price covers it."
          }
          run={() => setPrice(row.id, undefined)}
        />
      )}
      <EditButton heading={`Price of ${row.id}`} content={(close) => <PriceForm {...{ row, close }} />} />
    </>
  ),
};

export function PriceList(): ReactNode {
  const query = useGet<Prices>(PATH);
  const [{ q }, change] = useParameters();
  const isOperator = useIsOperator();
  const date =
    query.data && new Date(query.data.data.date).toLocaleDateString(undefined, { dateStyle: "long", timeZone: "UTC" });
  const add = (
    <DialogButton tone="primary" icon={Plus} heading="Add a price" content={(close) => <PriceForm close={close} />}>
      Add a price
    </DialogButton>
  );
  const table = ({ list, overrides }: Prices): ReactNode => {
    // Own prices come first.
    const rows = Object.entries({ ...overrides, ...list, ...overrides })
      .filter(([id]) => id.includes(q?.toLowerCase() ?? ""))
      .map(([id, price]): Row => ({ id, price, isOwn: id in overrides, isListed: id in list }));
    if (rows.length === 0) return <Empty icon={SearchX} title="No price matches" />;
    return <Table items={rows} columns={isOperator ? [PRICE, ACTIONS] : [PRICE]} />;
  };
  return (
    <SettingsPage
      title="Prices"
      about={`A conversation's cost is worked out from these.${date ? ` List prices are of ${date}.` : ""}`}
      actions={isOperator && add}
    >
      <div className="filters">
        <SearchInput label="Search by name" value={q} onChange={(next) => change({ q: next })} />
      </div>
      <div className="list wordy single">
        <Loaded query={query}>{table}</Loaded>
      </div>
    </SettingsPage>
  );
}
