import type { ReactNode } from "react";
import { duration } from "../ui/format.ts";
import { type Span, spansOf, type Turn, waitOf } from "./turns.ts";

/** Speaking outlasts the rest many times over, so the scale leaves it only this much more. */
const ROOM_FOR_PLAYBACK = 1.2;

export function Waterfall({ turn }: { turn: Turn }): ReactNode {
  const spans = spansOf(turn);
  const wait = waitOf(turn);
  if (wait === undefined || spans.length === 0) return null;
  const endOf = ({ stage, start, length }: Span): number =>
    stage === "playback" ? start * ROOM_FOR_PLAYBACK : start + length;
  const whole = Math.max(wait, 1, ...spans.map(endOf));
  const percent = (ms: number): string => `${(100 * ms) / whole}%`;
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
