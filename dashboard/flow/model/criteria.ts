// A step's `criteria` may end in lines of "- step: when to go there", as those of imported flows do.
import { textIn } from "../../api/types.ts";
import { isSame } from "./contexts.ts";

const LEAD_IN = "one of these holds. Then call next_step with its name.";

export interface Criteria {
  general: string;
  conditions: { name: string; when: string }[];
}

/** `names` are those that a condition can be for. */
export function readCriteria(criteria: unknown, names: string[]): Criteria {
  const general: string[] = [];
  const conditions: Criteria["conditions"] = [];
  for (const line of textIn(criteria).split("\n")) {
    const name = names.find((candidate) => isSame(line.slice(0, candidate.length + 4), `- ${candidate}: `));
    const last = conditions.at(-1);
    if (name !== undefined) conditions.push({ name, when: line.slice(name.length + 4) });
    else if (last) last.when += `\n${line}`;
    else general.push(line);
  }
  const text = general.join("\n");
  return { general: text === LEAD_IN ? "" : text, conditions };
}

export function writeCriteria({ general, conditions }: Criteria): string | undefined {
  if (conditions.length === 0) return general || undefined;
  return [general || LEAD_IN, ...conditions.map(({ name, when }) => `- ${name}: ${when}`)].join("\n");
}

export const conditionFor = ({ conditions }: Criteria, target: string): string =>
  conditions.flatMap(({ name, when }) => (isSame(name, target) ? when : [])).join("; or ");

export function withCondition({ general, conditions }: Criteria, name: string, when: string): Criteria {
  const others = conditions.filter((condition) => !isSame(condition.name, name));
  const index = conditions.findIndex((condition) => isSame(condition.name, name));
  return {
    general,
    conditions: when ? others.toSpliced(index < 0 ? others.length : index, 0, { name, when }) : others,
  };
}
