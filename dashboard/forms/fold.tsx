import type { ReactNode } from "react";
import { Disclosure } from "../ui/page.tsx";
import { useNeedsAttention } from "./field.tsx";

interface FoldProps {
  title: string;
  about?: string;
  /** Whether the field at a path is inside. It opens for an error there, and for a link to there. */
  hides(path: string): boolean;
  /** Something inside has a value. */
  isSet?: boolean;
  startsOpen?: boolean;
  className?: string;
  children: ReactNode;
}

/** Fields that are out of sight until they are wanted. */
export function Fold({ title, about, hides, isSet, ...rest }: FoldProps): ReactNode {
  const summary = (
    <>
      <strong>{title}</strong>
      {about && <span className="faint">{about}</span>}
      {isSet && <i className="dot" role="img" aria-label="Set" />}
    </>
  );
  return <Disclosure {...rest} summary={summary} needsAttention={useNeedsAttention(hides)} />;
}
