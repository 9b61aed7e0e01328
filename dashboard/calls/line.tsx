import type { ReactNode } from "react";
import type { TranscriptLine } from "../api/types.ts";

const KIND_NAMES: Record<string, string> = {
  filler: "Filler",
  read_back: "Read-back",
  injected: "Added by your app",
  supervisor: "Supervisor",
};

export function Line({
  line: { role, text, kind, by, interrupted, error },
}: {
  line: Omit<TranscriptLine, "at">;
}): ReactNode {
  if (kind === "whisper")
    return (
      <p className="aside-note whisper" dir="auto">
        <strong>{by} whispered:</strong> {text}
      </p>
    );
  if (kind === "log" && error)
    return (
      <p className="aside-note alarming">
        {text} {error}
      </p>
    );
  if (role === "system" || kind === "log") return <p className="aside-note">{by ? `${text} (${by})` : text}</p>;
  const notes = [kind && KIND_NAMES[kind], by, interrupted && "Interrupted: the caller heard only this"]
    .filter(Boolean)
    .join(" · ");
  return (
    <div className={`line ${role} ${kind ?? ""}`}>
      <span className="unseen">{role === "user" ? "Caller:" : kind === "supervisor" ? "Supervisor:" : "Agent:"}</span>
      <p dir="auto">{text}</p>
      {notes && <small>{notes}</small>}
      {error && <small className="alarming">{error}</small>}
    </div>
  );
}
