import { type KeyboardEvent, type ReactNode, useState } from "react";

export interface Bar {
  id: string;
  label: string;
  /** One for each series. All stand on the axis, so each must be no greater than the one before. */
  values: number[];
}

interface BarChartProps {
  title: string;
  series: { name: string; tone: "soft" | "strong" | "bad" }[];
  bars: Bar[];
  format(value: number): string;
  /** The top of the scale, if it is not to follow the bars. */
  highest?: number;
  chosen: string | undefined;
  /** Without it, the bars can only be read. */
  onChoose?(id: string | undefined): void;
}

/** The next round number, whose half is whole too. */
function ceilingFor(highest: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(highest - 0.001, 1)));
  return ([2, 4, 6, 8, 10].find((multiple) => multiple * unit >= highest) ?? 10) * unit;
}

function stepWithArrows(event: KeyboardEvent<HTMLElement>): void {
  const { previousElementSibling, nextElementSibling } = event.currentTarget;
  const neighbour = { ArrowLeft: previousElementSibling, ArrowRight: nextElementSibling }[event.key];
  if (neighbour instanceof HTMLElement) neighbour.focus();
}

/** One stop for Tab; the arrow keys move between its bars. */
export function BarChart({ title, series, bars, format, highest, chosen, onChoose }: BarChartProps): ReactNode {
  const [pointed, setPointed] = useState<Bar>();
  const top = highest ?? ceilingFor(Math.max(...bars.flatMap(({ values }) => values)));
  const shown = pointed ?? bars.find(({ id }) => id === chosen);
  const stop = (bars.find(({ id }) => id === chosen) ?? bars.at(-1))?.id;
  return (
    <figure className="card chart" aria-label={title}>
      <figcaption>
        <h2>{title}</h2>
        <span className="faint">{shown?.label}</span>
        {series.map(({ name, tone }, index) => (
          <span key={name} className="legend">
            <i className={tone} />
            {name} <strong>{shown?.values[index] !== undefined && format(shown.values[index])}</strong>
          </span>
        ))}
      </figcaption>
      <div className="scale" aria-hidden="true">
        {[top, top / 2, 0].map((value) => (
          <span key={value}>{format(value)}</span>
        ))}
      </div>
      <div className="bars" data-has-choice={chosen !== undefined}>
        {bars.map((bar) => (
          <button
            key={bar.id}
            type="button"
            tabIndex={bar.id === stop ? 0 : -1}
            aria-label={[
              bar.label,
              ...bar.values.map((value, index) => `${series[index]?.name} ${format(value)}`),
            ].join(", ")}
            aria-pressed={onChoose && bar.id === chosen}
            aria-disabled={!onChoose || undefined}
            onClick={() => onChoose?.(bar.id === chosen ? undefined : bar.id)}
            onKeyDown={stepWithArrows}
            onFocus={() => setPointed(bar)}
            onBlur={() => setPointed(undefined)}
            onPointerEnter={() => setPointed(bar)}
            onPointerLeave={() => setPointed(undefined)}
          >
            {series.map(({ name, tone }, index) => {
              const value = bar.values[index] ?? 0;
              return value > 0 && <i key={name} className={tone} style={{ height: `${(100 * value) / top}%` }} />;
            })}
          </button>
        ))}
      </div>
      <div className="axis" aria-hidden="true">
        <span>{bars[0]?.label}</span>
        <span>{bars.at(-1)?.label}</span>
      </div>
    </figure>
  );
}
