import type { ReactNode } from "react";
import type { SessionRecord, ToolCall } from "../api/types.ts";
import { Button } from "../ui/button.tsx";
import { clock, counted } from "../ui/format.ts";
import { Notice } from "../ui/states.tsx";
import type { Spot } from "./transcript.tsx";
import { hasFailed, isInDoubt } from "./turns.ts";
import { BAD_ENDINGS, causeOf, checkName, failureOf, REDACTED } from "./wording.ts";

const MOST_TOOLS = 3;
const LONGEST_CAUSE = 240;

interface Trouble {
  headline: string;
  cause?: string;
  spot?: Spot;
}

const when = (times: number, at: string): string =>
  times > 1 ? `, ${times} times from ${clock(at)}` : `, at ${clock(at)}`;

function grouped<Item>(
  items: Item[],
  describe: (item: Item) => string,
): { what: string; first: Item; times: number }[] {
  const groups = new Map<string, Item[]>();
  for (const item of items) groups.set(describe(item), [...(groups.get(describe(item)) ?? []), item]);
  return [...groups].flatMap(([what, [first, ...others]]) => (first ? { what, first, times: others.length + 1 } : []));
}

function ofDoubts(calls: ToolCall[]): Trouble[] {
  const names = [...new Set(calls.map(({ name }) => name))].join(", ");
  return calls.slice(0, 1).map(({ id }) => ({
    headline: `${counted(calls.length, "write")} may or may not have happened`,
    cause: `The request of ${names} left, and no clear answer came. Check with your backend.`,
    spot: { call: id },
  }));
}

/** One for each tool and way of failing. */
function ofTools(calls: ToolCall[]): Trouble[] {
  const troubles = grouped(calls, (call) => `${call.name} ${failureOf(call)}`).map(({ what, first, times }) => ({
    headline: `The tool ${what}${when(times, first.started_at)}`,
    cause: causeOf(first),
    spot: { call: first.id },
  }));
  const [next, ...rest] = troubles.slice(MOST_TOOLS);
  if (!next || rest.length === 0) return troubles;
  return [...troubles.slice(0, MOST_TOOLS), { headline: `${rest.length + 1} more failed`, spot: next.spot }];
}

/** A speech service's failure is on a log line, and the model's on the apology that followed it. */
function ofServices({ transcript, checks }: SessionRecord): Trouble[] {
  const failed = transcript.filter(({ error }) => error);
  // Where no content is kept, only the checks tell of it.
  if (failed.length === 0)
    return ["model_failed", "speech_failed"].flatMap((name) => {
      const check = checks?.find((each) => each.name === name);
      return check ? { headline: checkName(name) + when(1, check.at), cause: check.message } : [];
    });
  const groups = grouped(failed, ({ kind, text }) => (kind === "log" ? text.replace(/\.$/, "") : "The model failed"));
  return groups.map(({ what, first, times }) => ({
    headline: what + when(times, first.at),
    cause: first.error === REDACTED ? undefined : first.error,
    spot: { line: transcript.indexOf(first) },
  }));
}

/** A banner for each thing that failed in a conversation. */
export function Troubles({ record, onShow }: { record: SessionRecord; onShow(spot: Spot): void }): ReactNode {
  const ending = BAD_ENDINGS[record.end_reason ?? ""];
  const troubles = [
    ...ofDoubts(record.tool_calls.filter(isInDoubt)),
    ...ofServices(record),
    ...ofTools(record.tool_calls.filter((call) => hasFailed(call) && !isInDoubt(call))),
    ...(ending ? [{ headline: "It ended in a failure", cause: ending[1] }] : []),
  ];
  return troubles.map(({ headline, cause = "", spot }: Trouble, index) => (
    <Notice key={index} level="error" actions={spot && <Button onClick={() => onShow({ ...spot })}>Show</Button>}>
      <strong>{headline}.</strong> {cause.length > LONGEST_CAUSE ? `${cause.slice(0, LONGEST_CAUSE)}…` : cause}
    </Notice>
  ));
}
