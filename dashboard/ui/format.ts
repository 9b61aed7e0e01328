const ABBREVIATIONS = /\b(?:api|url|uri|sms|dtmf|sip|mcp|ids?|sid|json|swml|dlt|ttl|crm|http)\b/g;

/** `base_url` becomes "Base URL". */
export function inWords(name: string): string {
  return name
    .replace(/[_.]/g, " ")
    .replace(ABBREVIATIONS, (word) => (word === "ids" ? "IDs" : word.toUpperCase()))
    .replace(/ (ms|milliseconds|seconds|minutes|px)$/, (_, unit) => ` (${unit === "milliseconds" ? "ms" : unit})`)
    .replace(/^./, (first) => first.toUpperCase());
}

export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_500) return `${(ms / 1000).toFixed(ms < 10_000 ? 2 : 0)} s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export const count = (value: number): string => value.toLocaleString("en");

export const counted = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** US dollars. A conversation may cost far less than a cent. */
export function money(amount: number): string {
  const digits = amount > 0 && amount < 0.1 ? { maximumSignificantDigits: 3 } : {};
  return amount.toLocaleString("en", { style: "currency", currency: "USD", ...digits });
}

function timeFormat(options: Intl.DateTimeFormatOptions): (iso: string) => string {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (iso) => format.format(new Date(iso));
}

/** With the year, unless it is this one. */
function datedFormat(time: Intl.DateTimeFormatOptions): (iso: string) => string {
  const options = { month: "short", day: "numeric", ...time } as const;
  const [near, far] = [timeFormat(options), timeFormat({ ...options, year: "numeric" })];
  return (iso) => (new Date(iso).getFullYear() === new Date().getFullYear() ? near : far)(iso);
}

const MINUTES = { hour: "numeric", minute: "2-digit" } as const;
const SECONDS = { ...MINUTES, second: "2-digit" } as const;

export const dayOf: (iso: string) => string = datedFormat({});
export const dateAndTime: (iso: string) => string = datedFormat(MINUTES);
export const dateAndClock: (iso: string) => string = datedFormat(SECONDS);
export const clock: (iso: string) => string = timeFormat(SECONDS);
export const fullTime: (iso: string) => string = timeFormat({ dateStyle: "full", timeStyle: "long" });

export function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const asJson = (value: unknown): string => JSON.stringify(value, null, 2) ?? "";

/** JSON is indented, unless that could round one of its numbers. Other text stays as it is. */
export function readable(value: unknown): string {
  if (typeof value !== "string") return asJson(value);
  const json = /^\s*[[{]/.test(value) && !/[:,[]\s*-?[\d.]{16}/.test(value) && parsed(value);
  return json ? asJson(json) : value;
}

const CHANNEL_NAMES: Record<string, string> = {
  chat: "Text chat",
  web: "Web conversation",
  phone_inbound: "Incoming phone call",
  phone_outbound: "Outgoing phone call",
  whatsapp: "WhatsApp",
};

export const channelName = (channel: string): string => CHANNEL_NAMES[channel] ?? inWords(channel);
