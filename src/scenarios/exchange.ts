import * as z from "zod";
import { type CallRecord, type Entry, type Snapshot, transcriptLineSchema } from "../definitions/record.ts";
import { toolCallSchema } from "../definitions/tool-call.ts";

export type Log = Omit<Snapshot, "state">;

/** What the agent said and called from one line of the caller's to the next. */
export interface Exchange {
  lines: Entry[];
  calls: CallRecord[];
}

export const shownExchangeSchema = z.object({
  lines: z.array(transcriptLineSchema.pick({ role: true, text: true, kind: true, interrupted: true })),
  tool_calls: z.array(toolCallSchema.pick({ name: true, arguments: true, status: true, result: true })),
});
export type ShownExchange = z.infer<typeof shownExchangeSchema>;

export function isCallerLine({ role, kind }: Entry): boolean {
  return role === "user" && kind === undefined;
}

/** A held call belongs to the exchange that read it back, and again to the one in which the caller answered. */
export function exchangeIn(log: Log, from: number, to: number, previous?: Exchange): Exchange {
  const isWithin = ({ seq }: { seq: number }): boolean => seq >= from && seq < to;
  const held = previous?.calls.filter(({ status }) => status === "awaiting_confirmation").map(({ seq }) => seq);
  return structuredClone({
    lines: log.entries.filter((entry) => isWithin(entry) && entry.role === "assistant" && entry.text !== ""),
    calls: log.calls.filter((call) => isWithin(call) || held?.includes(call.seq)),
  });
}

export interface PastExchange extends Exchange {
  /** Absent in the opening. */
  caller?: Entry;
  /** All of its entries, also the silent ones. */
  entries: Entry[];
}

/** A whole conversation, from its opening. */
export function exchangesOf(log: Log): PastExchange[] {
  const starts = [undefined, ...log.entries.filter(isCallerLine)];
  const exchanges: PastExchange[] = [];
  for (const [index, caller] of starts.entries()) {
    const [from, to] = [caller?.seq ?? 0, starts[index + 1]?.seq ?? Number.POSITIVE_INFINITY];
    const { lines, calls } = exchangeIn(log, from, to, exchanges.at(-1));
    for (const call of calls) {
      if (call.seq >= from && call.confirmation?.answer !== undefined)
        Object.assign(call, { status: "awaiting_confirmation", result: null });
    }
    exchanges.push({ caller, lines, calls, entries: log.entries.filter(({ seq }) => seq >= from && seq < to) });
  }
  return exchanges;
}

export function speechOf(lines: readonly Pick<Entry, "text">[]): string {
  return lines.map(({ text }) => text.trim()).join(" ");
}

export function shownExchange({ lines, calls }: Exchange): ShownExchange {
  return shownExchangeSchema.parse({ lines, tool_calls: calls });
}

export function describeCall({ name, arguments: given }: Pick<CallRecord, "name" | "arguments">): string {
  return Object.keys(given).length > 0 ? `${name} ${JSON.stringify(given)}` : name;
}
