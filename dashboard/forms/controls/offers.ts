// The names that a field can be offered, so that nobody has to remember or spell them.
import { use } from "react";
import { useAll } from "../../api/queries.ts";
import { listIn, type Named, type Tool, textIn, type Values, valuesIn } from "../../api/types.ts";
import type { Option } from "../../ui/select.tsx";
import { FormContext } from "../field.tsx";
import { type ControlProps, useAgentAt } from "./control.ts";
import { languageOptions, zoneOptions } from "./places.ts";

export type Offer = "languages" | "zones" | "numbers" | "tools" | "steps" | "contexts" | "members" | "variables";

const LISTS: Partial<Record<Offer, string>> = { numbers: "/numbers", tools: "/tools", variables: "/tools" };
/** A placeholder under one of these is filled in by the gateway. */
const BUILT_IN = ["arguments", "args", "result", "caller", "secret", "local", "now", "session", "variables"];

const objectsIn = (list: unknown): Values[] => listIn(list).map(valuesIn);
const namesIn = (list: unknown): string[] => objectsIn(list).map(({ name }) => textIn(name));
const asOptions = (names: string[]): Option[] => [...new Set(names.filter(Boolean))].map((name) => [name, name]);

/** Each entry of the agent's, over the stored tool that it attaches. */
export function toolsOf(agent: Values, stored: Values[]): Values[] {
  return objectsIn(agent.tools).map((entry) => ({ ...stored.find(({ id }) => id === entry.tool_id), ...entry }));
}

function stepsOf(agent: Values): Values[] {
  return [agent, ...Object.values(valuesIn(agent.contexts))].flatMap((each) => objectsIn(valuesIn(each).steps));
}

/** The variables that its prompt and first message read. */
export function variablesMentionedBy({ system_prompt, first_message }: Values): string[] {
  const names = [...`${textIn(system_prompt)} ${textIn(first_message)}`.matchAll(/\{\{ *(\w+)/g)];
  return [...new Set(names.flatMap(([, name = ""]) => (BUILT_IN.includes(name) ? [] : name)))];
}

/** Those that the agent starts with, asks for, saves or mentions. */
function variablesOf(agent: Values, tools: Values[]): string[] {
  return [
    ...Object.keys(valuesIn(agent.variables)),
    ...[agent.required_variables, agent.sensitive_variables].flatMap(listIn).map(textIn),
    ...tools.flatMap(({ save }) => Object.keys(valuesIn(save))),
    ...stepsOf(agent).flatMap(({ gather }) => {
      const { output_key, questions } = valuesIn(gather);
      return objectsIn(questions).map(({ key }) => [output_key, key].filter(Boolean).join("."));
    }),
    ...variablesMentionedBy(agent),
  ];
}

export function useOffers({ path, wording, value, owner }: ControlProps): Option[] {
  const { offers, pickFrom } = wording;
  const { agent: lead } = use(FormContext);
  const agent = useAgentAt(path);
  const listed = useAll<Named & Tool>(pickFrom ?? (offers && LISTS[offers])).data?.data ?? [];
  // A tool on its own page may come to stand beside any other.
  const tools = lead ? toolsOf(agent, listed) : listed;
  switch (offers) {
    case undefined:
      return listed.map(({ id, name }) => [[value].flat().includes(name) ? name : id, name]);
    case "languages":
      return languageOptions([value].flat().flatMap((tag) => textIn(tag) || []));
    case "zones":
      return zoneOptions();
    case "numbers": {
      const { assistant_id: agentId } = owner.value;
      const own = listed.filter(({ assistant_id }) => !agentId || assistant_id === agentId);
      return asOptions(own.map(({ number }) => textIn(number)));
    }
    case "tools":
      return asOptions(tools.map(({ alias, key, name }) => textIn(alias ?? key ?? name)));
    case "steps":
      return [["next", "The next step"], ...asOptions(namesIn(stepsOf(agent)))];
    case "contexts":
      return asOptions(Object.keys(valuesIn(agent.contexts)));
    case "members":
      return asOptions(namesIn([lead, ...listIn(lead?.squad)]).filter((name) => name !== agent.name));
    case "variables":
      return asOptions(variablesOf(agent, tools));
  }
}
