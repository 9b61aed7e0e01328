import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

/** One of a few large choices. */
export function Tile({
  icon: Icon,
  title,
  about,
  onClick,
}: {
  icon?: LucideIcon;
  title: string;
  about?: string;
  onClick(): void;
}): ReactNode {
  return (
    <button type="button" className="tile" onClick={onClick}>
      {Icon && <Icon />}
      <strong>{title}</strong>
      {about && <span className="faint">{about}</span>}
    </button>
  );
}
