import { MessagesSquare } from "lucide-react";
import { type CSSProperties, Fragment, memo, type ReactNode, useDeferredValue, useEffect, useRef } from "react";
import type { SessionRecord } from "../api/types.ts";
import { clock, dayOf } from "../ui/format.ts";
import { Card } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { Time } from "../ui/table.tsx";
import { CallCard } from "./call-card.tsx";
import { Line } from "./line.tsx";
import { hasFailed, type Step, type Turn } from "./turns.ts";
import { scaleOf, Waterfall } from "./waterfall.tsx";

/** These are drawn at once, and the rest without holding up the page. */
const FIRST_TURNS = 20;

/** A tool call by its id, or else a line by its index. Each new one is scrolled to. */
export interface Spot {
  call?: string;
  line?: number;
}

const contentOf = (step: Step | undefined): unknown => step && ("line" in step ? step.line : step.call);
const timeOf = (step: Step | undefined): string => new Date(step?.at ?? 0).toISOString();

interface TurnProps {
  turn: Turn;
  /** If it is not that of the turn before, as in a thread that goes on for days. */
  day: string | undefined;
  /** If it is in this turn. */
  wanted: Spot | undefined;
}

function StepView({ step, wanted }: { step: Step } & Pick<TurnProps, "wanted">): ReactNode {
  if ("line" in step) return <Line line={step.line} />;
  if (!step.wasHeld)
    return <CallCard call={step.call} startsOpen={hasFailed(step.call) || step.call.id === wanted?.call} />;
  return (
    <p className="aside-note">
      <code>{step.call.name}</code> is held for the caller's yes
    </p>
  );
}

const TurnView = memo(
  function TurnView({ turn, day, wanted }: TurnProps): ReactNode {
    const item = useRef<HTMLLIElement>(null);
    useEffect(() => {
      if (!wanted) return;
      item.current?.scrollIntoView({ block: "start" });
      item.current?.focus({ preventScroll: true });
    }, [wanted]);
    return (
      <li ref={item} className="turn" id={wanted && "wanted-turn"} tabIndex={-1}>
        <div className="steps-said">
          {day && <strong className="day">{day}</strong>}
          {turn.steps.map((step, index) => (
            <Fragment key={"call" in step ? `${step.call.id} ${step.wasHeld}` : index}>
              <Time of={timeOf(step)} format={clock} />
              <div className="said">
                <StepView {...{ step, wanted }} />
              </div>
            </Fragment>
          ))}
        </div>
        <Waterfall turn={turn} />
      </li>
    );
  },
  // A live record is read again and again, and what has not changed in it keeps its identity.
  (before, after) =>
    before.wanted === after.wanted &&
    before.turn.steps.length === after.turn.steps.length &&
    before.turn.steps.every((step, index) => contentOf(step) === contentOf(after.turn.steps[index])),
);

const PRIVACY_NOTES: Record<string, string> = {
  redacted: "Personal details are hidden, as the agent's privacy setting asks.",
  none: "The agent's privacy setting keeps none of what was said.",
};

export function Transcript({
  record,
  turns,
  wanted,
}: {
  record: SessionRecord;
  turns: Turn[];
  wanted: Spot;
}): ReactNode {
  const { privacy, status, transcript, created_at } = record;
  const isLive = status === "active";
  const shown = useDeferredValue(turns, turns.slice(0, FIRST_TURNS));
  const line = wanted.line === undefined ? undefined : transcript[wanted.line];
  const isWanted = (step: Step): boolean =>
    "line" in step ? !wanted.call && step.line === line : !step.wasHeld && step.call.id === wanted.call;
  const days = [created_at, ...shown.map(({ steps }) => timeOf(steps[0]))].map(dayOf);
  const nothing = privacy === "none" ? "No content is kept" : isLive ? "Nothing has been said yet" : "Nothing was said";
  return (
    <Card title="Transcript" about={PRIVACY_NOTES[privacy ?? ""]} flush>
      {turns.length === 0 && <Empty icon={MessagesSquare} title={nothing} />}
      <div role={isLive ? "log" : undefined}>
        <ol className="turns" style={{ "--scale": scaleOf(turns) } as CSSProperties}>
          {shown.map((turn, index) => (
            <TurnView
              key={index}
              turn={turn}
              day={days[index + 1] === days[index] ? undefined : days[index + 1]}
              wanted={turn.steps.some(isWanted) ? wanted : undefined}
            />
          ))}
        </ol>
      </div>
    </Card>
  );
}
