import { isJsonObject, type Json, type JsonObject, mapStrings } from "../definitions/json.ts";
import type { CallRecord, ConversationState, Entry, Row } from "../definitions/record.ts";
import { REDACTED, Redactor } from "../definitions/redactor.ts";
import type { Agent } from "./agent.ts";

// A one-character value is masked where it stands as an argument or variable, but not hunted for in prose.
const SHORTEST_IN_TEXT = 2;

/** Makes the copies of a conversation's data that records, events and logs may hold. */
export class Masking {
  agent: Agent;
  readonly #state: ConversationState;
  readonly #redactor = new Redactor();

  constructor(agent: Agent, state: ConversationState) {
    this.agent = agent;
    this.#state = state;
    for (const value of state.sensitive_values) this.#redactor.add(value);
  }

  /** Notes the named values of `values` as sensitive. True if any was new. */
  learn(values: JsonObject, names: readonly string[]): boolean {
    const fresh = names
      .flatMap((name) => leavesOf(values[name]))
      .filter((text) => text.length >= SHORTEST_IN_TEXT && this.#redactor.add(text));
    this.#state.sensitive_values.push(...fresh);
    return fresh.length > 0;
  }

  text(text: string): string {
    return this.#redactor.text(text);
  }

  fields(values: JsonObject, sensitiveNames: readonly string[]): JsonObject {
    if (this.#redactor.isEmpty && sensitiveNames.length === 0) return values;
    const masked = Object.entries(values).map(([name, value]) => [
      name,
      sensitiveNames.includes(name) ? REDACTED : this.#redactor.json(value),
    ]);
    return Object.fromEntries(masked);
  }

  entry(value: Entry): Row<Entry> {
    const text = this.text(value.text);
    const error = value.error && this.text(value.error);
    return text === value.text && error === value.error ? { value } : { value, masked: { ...value, text, error } };
  }

  call(given: CallRecord): Row<CallRecord> {
    const value = given.image ? { ...given, image: undefined } : given;
    const sensitiveNames = this.agent.tools.get(value.name)?.sensitiveArguments ?? [];
    if (this.#redactor.isEmpty && sensitiveNames.length === 0) return { value };
    const { result, confirmation, attempts, notes, condensed } = value;
    const masked = {
      ...value,
      ...mapStrings({ result, confirmation, attempts, notes, condensed }, (text) => this.text(text)),
      arguments: this.fields(value.arguments, sensitiveNames),
      actions: value.actions?.map((action) => this.#redactor.json(action)),
    };
    return { value, masked };
  }

  state(): Row<ConversationState> {
    const value = this.#state;
    const sensitiveNames = this.agent.definition.sensitive_variables ?? [];
    if (this.#redactor.isEmpty && sensitiveNames.length === 0) return { value };
    const variables = this.fields(value.variables, sensitiveNames);
    return {
      value,
      masked: {
        ...value,
        variables,
        scopes: {},
        sensitive_values: [],
        held: undefined,
        script: value.script && { variables: this.fields(value.script.variables, []), internal: {} },
        instructions: undefined,
        flow: value.flow && { ...value.flow, kept: undefined },
      },
    };
  }
}

function leavesOf(value: Json | undefined): string[] {
  if (typeof value === "string" || typeof value === "number") return [String(value)];
  return Array.isArray(value) || isJsonObject(value) ? Object.values(value).flatMap(leavesOf) : [];
}
