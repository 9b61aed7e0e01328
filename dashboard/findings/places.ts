import { useAll } from "../api/queries.ts";
import type { DraftKind, Tool, Values } from "../api/types.ts";
import { isUnder } from "../forms/schema.ts";
import { wordingFor } from "../forms/wording.ts";
import { namesAlong, partsOf, placeInWords } from "../ui/place.ts";

/** An agent's fields that are not under Settings. */
const TABS: Record<string, string[]> = {
  prompt: ["system_prompt", "first_message", "model"],
  tools: ["tools", "knowledge", "mcp_servers"],
  voice: ["voice", "transcriber", "call_handling", "speaks_first"],
  flow: ["steps", "contexts", "navigation_fillers", "squad"],
  share: ["public_page"],
};

const PATIENCE_MS = 3000;

export function placeOf(kind: DraftKind, path: string, names?: readonly string[]): string {
  return placeInWords(path, { names, labelOf: (field) => wordingFor(kind, field, {}).label });
}

/** Puts a path in a draft into words, with the names of its tools and steps. */
export function usePlaces(kind: DraftKind, draft: Values): (path: string) => string {
  const tools = useAll<Tool>("/tools").data?.data;
  return (path) =>
    placeOf(
      kind,
      path,
      namesAlong(draft, path, (wanted) => tools?.find(({ id }) => id === wanted)?.name),
    );
}

/** The address of the screen that edits a field. */
export function addressOf(kind: DraftKind, id: string, path: string): string {
  const [field = ""] = partsOf(path);
  const tab = Object.keys(TABS).find((name) => TABS[name]?.includes(field)) ?? "settings";
  return `#/${kind === "tools" ? `tools/${id}/definition` : `agents/${id}/${tab}`}?at=${encodeURIComponent(path)}`;
}

/** Moves the focus to a field, or to the nearest thing that holds it, or to the first that it holds, as they come on show. */
export function focusField(path: string): void {
  let reached = "";
  const approach = (): void => {
    const marked = [...document.querySelectorAll<HTMLElement>("[data-path]")];
    const pathOf = ({ dataset }: HTMLElement): string => dataset.path ?? "";
    const holders = marked.filter((each) => pathOf(each).length > reached.length && isUnder(path, pathOf(each)));
    const nearest =
      holders.sort((one, other) => pathOf(other).length - pathOf(one).length)[0] ??
      marked.find((each) => !reached && isUnder(pathOf(each), path));
    if (!nearest) return;
    reached = pathOf(nearest);
    nearest.scrollIntoView({ block: "center" });
    nearest.querySelector<HTMLElement>("summary, input, textarea, select, button")?.focus({ preventScroll: true });
  };
  const watcher = new MutationObserver(approach);
  watcher.observe(document.body, { childList: true, subtree: true });
  requestAnimationFrame(approach);
  const stop = (): void => watcher.disconnect();
  setTimeout(stop, PATIENCE_MS);
  for (const event of ["keydown", "pointerdown"]) addEventListener(event, stop, { once: true });
}
