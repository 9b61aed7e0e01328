import { listIn, type Tool, textIn, type Values, valuesIn } from "../../api/types.ts";
import { namesIn, unusedName } from "./contexts.ts";

/** One of an agent's tools, whether written out or attached. */
export interface OwnTool {
  /** What a step calls it. */
  key: string;
  /** Its place among the agent's `tools`, or -1. */
  index: number;
  definition: Values;
  /** That of the stored tool, if it is attached. */
  id?: string;
}

/** As the gateway makes a key from a name. */
export function keyFromName(name: string): string {
  if (/^[a-z_][\w-]{0,63}$/i.test(name)) return name;
  const plain = name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return (plain.match(/[a-z0-9]+/g) ?? ["tool"])
    .join("_")
    .replace(/^(?=\d)/, "_")
    .slice(0, 64);
}

/** What a step calls the tool of an entry. */
export const keyOf = (entry: Values, definition: Values): string =>
  textIn(entry.alias ?? definition.key) || keyFromName(textIn(definition.name));

/** Of the tools that servers list as a conversation starts, those that the agent names. */
function servedKeys({ mcp_servers, includes }: Values): string[] {
  const ofServers = listIn(mcp_servers)
    .map(valuesIn)
    .flatMap(({ prefix, tools }) => namesIn(tools).map((name) => textIn(prefix) + name.replace(/\W/g, "_")));
  return [...ofServers, ...listIn(includes).flatMap((include) => namesIn(valuesIn(include).functions))].map(
    keyFromName,
  );
}

/** Those that a model can be offered. */
export function toolsOf(agent: Values, stored: Tool[]): OwnTool[] {
  const own = listIn(agent.tools).flatMap((given, index) => {
    const entry = valuesIn(given);
    const id = textIn(entry.tool_id) || undefined;
    const definition: Values | undefined = id ? stored.find((tool) => tool.id === id) : entry;
    if (!definition || definition.trigger || entry.enabled === false) return [];
    return { key: keyOf(entry, definition), index, definition, id };
  });
  return [...own, ...servedKeys(agent).map((key) => ({ key, index: -1, definition: {} }))];
}

/** Adds a tool of the agent's own, under a key that no other has. */
export function addTool(agent: Values, tools: OwnTool[], tool: Values): [agent: Values, key: string] {
  const taken = tools.map(({ key }) => key);
  const key = unusedName(textIn(tool.key), taken, "_");
  return [{ ...agent, tools: [...listIn(agent.tools), { ...tool, key }] }, key];
}
