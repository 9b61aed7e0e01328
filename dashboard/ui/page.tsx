import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, useEffect, useId, useRef, useState } from "react";

interface PageProps {
  title: string;
  about?: ReactNode;
  badge?: ReactNode;
  back?: [href: string, label: string];
  actions?: ReactNode;
  children?: ReactNode;
}

export function Page({ title, about, badge, back, actions, children }: PageProps): ReactNode {
  return (
    <div className="page">
      <title>{`${title} · Callwright`}</title>
      <header className="page-head">
        <div>
          {back && (
            <a className="back" href={back[0]}>
              <ChevronLeft />
              {back[1]}
            </a>
          )}
          <div className="row">
            <h1>{title}</h1>
            {badge}
          </div>
          {about && <p className="faint">{about}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

interface CardProps {
  title: string;
  about?: ReactNode;
  actions?: ReactNode;
  /** The content reaches the card's edges, as a table does. */
  flush?: boolean;
  /** What a link to a field calls it. */
  path?: string;
  children?: ReactNode;
}

export function Card({ title, about, actions, flush, path, children }: CardProps): ReactNode {
  const id = useId();
  return (
    <section className="card" aria-labelledby={id} data-path={path}>
      <header className="card-head">
        <div>
          <h2 id={id}>{title}</h2>
          {about && <p className="faint">{about}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children && <div className={flush ? "card-flush" : "card-body stack"}>{children}</div>}
    </section>
  );
}

export function Tabs({ base, names, current }: { base: string; names: string[]; current: string }): ReactNode {
  const list = useRef<HTMLElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: on a phone, the current tab may be off the screen.
  useEffect(() => {
    const tab = list.current?.querySelector<HTMLElement>("[aria-current]");
    if (tab) list.current?.scrollTo({ left: tab.offsetLeft - innerWidth / 2 });
  }, [current]);
  return (
    <nav ref={list} className="tabs" aria-label="Sections">
      {names.map((name) => {
        const slug = name.toLowerCase();
        return (
          <a key={slug} href={`#${base}/${slug}`} data-tab={slug} aria-current={slug === current ? "page" : undefined}>
            {name}
          </a>
        );
      })}
    </nav>
  );
}

interface SegmentsProps<Name> {
  label: string;
  names: readonly Name[];
  value: Name;
  onChange(name: NoInfer<Name>): void;
}

export function Segments<Name extends string>({ label, names, value, onChange }: SegmentsProps<Name>): ReactNode {
  return (
    <fieldset className="segments" aria-label={label}>
      {names.map((name) => (
        <button key={name} type="button" aria-pressed={name === value} onClick={() => onChange(name)}>
          {name}
        </button>
      ))}
    </fieldset>
  );
}

interface DisclosureProps {
  summary: ReactNode;
  startsOpen?: boolean;
  /** Each time that this becomes true, it opens. */
  needsAttention?: boolean;
  className?: string;
  children: ReactNode;
}

/** Its content is rendered only while it is open. */
export function Disclosure({
  summary,
  startsOpen = false,
  needsAttention = false,
  className = "group",
  children,
}: DisclosureProps): ReactNode {
  const [isOpen, setOpen] = useState(startsOpen || needsAttention);
  const [neededAttention, setNeededAttention] = useState(needsAttention);
  if (needsAttention !== neededAttention) {
    setNeededAttention(needsAttention);
    if (needsAttention) setOpen(true);
  }
  return (
    <details
      className={className}
      open={isOpen}
      onToggle={(event) => event.target === event.currentTarget && setOpen(event.currentTarget.open)}
    >
      <summary>
        <ChevronRight className="chevron" />
        {summary}
      </summary>
      {isOpen && <div className="disclosed stack">{children}</div>}
    </details>
  );
}

/** Those with no value are left out. */
export function Facts({
  of,
  className = "facts",
}: {
  of: Record<string, ReactNode>;
  className?: "facts" | "figures";
}): ReactNode {
  return (
    <dl className={className}>
      {Object.entries(of).map(
        ([name, value]) =>
          (value || value === 0) && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
