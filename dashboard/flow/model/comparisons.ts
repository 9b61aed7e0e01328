import { listIn, textIn, type Values, valuesIn } from "../../api/types.ts";
import type { Option } from "../../ui/select.tsx";

export const COMPARATORS: Option[] = [
  ["==", "is"],
  ["!=", "is not"],
  [">", "is over"],
  [">=", "is at least"],
  ["<", "is under"],
  ["<=", "is at most"],
  ["contains", "contains"],
  ["not_contains", "does not contain"],
  ["exists", "is set"],
  ["not_exists", "is not set"],
];

export const takesValue = (comparator: unknown): boolean => !textIn(comparator).endsWith("exists");

/** The variable that a template consists of, if that is all there is to it. */
export const variableIn = (side: unknown): string | undefined => /^\{\{([\w.[\]-]+)\}\}$/.exec(textIn(side))?.[1];

export function describeBranch({ when, outcome }: Values): string {
  const side = (given: unknown): string => variableIn(given) ?? String(given ?? "…");
  const comparisons = listIn(when).map((given) => {
    const { left, is, right } = valuesIn(given);
    const verb = COMPARATORS.find(([comparator]) => comparator === is)?.[1];
    return [side(left), verb, takesValue(is) && side(right)].filter(Boolean).join(" ");
  });
  return [outcome && `the tool ${outcome}`, ...comparisons].filter(Boolean).join(" and ");
}
