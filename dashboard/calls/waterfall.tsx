import type { ReactNode } from "react";
import { duration } from "../ui/format.ts";
import { type Span, spansOf, type Turn, waitOf } from "./turns.ts";

/** The milliseconds that a track's width stands for. Speaking outlasts the rest many times over, so only its start must fit. */
export function scaleOf(turns: Turn[]): number {
  const endOf = ({ stage, start, length }: Span): number => (stage === "playback" ? start * 1.1 : start + length);
  return turns
    .filter((turn) => waitOf(turn) !== undefined)
    .flatMap(spansOf)
    .reduce((longest, span) => Math.max(longest, endOf(span)), 1);
}

const percent = (ms: number): string => `calc(${ms}% * 100 / var(--scale))`;

/** Drawn to the `--scale` that an ancestor sets, so that a conversation's turns can be compared. */
export function Waterfall({ turn }: { turn: Turn }): ReactNode {
  const spans = spansOf(turn);
  const wait = waitOf(turn);
  if (wait === undefined) return null;
  return (
    <figure className="waterfall" aria-label="Where the turn's time went">
      <figcaption>
        Answered in <strong>{duration(wait)}</strong>
      </figcaption>
      {spans.map(({ label, stage, start, length }, index) => (
        <div key={index}>
          <span title={label}>{label}</span>
          <span className="track">
            <i className={stage} style={{ left: `min(${percent(start)}, 100% - 3px)`, width: percent(length) }} />
          </span>
          <span>{duration(length)}</span>
        </div>
      ))}
    </figure>
  );
}
