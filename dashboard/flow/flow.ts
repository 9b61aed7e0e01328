import { listIn, textIn, type Values, valuesIn } from "../api/types.ts";

export interface FlowNode {
  context: string;
  name: string;
  detail: string;
  isStart: boolean;
  ends: boolean;
  /** The places, among all nodes, that the model may go on to. */
  leadsTo: number[];
  /** Those that the gateway itself moves on to, when a condition holds. */
  branchesTo: number[];
}

const isSame = (one: unknown, other: unknown): boolean => textIn(one).toLowerCase() === textIn(other).toLowerCase();

function detailOf({ gather, tools, criteria, prompt }: Values): string {
  if (gather)
    return `Asks for ${listIn(valuesIn(gather).questions)
      .map((question) => valuesIn(question).key)
      .join(", ")}`;
  return listIn(tools).length > 0 ? `Tools: ${listIn(tools).join(", ")}` : textIn(criteria ?? prompt);
}

/** Takes a draft as it is being typed, so nothing in it need be valid. */
export function flowOf({ steps, contexts }: Values): FlowNode[] {
  const all = { ...(listIn(steps).length > 0 && { default: { steps } }), ...valuesIn(contexts) };
  const places = Object.entries(all).flatMap(([context, given]) => {
    const settings = valuesIn(given);
    const own = listIn(settings.steps).map(valuesIn);
    const initial = Math.max(
      own.findIndex(({ name }) => settings.initial_step && isSame(name, settings.initial_step)),
      0,
    );
    return (own.length > 0 ? own : [{ name: context, prompt: settings.prompt }]).map((step: Values, index) => ({
      context,
      settings,
      step,
      isInitial: index === initial,
    }));
  });
  const entryOf = (name: unknown): number =>
    places.findIndex(({ context, isInitial }) => isInitial && isSame(context, name));
  const start = entryOf("default" in all ? "default" : places[0]?.context);

  return places.map(({ context, settings, step }, index) => {
    const placeOf = (name: unknown): number =>
      places.findIndex(
        (other, at) =>
          other.context === context && (isSame(name, "next") ? at === index + 1 : isSame(other.step.name, name)),
      );
    const isElsewhere = (target: number): boolean => target >= 0 && target !== index;
    const ends = Boolean(step.end || step.reset);
    const names = [
      ...listIn(step.valid_steps ?? settings.valid_steps ?? ["next"]),
      valuesIn(step.gather).then_step ?? [],
    ].flat();
    const targets = [...names.map(placeOf), ...listIn(step.valid_contexts ?? settings.valid_contexts).map(entryOf)];
    const leadsTo = ends ? [] : [...new Set(targets)].filter(isElsewhere);
    const branchesTo = [...new Set(listIn(step.branches).map((branch) => placeOf(valuesIn(branch).step)))].filter(
      isElsewhere,
    );
    return {
      context,
      branchesTo,
      name: textIn(step.name),
      detail: detailOf(step),
      isStart: index === start,
      ends,
      leadsTo,
    };
  });
}
