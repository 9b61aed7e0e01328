import type { ReactNode } from "react";

export function Brand(): ReactNode {
  return (
    <span className="brand">
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <circle cx="8" cy="8" r="8" />
        <path d="M5 6.5v3M8 4v8m3-5.5v3" />
      </svg>
      Callwright
    </span>
  );
}
