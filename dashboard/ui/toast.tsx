import { X } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";

const SHOWN_MS = 3500;

interface Toast {
  text: string;
  tone?: "bad";
}

let show: ((toast: Toast) => void) | undefined;

/** A bad one stays until it is dismissed. */
export function toast(text: string, tone?: "bad"): void {
  show?.({ text, tone });
}

export function Toasts(): ReactNode {
  const [current, setCurrent] = useState<Toast>();
  useEffect(() => {
    show = setCurrent;
    const timer = current && !current.tone ? setTimeout(() => setCurrent(undefined), SHOWN_MS) : undefined;
    return () => clearTimeout(timer);
  }, [current]);
  return (
    <div className="toasts" role="status">
      {current && (
        <p className={`toast ${current.tone ?? ""}`}>
          {current.text}
          <button type="button" aria-label="Dismiss" onClick={() => setCurrent(undefined)}>
            <X />
          </button>
        </p>
      )}
    </div>
  );
}
