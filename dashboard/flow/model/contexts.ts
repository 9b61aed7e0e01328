// Reads a draft as it is being typed, so nothing in it need be valid.
import { listIn, textIn, type Values, valuesIn } from "../../api/types.ts";

export const NEXT = "next";

export interface Context {
  name: string;
  /** As findings write it. Empty for `steps`, which is short for the context "default". */
  path: string;
  settings: Values;
  steps: Values[];
}

/** A step, by where it stands. */
export interface Place {
  context: Context;
  index: number;
}

export const isSame = (one: unknown, other: unknown): boolean =>
  textIn(one).toLowerCase() === textIn(other).toLowerCase();

export const namesIn = (list: unknown): string[] => listIn(list).map(textIn);

export const stepAt = ({ context, index }: Place): Values => context.steps[index] ?? {};

export const NO_STEPS: Context = { name: "default", path: "", settings: {}, steps: [] };

export function contextsOf({ steps, contexts }: Values): Context[] {
  const named = Object.entries(valuesIn(contexts)).map(([name, given]) => {
    const settings = valuesIn(given);
    return { name, path: `contexts.${name}`, settings, steps: listIn(settings.steps).map(valuesIn) };
  });
  const own = listIn(steps).map(valuesIn);
  return own.length > 0 ? [{ ...NO_STEPS, settings: { steps }, steps: own }, ...named] : named;
}

export const firstContext = (contexts: Context[]): Context | undefined =>
  contexts.find(({ name }) => isSame(name, "default")) ?? contexts[0];

export function firstStep({ settings, steps }: Context): number {
  return Math.max(
    steps.findIndex(({ name }) => settings.initial_step && isSame(name, settings.initial_step)),
    0,
  );
}

/** The step that `name` means from here, or -1. */
export function findStep({ context: { steps }, index }: Place, name: unknown): number {
  if (isSame(name, NEXT)) return index + 1 < steps.length ? index + 1 : -1;
  return name ? steps.findIndex((step) => isSame(step.name, name)) : -1;
}

/** The steps that the model may choose, with "next" spelled out. A name that leads nowhere is kept. */
export function stepChoices(place: Place): string[] {
  const { settings, steps } = place.context;
  const names = namesIn(stepAt(place).valid_steps ?? settings.valid_steps ?? [NEXT]).flatMap((name) => {
    const found = steps[findStep(place, name)];
    return found ? textIn(found.name) : isSame(name, NEXT) ? [] : name;
  });
  return [...new Set(names)];
}

export const contextChoices = (place: Place): string[] =>
  namesIn(stepAt(place).valid_contexts ?? place.context.settings.valid_contexts);

export function unusedName(wanted: string, taken: unknown[], separator = " "): string {
  for (let number = 1; ; number++) {
    const name = number === 1 ? wanted : `${wanted}${separator}${number}`;
    if (!taken.some((other) => isSame(other, name))) return name;
  }
}
