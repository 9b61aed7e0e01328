import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { findingsOf } from "../api/client.ts";
import type { Finding } from "../api/types.ts";
import { Button } from "./button.tsx";
import { placeInWords } from "./place.ts";

const ICONS = { error: CircleAlert, warning: TriangleAlert, info: Info };

export function Notice({
  level = "info",
  actions,
  children,
}: {
  level?: Finding["level"];
  actions?: ReactNode;
  children: ReactNode;
}): ReactNode {
  const Icon = ICONS[level];
  return (
    <div className={`notice ${level}`} role={level === "error" ? "alert" : undefined}>
      <Icon />
      <div>{children}</div>
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

export function LevelIcon({ of: level }: { of: Finding["level"] }): ReactNode {
  const Icon = ICONS[level];
  return <Icon aria-label={level} role="img" />;
}

export function Findings({ of }: { of: readonly Finding[] | undefined }): ReactNode {
  if (!of?.length) return null;
  const distinct = new Map(of.map((finding) => [`${finding.path} ${finding.message}`, finding]));
  return (
    <ul className="findings">
      {[...distinct].map(([key, { level, path, message }]) => (
        <li key={key} className={level}>
          <LevelIcon of={level} />
          <span>
            {path && <strong>{placeInWords(path)}:</strong>} {message}
          </span>
        </li>
      ))}
    </ul>
  );
}

export function Failure({ error, actions }: { error: Error | null | undefined; actions?: ReactNode }): ReactNode {
  if (!error) return null;
  const errors = findingsOf(error).filter(({ level }) => level === "error");
  return (
    <Notice level="error" actions={actions}>
      {errors.length > 0 ? <Findings of={errors} /> : error.message}
    </Notice>
  );
}

export function Empty({
  icon: Icon,
  title,
  actions,
  children,
}: {
  icon: LucideIcon;
  title: string;
  actions?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="empty">
      <Icon />
      <strong>{title}</strong>
      {children && <p className="faint">{children}</p>}
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

export function Loading(): ReactNode {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

/** A query's loading and error states. What has been read stays on show if reading it again fails. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: UseQueryResult<{ data: Data }>;
  children(data: Data): ReactNode;
}): ReactNode {
  const retry = (
    <Button busy={query.isFetching} onClick={() => query.refetch()}>
      Try again
    </Button>
  );
  return (
    <>
      <Failure error={query.error} actions={retry} />
      {query.data ? children(query.data.data) : !query.error && <Loading />}
    </>
  );
}

export class FaultBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    if (!error) return this.props.children;
    return <Notice level="error">This cannot be shown: {error.message}. Unsaved edits are kept.</Notice>;
  }
}
