import { isDeepStrictEqual } from "node:util";
import type { Action } from "../definitions/action.ts";
import { type JsonObject, omit } from "../definitions/json.ts";
import { readPath, splitPath } from "../definitions/path.ts";
import type { ConversationState } from "../definitions/record.ts";
import type { AgentTool } from "./agent.ts";
import type { ToolOutcome } from "./ports.ts";
import type { Dialogue } from "./turn.ts";

/** State is saved with every turn and sent with some requests, so it cannot be left to grow. */
export const MAX_STATE_CHARACTERS = 1_000_000;

type Stores = Pick<ConversationState, "variables" | "scopes">;

/** The tool's `save` rules, as the action that they amount to. */
export function savedVariables(tool: AgentTool, outcome: ToolOutcome): Action[] {
  const { save } = tool.definition;
  if (!save || outcome.status !== "succeeded") return [];
  const found = Object.entries(save).map(
    ([name, path]) => [name, readPath(outcome.data ?? outcome.text, splitPath(path))] as const,
  );
  const values = Object.fromEntries(found.flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])));
  // A value from an earlier call must not pass for this call's.
  const names = found.filter(([, value]) => value === undefined).map(([name]) => name);
  return [
    { type: "set_variables", values },
    ...(names.length > 0 ? [{ type: "unset_variables" as const, names }] : []),
  ];
}

/**
 * Applies the state actions, or returns why it could not.
 * Stores are replaced, never mutated, so that a frozen invocation stays as it was.
 */
export function changeState({ agent, ledger }: Dialogue, actions: readonly Action[]): string | undefined {
  const { state } = ledger;
  for (const action of actions) if (action.type === "instruct") ledger.append("system", action.text);

  const before: Stores = { variables: state.variables, scopes: state.scopes };
  const after = actions.reduce(applied, before);
  if (isDeepStrictEqual(before, after)) return undefined;
  ledger.noteSensitive(after.variables, agent.definition.sensitive_variables);
  if (JSON.stringify(after).length > MAX_STATE_CHARACTERS) {
    return `The state was left unchanged, as it would exceed ${MAX_STATE_CHARACTERS} characters. Store less in variables.`;
  }
  Object.assign(state, after);
  state.version++;
  return undefined;
}

function applied(stores: Stores, action: Action): Stores {
  const { variables, scopes } = stores;
  const inScope = (scope: string, change: (values: JsonObject) => JsonObject): Stores => ({
    variables,
    scopes: { ...scopes, [scope]: change({ ...scopes[scope] }) },
  });
  switch (action.type) {
    case "set_variables":
      return { variables: { ...variables, ...action.values }, scopes };
    case "unset_variables":
      return { variables: action.names ? omit(variables, action.names) : {}, scopes };
    case "set_scoped":
      return inScope(action.scope, (values) => ({ ...values, ...action.values }));
    case "unset_scoped":
      return inScope(action.scope, (values) => (action.names ? omit(values, action.names) : {}));
    default:
      return stores;
  }
}
