import { type ReactNode, useRef } from "react";
import type { Pages } from "../api/pages.ts";
import { Button } from "./button.tsx";
import { dateAndTime, fullTime } from "./format.ts";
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
  page,
  previous,
  next,
  empty,
  className = "",
  ...table
}: Pages<Item> & TableProps<Item> & { empty: ReactNode; className?: string }): ReactNode {
  const list = useRef<HTMLDivElement>(null);
  // A new page is read from its top, by keyboard too.
  const turn = (toPage?: () => void) => (): void => {
    toPage?.();
    list.current?.focus({ preventScroll: true });
    if (list.current && list.current.getBoundingClientRect().top < 0) list.current.scrollIntoView();
  };
  return (
    <div ref={list} tabIndex={-1} className={`list ${className}`} aria-busy={query.isPlaceholderData}>
      <Loaded query={query}>{(items) => (items.length > 0 ? <Table items={items} {...table} /> : empty)}</Loaded>
      {(previous || next) && (
        <div className="pager" data-repeats>
          <span className="faint" role="status">
            Page {page}
          </span>
          <Button disabled={!previous} onClick={turn(previous)}>
            Previous
          </Button>
          <Button disabled={!next} onClick={turn(next)}>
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

export function Time({ of, format = dateAndTime }: { of: string; format?(iso: string): string }): ReactNode {
  return (
    <time dateTime={of} title={fullTime(of)}>
      {format(of)}
    </time>
  );
}
