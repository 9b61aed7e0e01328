// Each takes an agent and gives it back changed. What an edit is not about stays as it was.
import { isValues, listIn, textIn, type Values, valuesIn } from "../../api/types.ts";
import { withValue } from "../../forms/schema.ts";
import { type Context, contextsOf, isSame, NEXT, namesIn, type Place, stepAt, unusedName } from "./contexts.ts";
import { readCriteria, writeCriteria } from "./criteria.ts";

/** Gives a name's replacement, or nothing to drop what refers to it. */
type Renaming = (name: string) => string | undefined;

const replacing =
  (old: unknown, next: string | undefined): Renaming =>
  (name) =>
    isSame(name, old) ? next : name;

/** Changes a field only if it is there. */
function update(values: Values, name: string, change: (value: unknown) => unknown): Values {
  return values[name] == null ? values : withValue(values, name, change(values[name]));
}

const renameAll = (rename: Renaming) => (list: unknown) => namesIn(list).flatMap((name) => rename(name) ?? []);

export function withContext(agent: Values, { name, path }: Context, settings: Values): Values {
  if (path) return { ...agent, contexts: { ...valuesIn(agent.contexts), [name]: settings } };
  return withValue(agent, "steps", listIn(settings.steps).length > 0 ? settings.steps : undefined);
}

export const withStep = (agent: Values, { context, index }: Place, step: Values): Values =>
  withContext(agent, context, { ...context.settings, steps: context.steps.with(index, step) });

function withStepNames(step: Values, rename: Renaming): Values {
  const one = (name: unknown): string | undefined => rename(textIn(name));
  const branchesOf = (branches: unknown): Values[] =>
    listIn(branches)
      .map((branch) => update(valuesIn(branch), "step", one))
      .filter((branch) => branch.step !== undefined);
  const routed = update(update(step, "valid_steps", renameAll(rename)), "branches", branchesOf);
  return update(routed, "gather", (gather) => update(valuesIn(gather), "then_step", one));
}

/** "Next" goes by order, so it is spelled out for each step that the new order gives another neighbour. */
function reordered({ settings, steps: before }: Context, steps: Values[]): Values {
  const keepRoutes = (step: Values, index: number): Values => {
    const follower = before[before.indexOf(step) + 1];
    if (!before.includes(step) || follower === steps[index + 1]) return step;
    const name = follower && textIn(follower.name);
    const choices = namesIn(step.valid_steps ?? settings.valid_steps ?? [NEXT]);
    const spelled = choices.some((choice) => isSame(choice, NEXT)) ? { ...step, valid_steps: choices } : step;
    const advances = step.advance_after_speaking && listIn(step.branches).length === 0 && step.branch_on !== "answer";
    const branched = advances ? { ...spelled, branch_on: "answer", branches: [{ step: NEXT }] } : spelled;
    return withStepNames(branched, replacing(NEXT, name));
  };
  return { ...settings, steps: steps.map(keepRoutes) };
}

/** Follows a step's new name, or its removal, through a context. */
function followStep(settings: Values, names: string[], rename: Renaming): Values {
  const followCriteria = (given: unknown): string | undefined => {
    const { general, conditions } = readCriteria(given, names);
    if (conditions.every(({ name }) => rename(name) === name)) return textIn(given);
    const kept = conditions.map(({ name, when }) => ({ name: rename(name) ?? "", when })).filter(({ name }) => name);
    return writeCriteria({ general, conditions: kept });
  };
  const steps = listIn(settings.steps).map((step) =>
    update(withStepNames(valuesIn(step), rename), "criteria", followCriteria),
  );
  const routed = update({ ...settings, steps }, "valid_steps", renameAll(rename));
  return update(routed, "initial_step", (name) => rename(textIn(name)));
}

/** A data map's actions, such as `{change_step: name}`, move the conversation too. */
function followActions(value: unknown, action: string, rename: Renaming): unknown {
  if (Array.isArray(value)) return value.map((item) => followActions(item, action, rename));
  if (!isValues(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [
      key,
      key === action && typeof child === "string" ? rename(child) : followActions(child, action, rename),
    ]),
  );
}

const stepNames = ({ steps }: Context): string[] => steps.map(({ name }) => textIn(name));

/** How many steps have this name. References to one that is shared are left to the other. */
const countOf = (contexts: Context[], name: unknown): number =>
  contexts.flatMap(stepNames).filter((other) => isSame(other, name)).length;

export function addStep(agent: Values, context: Context, step: Values): Values {
  const name = unusedName(textIn(step.name), stepNames(context));
  return withContext(agent, context, reordered(context, [...context.steps, { ...step, name }]));
}

export function renameStep(agent: Values, place: Place, name: string): Values {
  const { context, index } = place;
  const step = stepAt(place);
  const rename = replacing(step.name, name);
  const settings = { ...context.settings, steps: context.steps.with(index, { ...step, name }) };
  const isShared = countOf([context], step.name) > 1;
  const next = withContext(agent, context, isShared ? settings : followStep(settings, stepNames(context), rename));
  if (countOf(contextsOf(agent), step.name) > 1) return next;
  return update(next, "tools", (tools) => followActions(tools, "change_step", rename));
}

export function removeStep(agent: Values, place: Place): Values {
  const { context, index } = place;
  const { name } = stepAt(place);
  const settings = reordered(context, context.steps.toSpliced(index, 1));
  if (countOf([context], name) > 1) return withContext(agent, context, settings);
  return withContext(agent, context, followStep(settings, stepNames(context), replacing(name, undefined)));
}

export function startAt(agent: Values, place: Place): Values {
  const { context, index } = place;
  const step = stepAt(place);
  if (context.path) return withContext(agent, context, { ...context.settings, initial_step: step.name });
  return withContext(agent, context, reordered(context, [step, ...context.steps.toSpliced(index, 1)]));
}

/** Steps that stood alone become the context "default". */
export function addContext(agent: Values): Values {
  const { steps, ...rest } = agent;
  const given = valuesIn(agent.contexts);
  const isShort = listIn(steps).length > 0 && !given.default;
  const contexts = isShort ? { default: { steps }, ...given } : given;
  const name = unusedName("New context", Object.keys(contexts));
  return { ...(isShort ? rest : agent), contexts: { ...contexts, [name]: { steps: [] } } };
}

/** With no name, it is removed. */
export function renameContext(agent: Values, context: Context, name: string | undefined): Values {
  const rename = replacing(context.name, name);
  const follow = (owner: unknown): Values => update(valuesIn(owner), "valid_contexts", renameAll(rename));
  const withSteps = (owner: Values): Values => update(owner, "steps", (steps) => listIn(steps).map(follow));
  const entries = Object.entries(valuesIn(agent.contexts)).flatMap(([key, settings]) => {
    const next = key === context.name ? name : key;
    return next === undefined ? [] : [[next, withSteps(follow(settings))]];
  });
  const next = withValue(withSteps(agent), "contexts", entries.length > 0 ? Object.fromEntries(entries) : undefined);
  return name ? update(next, "tools", (tools) => followActions(tools, "change_context", rename)) : next;
}

/** Follows a tool's new key, or its removal, through the lists of all steps and their questions. */
export function followTool(agent: Values, key: string, newKey: string | undefined): Values {
  const follow = (owner: unknown): Values =>
    update(valuesIn(owner), "tools", (list) => (list === "all" ? list : renameAll(replacing(key, newKey))(list)));
  const inQuestions = (gather: unknown): Values =>
    update(valuesIn(gather), "questions", (all) => listIn(all).map(follow));
  return contextsOf(agent).reduce((next, context) => {
    const settings = update(context.settings, "steps", () =>
      context.steps.map((step) => update(follow(step), "gather", inQuestions)),
    );
    return withContext(next, context, settings);
  }, agent);
}
