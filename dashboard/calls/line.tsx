import type { ReactNode } from "react";
import type { TranscriptLine } from "../api/types.ts";

const KIND_NAMES: Record<string, string> = { filler: "Filler", read_back: "Read-back", injected: "Injected" };

export function Line({
  line: { role, text, kind, interrupted, error },
}: {
  line: Omit<TranscriptLine, "at">;
}): ReactNode {
  if (role === "system" || kind === "log") return <p className="aside-note">{text}</p>;
  const notes = [kind && KIND_NAMES[kind], interrupted && "Interrupted"].filter(Boolean).join(" · ");
  return (
    <div className={`line ${role} ${kind ?? ""}`}>
      <span className="unseen">{role === "user" ? "Caller:" : "Agent:"}</span>
      <p dir="auto">{text}</p>
      {notes && <small>{notes}</small>}
      {error && <small className="alarming">{error}</small>}
    </div>
  );
}
