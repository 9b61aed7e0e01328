import { diffWordsWithSpace } from "diff";
import { type ReactNode, useMemo } from "react";
import type { Change } from "../../src/agents/drafts/changes.ts";
import { useAll } from "../api/queries.ts";
import { type DraftKind, isValues, type Named } from "../api/types.ts";
import { placeOf } from "../findings/places.ts";
import { childPath } from "../forms/schema.ts";
import { wordingFor } from "../forms/wording.ts";
import { useToolTypes } from "../tools/tool-types.ts";
import { Badge } from "../ui/badge.tsx";

const DIFF_PATIENCE_MS = 100;
const TOOL_TYPE = /(?:^|tools\[\d+\]\.)type$/;
const ID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g;

const isEmpty = (value: unknown): boolean =>
  value == null || (typeof value === "object" && Object.keys(value).length === 0);

/** What the forms call a field, and one of its choices. */
interface Words {
  label(path: string): string;
  choice(path: string, value: string): string | undefined;
}

/** As indented lines of words. What is off or empty is left out of a whole that holds it. */
function outline(value: unknown, path: string, words: Words): string {
  if (typeof value === "boolean") return value ? "On" : "Off";
  if (typeof value !== "object" || value === null) return words.choice(path, String(value)) ?? String(value ?? "");
  if (Array.isArray(value))
    return value.map((item, at) => outline(item, `${path}[${at}]`, words)).join(value.some(isValues) ? "\n\n" : ", ");
  const lines = Object.entries(value)
    .filter(([, field]) => field !== false && !isEmpty(field))
    .map(([name, field]) => {
      const text = outline(field, childPath(path, name), words);
      if (name === "config") return text;
      return `${words.label(childPath(path, name))}:${isValues(field) || text.includes("\n") ? `\n${text}`.replaceAll("\n", "\n  ") : ` ${text}`}`;
    });
  return lines.join("\n");
}

function Difference({ place, before, after }: { place: string; before: string; after: string }): ReactNode {
  const parts = useMemo(() => {
    const whole = [
      { value: before, removed: true, added: false },
      { value: after, removed: false, added: true },
    ];
    const words = diffWordsWithSpace(before, after, { timeout: DIFF_PATIENCE_MS }) ?? whole;
    // Of a text that was rewritten, the few words that happen to recur are only noise.
    const shared = words.reduce((sum, { value, added, removed }) => sum + (added || removed ? 0 : value.length), 0);
    return (shared > Math.min(before.length, after.length) / 2 ? words : whole).filter(({ value }) => value);
  }, [before, after]);
  return (
    <figure className="code difference">
      <figcaption>
        {place}
        {!before && <Badge tone="good">Added</Badge>}
        {!after && <Badge tone="bad">Removed</Badge>}
      </figcaption>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls. */}
      <pre tabIndex={0}>
        {parts.map(({ value, added, removed }, index) => {
          const Part = added ? "ins" : removed ? "del" : "span";
          return <Part key={index}>{value}</Part>;
        })}
      </pre>
    </figure>
  );
}

export function Differences({ kind, changes }: { kind: DraftKind; changes: Change[] }): ReactNode {
  const lists = [
    useAll<Named>("/credentials"),
    useAll<Named>("/connections"),
    useAll<Named>("/knowledge-bases"),
    useAll<Named>("/assistants"),
  ];
  const known = new Map(lists.flatMap(({ data }) => data?.data ?? []).map(({ id, name }) => [id, name]));
  const types = useToolTypes().data?.data;
  const words: Words = {
    label: (path) => wordingFor(kind, path, {}).label,
    choice: (path, value) =>
      TOOL_TYPE.test(path)
        ? types?.find(({ type }) => type === value)?.label
        : new Map(Object.entries(wordingFor(kind, path, {}).labels ?? {})).get(value),
  };
  const shown = (value: unknown, path: string): string =>
    outline(value, path, words)
      .replace(/\{\{secret\.inline_\w+\}\}/g, "(a secret)")
      .replace(ID, (id) => known.get(id) ?? id);
  return changes.map(({ path, names, from, to }, index) => (
    <Difference
      key={`${path} ${index}`}
      place={placeOf(kind, path, names) || "Settings"}
      before={shown(from, path)}
      after={shown(to, path)}
    />
  ));
}
