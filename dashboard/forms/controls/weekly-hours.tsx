import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import { valuesIn } from "../../api/types.ts";
import { Button } from "../../ui/button.tsx";
import { type Option, Select } from "../../ui/select.tsx";
import { Group } from "../field.tsx";
import { type Notation, useWritten } from "../inputs.tsx";
import type { ControlProps } from "./control.ts";

const DAYS: Option[] = [
  ["mon-fri", "Monday to Friday"],
  ["mon-sat", "Monday to Saturday"],
  ["sat-sun", "Saturday and Sunday"],
  ["daily", "Every day"],
  ..."Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
    .split(" ")
    .map((day): Option => [day.slice(0, 3).toLowerCase(), day]),
];
const CLOCK_TIMES = /^((?:[01]\d|2[0-3]):\d\d)?-((?:[01]\d|2[0-3]):\d\d)?$/;

interface Row {
  days: string;
  /** A range of clock times, or whatever else a file has written, such as "9am-5pm" or "closed". */
  times: string;
}

/** A row for each range. Rows of the same days are one entry. */
const ROWS: Notation<Row[]> = {
  write: (value) =>
    Object.entries(valuesIn(value)).flatMap(([days, written]) => {
      const ranges = String(written).split(/, */);
      return (ranges.every((range) => CLOCK_TIMES.test(range)) ? ranges : [String(written)]).map((times) => ({
        days,
        times,
      }));
    }),
  read(rows) {
    const weekly = new Map<string, string>();
    for (const { days, times } of rows) weekly.set(days, weekly.has(days) ? `${weekly.get(days)}, ${times}` : times);
    return rows.length > 0 ? Object.fromEntries(weekly) : undefined;
  },
};

export function WeeklyHours({ path, wording, value, onChange }: ControlProps): ReactNode {
  const [rows, setRows] = useWritten({ value, onChange }, ROWS);
  const next = rows.length === 0 ? "mon-fri" : rows.some(({ days }) => days === "sat") ? "sun" : "sat";
  return (
    <Group label={wording.label} help={wording.help} path={path}>
      {rows.map(({ days, times }, index) => {
        const [isClock, from = "", to = ""] = CLOCK_TIMES.exec(times) ?? [];
        const setTimes = (changed: string): void => setRows(rows.with(index, { days, times: changed }));
        return (
          <fieldset key={index} className="hours" aria-label={`Hours ${index + 1}`}>
            <Select
              aria-label="Days"
              options={DAYS}
              value={days}
              onChange={(changed = "") => setRows(rows.with(index, { days: changed, times }))}
            />
            {isClock ? (
              <div className="with-button">
                <input
                  type="time"
                  aria-label="Opens"
                  value={from}
                  onChange={({ target }) => setTimes(`${target.value}-${to}`)}
                />
                <input
                  type="time"
                  aria-label="Closes"
                  value={to}
                  onChange={({ target }) => setTimes(`${from}-${target.value}`)}
                />
              </div>
            ) : (
              <input aria-label="Times" value={times} onChange={({ target }) => setTimes(target.value)} />
            )}
            <Button tone="quiet" icon={X} label="Remove" onClick={() => setRows(rows.toSpliced(index, 1))} />
          </fieldset>
        );
      })}
      <Button className="add" icon={Plus} onClick={() => setRows([...rows, { days: next, times: "09:00-17:00" }])}>
        Add hours
      </Button>
    </Group>
  );
}
