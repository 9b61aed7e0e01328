import type { ReactNode } from "react";
import type { Pages } from "../api/pages.ts";
import { Button } from "./button.tsx";
import { dateAndTime } from "./format.ts";
import { Loaded } from "./states.tsx";

export interface Column<Item> {
  name: string;
  cell(item: Item): ReactNode;
  /** A `minor` one is left out on a phone. */
  kind?: "minor" | "number" | "minor number" | "actions";
}

interface TableProps<Item> {
  columns: Column<Item>[];
  keyOf?(item: Item): string;
}

export function Table<Item>({
  items,
  columns,
  keyOf = (item) => Object(item).id,
}: TableProps<Item> & { items: Item[] }): ReactNode {
  return (
    <table>
      <thead>
        <tr>
          {columns.map(({ name, kind }) => (
            <th key={name} scope="col" className={kind}>
              <span className={kind === "actions" ? "unseen" : undefined}>{name}</span>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {items.map((item) => (
          <tr key={keyOf(item)}>
            {columns.map(({ name, kind, cell }) => (
              <td key={name} className={kind}>
                {cell(item)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** A list from the API, with its loading, error and empty states, and its pages. */
export function List<Item>({
  query,
  previous,
  next,
  empty,
  ...table
}: Pages<Item> & TableProps<Item> & { empty: ReactNode }): ReactNode {
  return (
    <div className="list" aria-busy={query.isPlaceholderData}>
      <Loaded query={query}>{(items) => (items.length > 0 ? <Table items={items} {...table} /> : empty)}</Loaded>
      {(previous || next) && (
        <div className="pager" data-repeats>
          <Button disabled={!previous} onClick={previous}>
            Previous
          </Button>
          <Button disabled={!next} onClick={next}>
            Next
          </Button>
        </div>
      )}
    </div>
  );
}

/** A row's name. With `href`, the whole row leads there. */
export function Subject({
  href,
  detail,
  children,
}: {
  href?: string;
  detail?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="subject">
      {href ? <a href={href}>{children}</a> : <strong>{children}</strong>}
      {detail && <span className="faint">{detail}</span>}
    </div>
  );
}

export function Time({ of }: { of: string }): ReactNode {
  return (
    <time dateTime={of} title={of}>
      {dateAndTime(of)}
    </time>
  );
}
