import type { HandedHistory } from "../definitions/action.ts";
import type { ConversationState, StartingValues } from "../definitions/record.ts";
import type { Agent } from "./agent.ts";
import { dropHeldCall } from "./confirmation/confirmation.ts";
import type { Dialogue } from "./dialogue.ts";
import { startFlow } from "./flow/position.ts";
import type { Ledger } from "./history/ledger.ts";
import type { HandOverOptions } from "./ports.ts";

// Each costs a request to the voice provider, though only once for all calls.
const PREPARED_LINES = 24;
const SHORTEST_PREPARED_START = 12;

/** Puts an agent's seeded history and first step in place. */
export function initialiseAgent(dialogue: Dialogue): void {
  for (const { role, text } of dialogue.agent.definition.history ?? []) dialogue.ledger.append(role, text, "injected");
  startFlow(dialogue);
}

export function handOver(dialogue: Dialogue, agent: Agent, start: StartingValues, options: HandOverOptions): void {
  const { ledger } = dialogue;
  const { state } = ledger;
  const view = viewAfter(ledger, options.history);
  dropHeldCall(dialogue, "another agent took over.");
  dialogue.useAgent(agent);
  ledger.append("system", `${agent.definition.name} took over.`, "log");
  Object.assign(state, {
    agent_name: agent.definition.name,
    agent_since: options.history === "none" ? view?.from : state.agent_since,
    variables: { ...start.variables, ...(options.keepVariables && state.variables) },
    scopes: { ...start.scopes, ...state.scopes },
    view,
    version: state.version + 1,
    summarise_from: undefined,
    prefetched_in: undefined,
    ...{ flow: undefined, toggles: undefined, instructions: undefined, sampling: undefined, chain_limit: undefined },
  } satisfies Partial<typeof state>);
  ledger.noteSensitive({ secrets: start.sensitive_values }, ["secrets"]);
  ledger.noteSensitive(state.variables, agent.definition.sensitive_variables);
  initialiseAgent(dialogue);
}

function viewAfter(ledger: Ledger, history: HandedHistory): ConversationState["view"] {
  const { view, next_seq } = ledger.state;
  if (history === "all") return view;
  const latest = typeof history === "number" ? (ledger.transcript().at(-history)?.seq ?? 0) : 0;
  const from = history === "none" ? next_seq : Math.max(view?.from ?? 0, latest);
  return { from, calls_from: typeof history === "number" ? Math.max(from, view?.calls_from ?? 0) : next_seq };
}

/** Fixed lines, and the fixed starts of templates, can be synthesised before they are needed. */
export function prepareFixedLines({ agent, ports: { speaker } }: Dialogue): void {
  const templates = [...agent.tools.values()].flatMap((tool) => [
    ...tool.messages.map(({ template }) => template),
    tool.readBack ?? [],
  ]);
  for (const [first, ...rest] of templates
    .filter((template) => typeof template[0] === "string")
    .slice(0, PREPARED_LINES)) {
    // A start is cut at a word, since a value may go on in the middle of one.
    const text = rest.length === 0 ? String(first) : String(first).replace(/\s*\S*$/, "");
    if (rest.length === 0 || text.length >= SHORTEST_PREPARED_START) speaker.prepare?.(text, rest.length > 0, true);
  }
}
