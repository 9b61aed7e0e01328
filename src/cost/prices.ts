import { type CostLine, MILLION } from "../definitions/cost/cost.ts";
import type { Price, PriceTable } from "../definitions/cost/price.ts";
import { type Quantities, TOKEN_UNITS, UNITS, type Unit, type Use } from "../definitions/cost/use.ts";
import { cachedByIdentity } from "../lib/cached.ts";
import { reloadOnChange } from "../store/cluster/cluster.ts";
import { readPriceOverrides, writePriceOverrides } from "../store/outcomes/costs.ts";
import type { Store } from "../store/store.ts";
import { LIST_PRICES } from "./list-prices.ts";

const TOPIC = "prices";
const SNAPSHOT = /-(\d{4}-\d\d-\d\d|\d{8})$/;

/** A vendor with no rate of its own for a cache bills those tokens as any others. */
const UNCACHED: Partial<Record<Unit, Unit>> = {
  cached_input_tokens: "input_tokens",
  cache_write_tokens: "input_tokens",
  cached_audio_input_tokens: "audio_input_tokens",
};

const isToken = (unit: Unit): boolean => (TOKEN_UNITS as readonly Unit[]).includes(unit);
export const INPUT_UNITS = TOKEN_UNITS.filter((unit) => !unit.includes("output"));

export function inputTokens(quantities: Quantities): number {
  return INPUT_UNITS.reduce((sum, unit) => sum + (quantities[unit] ?? 0), 0);
}

/** The item's own price, or else that of the model whose snapshot it is, or else that of the longest pattern. */
function priceIn(table: PriceTable, item: string): Price | undefined {
  const exact = table[item] ?? table[item.replace(SNAPSHOT, "")];
  if (exact) return exact;
  const patterns = Object.keys(table).filter((name) => name.endsWith("*") && item.startsWith(name.slice(0, -1)));
  return table[patterns.sort((a, b) => b.length - a.length)[0] ?? ""];
}

// A free cache says nothing of the other tokens.
const isFree = cachedByIdentity(
  (price: Price) => UNITS.every((unit) => !price[unit]) && UNITS.some((unit) => unit in price && !UNCACHED[unit]),
);

/** The list prices, and the operator's in their place. One for the process. */
export class Prices {
  overrides: PriceTable = {};
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
    reloadOnChange(store.cluster, TOPIC, () => this.load());
  }

  async load(): Promise<void> {
    this.overrides = await readPriceOverrides(this.#store.database);
  }

  async replace(overrides: PriceTable): Promise<void> {
    const { database, cluster } = this.#store;
    await cluster.exclusively(TOPIC, async () => {
      await writePriceOverrides(database, overrides);
      this.overrides = overrides;
      await cluster.announce(TOPIC);
    });
  }

  of(item: string): Price | undefined {
    const name = item.toLowerCase();
    return priceIn(this.overrides, name) ?? priceIn(LIST_PRICES, name);
  }

  /** Prices one request, or one stretch of time. */
  lineFor(use: Use): CostLine {
    const { item, quantities } = use;
    const price = this.of(item);
    const unknown = (why: string): CostLine => ({ ...use, amount: null, unknown: why });
    if (!price) return unknown(`${item} has no price.`);
    if (isFree(price)) return { ...use, amount: 0, unknown: undefined };
    if (use.unknown) return unknown(use.unknown);

    const rateOf = (unit: Unit): number | undefined => price[unit] ?? price[UNCACHED[unit] ?? unit];
    const used = UNITS.filter((unit) => quantities[unit]);
    const billed = used.filter((unit) => rateOf(unit) !== undefined);
    // A voice is measured in several ways, of which its price needs one. A price by the token must cover every token.
    const needed = billed.length === 0 ? used : billed.some(isToken) ? used.filter(isToken) : [];
    const lacking = needed.filter((unit) => !billed.includes(unit));
    if (lacking.length > 0) return unknown(`${item} has no price for ${lacking.join(" or ")}.`);

    const factors = price.long_prompt && inputTokens(quantities) > price.long_prompt.above && price.long_prompt;
    let amount = 0;
    for (const unit of billed) {
      const factor = factors ? factors[unit.includes("output") ? "output" : "input"] : 1;
      const per = unit === "minutes" || unit === "segments" ? 1 : MILLION;
      amount += ((quantities[unit] ?? 0) * (rateOf(unit) ?? 0) * factor) / per;
    }
    return { ...use, amount };
  }
}
