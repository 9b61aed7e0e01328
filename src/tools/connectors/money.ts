import { badValue, need, type Values } from "./operation.ts";

// ISO 4217's exponents. Intl has those of everyday cash, which differ: it gives the rupiah no decimals.
const NO_DECIMALS = "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF".split(" ");
const THREE_DECIMALS = "BHD IQD JOD KWD LYD OMR TND".split(" ");
// https://docs.stripe.com/currencies, under "Special cases" and "Zero-decimal currencies".
const STRIPE_EXPONENTS: Record<string, number> = { ISK: 2, UGX: 2, MGA: 0 };

export interface Money {
  currency: string;
  whole: string;
  fraction: string;
}

/** Nothing is rounded: the amount that the caller confirms is the amount that is asked for. */
export function moneyOf(values: Values): Money {
  const currency = need(values, "currency").toUpperCase();
  if (!Intl.supportedValuesOf("currency").includes(currency))
    throw badValue(`"${currency}" is not a currency code. Use one such as USD or INR.`);
  const amount = need(values, "amount");
  const [, whole, decimals = ""] = /^(\d{1,12})(?:\.(\d{1,20}))?$/.exec(amount) ?? [];
  if (whole === undefined || Number(amount) === 0)
    throw badValue(`"${amount}" is not an amount. Give a number above zero, such as 12.5.`);
  const fraction = decimals.replace(/0+$/, "");
  // Both vendors want a three-decimal amount to end in 0.
  const most = NO_DECIMALS.includes(currency) || currency === "MGA" ? 0 : 2;
  if (fraction.length > most) throw badValue(`an amount in ${currency} can have ${most || "no"} decimals.`);
  if (values.max_amount !== undefined && !(Number(amount) <= Number(values.max_amount)))
    throw badValue(`the most that can be asked for is ${values.max_amount} ${currency}.`);
  return { currency, whole, fraction };
}

export function minorUnits({ currency, whole, fraction }: Money, vendor: "stripe" | "razorpay"): number {
  const standard = NO_DECIMALS.includes(currency) ? 0 : THREE_DECIMALS.includes(currency) ? 3 : 2;
  const exponent = (vendor === "stripe" ? STRIPE_EXPONENTS[currency] : undefined) ?? standard;
  return Number(whole + fraction.padEnd(exponent, "0"));
}
