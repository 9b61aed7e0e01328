import type { ComponentProps, ReactNode } from "react";
import type { Overview, Summary } from "../../src/store/outcomes/overview.ts";
import { BarChart } from "../health/bar-chart.tsx";
import { count, dateAndTime, duration, money } from "../ui/format.ts";
import { percent } from "./overview-figures.ts";

type Filter = Record<string, string | number | undefined>;

interface Chart extends Pick<ComponentProps<typeof BarChart>, "title" | "series" | "format" | "highest"> {
  valuesOf(bucket: Summary): number[];
  /** What a bar's conversations have in common, beside their time. */
  filterOf?(bucket: Summary): Filter;
}

/** A chart's scale is of whole numbers. */
const MILLIONTHS = 1_000_000;
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

export function OverviewCharts({ of: whole, onChoose }: { of: Overview; onChoose?(filter: Filter): void }): ReactNode {
  const charts: Chart[] = [
    {
      title: "Volume",
      series: [
        { name: "Conversations", tone: "soft" },
        { name: "Failed", tone: "bad" },
      ],
      format: count,
      valuesOf: ({ calls, failed }) => [calls, failed],
    },
    {
      title: "Success",
      series: [{ name: "Successful", tone: "soft" }],
      highest: 100,
      format: (value) => percent(value / 100),
      valuesOf: ({ success_rate }) => (success_rate === null ? [] : [100 * success_rate]),
      filterOf: () => ({ flag: "successful" }),
    },
    {
      title: "Wait for an answer",
      series: [
        { name: "95%", tone: "soft" },
        { name: "Median", tone: "strong" },
      ],
      format: duration,
      valuesOf: ({ latency_ms }) => (latency_ms ? [latency_ms.p95, latency_ms.p50] : []),
      filterOf: ({ latency_ms }) => ({ min_latency_ms: latency_ms?.p95 }),
    },
    {
      title: "Cost",
      series: [{ name: whole.cost.total === null ? "At least" : "Spent", tone: "soft" }],
      format: (value) => money(value / MILLIONTHS),
      valuesOf: ({ cost }) => [cost.known * MILLIONTHS],
    },
  ];
  const labels = whole.buckets.map(({ from }) =>
    whole.interval === "day" ? DAY.format(new Date(from)) : dateAndTime(from),
  );
  return (
    <div className="charts">
      {charts.map(({ valuesOf, filterOf, ...chart }) => (
        <BarChart
          key={chart.title}
          {...chart}
          bars={whole.buckets.map((bucket, at) => ({
            id: bucket.from,
            label: labels[at] ?? "",
            values: valuesOf(bucket),
          }))}
          chosen={undefined}
          onChoose={
            onChoose &&
            ((id) => {
              const bucket = whole.buckets.find(({ from }) => from === id);
              if (bucket) onChoose({ from: bucket.from, to: bucket.to, ...filterOf?.(bucket) });
            })
          }
        />
      ))}
    </div>
  );
}
