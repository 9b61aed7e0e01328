import { type ReactNode, useEffect, useEffectEvent, useState } from "react";

const PAUSE_MS = 250;

/** Reports its text once the typing pauses. */
export function SearchInput({
  label,
  value = "",
  onChange,
}: {
  label: string;
  value: string | undefined;
  onChange(value: string): void;
}): ReactNode {
  const [typed, setTyped] = useState({ text: value, over: value });
  const report = useEffectEvent(onChange);
  if (typed.over !== value) setTyped({ text: typed.text.trim() === value ? typed.text : value, over: value });
  useEffect(() => {
    const timer = setTimeout(() => typed.text.trim() !== typed.over && report(typed.text.trim()), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      maxLength={200}
      value={typed.text}
      onChange={({ target }) => setTyped({ text: target.value, over: value })}
    />
  );
}
