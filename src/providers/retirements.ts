export interface Retirement {
  /** The successor answers from the start of this day in UTC. */
  date: string;
  successor: string;
}

/**
 * Names, less a snapshot's suffix unless it ends sooner. Models that are long gone share the last of their dates.
 * The vendors' SDKs list the dates, beside their types for a model's name.
 */
const TABLE: [date: string, successor: string, names: string][] = [
  ["2026-08-10", "gpt-5.4", "chatgpt-4o gpt-5-chat gpt-5.1-chat gpt-5.2-chat gpt-5.3-chat gpt-5.1-codex o1-preview"],
  ["2026-10-23", "gpt-5.4", "o1"],
  ["2026-10-23", "gpt-5.4-mini", "o1-mini o3-mini o4-mini gpt-4o-2024-05-13 gpt-4 gpt-4-32k gpt-4-turbo"],
  ["2026-10-23", "gpt-5.4-mini", "gpt-4-turbo-preview gpt-4-0125-preview gpt-4-1106-preview gpt-4-vision-preview"],
  ["2026-10-23", "gpt-6-luna", "gpt-4.1-nano gpt-3.5-turbo gpt-3.5-turbo-16k"],
  ["2026-12-11", "gpt-5.4", "gpt-5 o3"],
  ["2026-12-11", "gpt-5.4-mini", "gpt-5-mini"],
  ["2026-12-11", "gpt-6-luna", "gpt-5-nano"],
  ["2027-01-14", "gpt-5.4-mini", "gpt-4.1 gpt-4.1-mini gpt-4o gpt-4o-mini"],
  ["2027-04-01", "gpt-5.4", "gpt-5.1"],
  ["2027-04-01", "gpt-6-luna", "gpt-5.4-nano"],

  ["2027-01-06", "gpt-realtime-2.1-mini", "tts-1 tts-1-hd gpt-4o-mini-tts"],
  ["2027-01-20", "gpt-realtime-2.1-mini", "gpt-realtime-mini"],
  ["2027-01-20", "gpt-realtime-2.1", "gpt-realtime"],
  ["2027-06-01", "gpt-realtime-2.1", "gpt-realtime-2"],
  ["2027-02-26", "gpt-transcribe", "whisper-1 gpt-4o-transcribe gpt-4o-mini-transcribe gpt-4o-transcribe-diarize"],

  ["2026-06-15", "claude-haiku-4-5", "claude-3-haiku claude-3-5-haiku"],
  ["2026-06-15", "claude-sonnet-5", "claude-3-sonnet claude-3-5-sonnet claude-3-7-sonnet claude-sonnet-4"],
  ["2026-06-15", "claude-sonnet-5", "claude-sonnet-4-0"],
  ["2026-08-05", "claude-opus-5", "claude-3-opus claude-opus-4 claude-opus-4-0 claude-opus-4-1"],
  ["2026-11-30", "claude-sonnet-5", "claude-sonnet-4-5"],
  ["2027-01-22", "claude-opus-5", "claude-opus-4-5"],
];
const RETIREMENTS = new Map<string, Retirement>(
  TABLE.flatMap(([date, successor, names]) => names.split(" ").map((name) => [name, { date, successor }] as const)),
);
const SNAPSHOT = /-(\d{4}-\d\d-\d\d|\d{8}|\d{4}|latest)$/;
const WARNING_MS = 90 * 86_400_000;

/** Regional hosts count. The dates hold only there: any other server keeps the names that it has. */
export function isVendorsHost(url: URL, vendorsUrl: string): boolean {
  return `.${url.hostname}`.endsWith(`.${new URL(vendorsUrl).hostname}`);
}

export function retirementOf(model: string): Retirement | undefined {
  return RETIREMENTS.get(model) ?? RETIREMENTS.get(model.replace(SNAPSHOT, ""));
}

export function hasPassed({ date }: Retirement): boolean {
  return Date.now() >= Date.parse(date);
}

/** The model to ask now. */
export function inService(model: string): string {
  const retirement = retirementOf(model);
  return retirement && hasPassed(retirement) ? retirement.successor : model;
}

/** Undefined unless the model has been retired, or soon will be. */
export function retirementWarning(model: string): string | undefined {
  const retirement = retirementOf(model);
  if (!retirement || Date.now() < Date.parse(retirement.date) - WARNING_MS) return undefined;
  const { date, successor } = retirement;
  const news = hasPassed(retirement)
    ? `was retired by ${date}, so ${successor} is used in its place`
    : `will be retired on ${date}, and ${successor} takes its place by then`;
  return `The model "${model}" ${news}. Name that one, or another.`;
}
