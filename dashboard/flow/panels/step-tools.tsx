import { type ReactNode, useId, useState } from "react";
import { textIn } from "../../api/types.ts";
import type { Editing } from "../../forms/inputs.tsx";
import { minus } from "../model/connections.ts";
import { isSame, namesIn } from "../model/contexts.ts";
import type { OwnTool } from "../model/own-tools.ts";
import { Section } from "./controls.tsx";

/** A listed name that the agent has no tool for is shown too, so that it can be unticked. */
export function ToolTicks({ tools, value, onChange }: Editing<string[]> & { tools: OwnTool[] }): ReactNode {
  const keys = tools.map(({ key }) => key);
  const unknown = minus(value, ...keys).map((key) => ({ key, definition: { description: "Not among its own tools" } }));
  if (keys.length + unknown.length === 0) return <p className="help">It has no tools yet. Add some under Tools.</p>;
  return (
    <div className="flow-ticks">
      {[...tools, ...unknown].map(({ key, definition }) => (
        <label key={key} className="check" title={textIn(definition.description)}>
          <input
            type="checkbox"
            aria-label={key}
            checked={value.some((name) => isSame(name, key))}
            onChange={({ target }) => onChange(target.checked ? [...value, key] : minus(value, key))}
          />
          <code>{key}</code>
          <span className="faint">{textIn(definition.description)}</span>
        </label>
      ))}
    </div>
  );
}

const MODES = { none: "No tools", some: "Only these", all: "All tools", kept: "Those of the step before" };
type Mode = keyof typeof MODES;

interface StepToolsProps extends Editing {
  path: string;
  tools: OwnTool[];
  /** The keys of those that it has now. */
  offered: string[];
}

export function StepTools({ path, tools, offered, value, onChange }: StepToolsProps): ReactNode {
  const group = useId();
  // An empty list is "none", unless its tools are about to be ticked.
  const [isPicking, setPicking] = useState(false);
  const listed = namesIn(value);
  const mode = value === "all" ? value : value == null ? "kept" : isPicking || listed.length > 0 ? "some" : "none";
  const choose = (next: Mode): void => {
    setPicking(next === "some");
    onChange({ none: [], some: offered, all: "all", kept: undefined }[next]);
  };
  const tick = (keys: string[]): void => {
    setPicking(true);
    onChange(keys);
  };
  return (
    <Section title="Tools" path={path}>
      <div className="flow-modes">
        {Object.entries(MODES).map(([name, label]) => (
          <label key={name} className="check">
            <input type="radio" name={group} checked={name === mode} onChange={() => choose(name as Mode)} />
            {label}
          </label>
        ))}
      </div>
      {mode === "some" && <ToolTicks tools={tools} value={listed} onChange={tick} />}
      {mode === "kept" && (
        <p className="help">Here that can be: {offered.join(", ") || "none"}. A first step has them all.</p>
      )}
    </Section>
  );
}
