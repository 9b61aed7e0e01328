import type { RejectionCondition } from "../../definitions/rejection-plan.ts";
import type { JsonObject } from "../../lib/json.ts";
import { compilePattern } from "../../lib/pattern.ts";
import { conditionEngine } from "../liquid.ts";

export interface ConditionInput {
  messages: { role: string; content: string }[];
  variables: JsonObject;
  arguments: JsonObject;
  now: string;
  /** Only for an agent with opening hours. */
  local?: JsonObject;
}

/** May throw, when a Liquid template runs past its limits. */
export type Condition = (input: ConditionInput) => boolean;

/** Rejects with the parser's error if a pattern or template is malformed. */
export async function compileCondition(condition: RejectionCondition): Promise<Condition> {
  if (condition.type === "group") {
    const members = await Promise.all(condition.conditions.map(compileCondition));
    if (condition.operator === "OR") return (input) => members.some((holds) => holds(input));
    return (input) => members.length > 0 && members.every((holds) => holds(input));
  }
  if (condition.type === "liquid") {
    const engine = await conditionEngine();
    const template = engine.parse(condition.liquid);
    return ({ variables, ...facts }) =>
      String(engine.renderSync(template, { variables, ...variables, ...facts })).trim() === "true";
  }
  const pattern = compilePattern(condition.regex);
  const { role, position = -1 } = condition.target ?? {};
  return ({ messages }) => {
    const message = messages.filter((candidate) => role === undefined || candidate.role === role).at(position);
    return (message !== undefined && pattern.test(message.content)) !== (condition.negate ?? false);
  };
}
