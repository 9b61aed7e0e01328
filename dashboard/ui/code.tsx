import { Check, Copy } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Button } from "./button.tsx";
import { readable } from "./format.ts";

const TICK_MS = 1500;

/** Text or JSON, with a button that copies it. */
export function Code({ label, value }: { label: string; value: unknown }): ReactNode {
  const text = readable(value);
  const block = useRef<HTMLPreElement>(null);
  const [isCopied, setCopied] = useState(false);
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
      setTimeout(() => setCopied(false), TICK_MS);
    } catch {
      // A page on plain HTTP has no clipboard.
      if (block.current) getSelection()?.selectAllChildren(block.current);
    }
  };
  return (
    <figure className="code">
      <figcaption>{label}</figcaption>
      <Button
        tone="quiet"
        icon={isCopied ? Check : Copy}
        label={isCopied ? "Copied" : `Copy: ${label}`}
        onClick={copy}
      />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it. */}
      <pre ref={block} tabIndex={0}>
        {text}
      </pre>
    </figure>
  );
}
