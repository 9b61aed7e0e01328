import { listIn, type Tool, textIn, type Values, valuesIn } from "../../api/types.ts";
import { withValue } from "../../forms/schema.ts";
import { isSame } from "./contexts.ts";
import { keyFromName, type OwnTool, toolsOf } from "./own-tools.ts";
import { followTool } from "./step-edits.ts";

/** It leaves room for a number. */
const LONGEST_KEY = 60;

/** An agent of the squad by name, or a stored one. */
export type Target = { assistant?: string; assistant_id?: string };

export interface Handoff {
  tool: OwnTool;
  target: Target;
  /** Its place among the tool's `destinations`, unless the config itself names it. */
  destination?: number;
}

/** The leader comes first, and an agent's place in this list is its seat. */
export const agentsOf = (leader: Values): Values[] => [leader, ...listIn(leader.squad).map(valuesIn)];

export function withAgent(leader: Values, seat: number, agent: Values): Values {
  return seat === 0 ? agent : { ...leader, squad: listIn(leader.squad).with(seat - 1, agent) };
}

export const isSameTarget = (one: Target, other: Target): boolean =>
  one.assistant_id ? one.assistant_id === other.assistant_id : isSame(one.assistant?.trim(), other.assistant?.trim());

function targetIn({ assistant, assistant_name, assistant_id, ...rest }: Values): Target | undefined {
  const id = textIn(assistant_id ?? rest.target_assistant_id ?? rest.destination_assistant_id);
  const name = textIn(assistant ?? assistant_name);
  return id ? { assistant_id: id } : name ? { assistant: name } : undefined;
}

export function handoffsOf(tools: OwnTool[]): Handoff[] {
  return tools.flatMap((tool) => {
    const config = valuesIn(isSame(tool.definition.type, "handoff") && tool.definition.config);
    return [config, ...listIn(config.destinations)].flatMap((given, index) => {
      const target = targetIn(valuesIn(given));
      return target ? { tool, target, destination: index > 0 ? index - 1 : undefined } : [];
    });
  });
}

export function handoffTool(target: Target, name: string): Values {
  return {
    name: `Hand off to ${name}`.slice(0, 200),
    key: keyFromName(`to ${name}`).slice(0, LONGEST_KEY),
    description: `Hand off when the caller needs ${name}.`,
    type: "handoff",
    config: target,
  };
}

/** The tool's config, or the destination in it: whichever names the target. */
export function settingsOf({ tool, destination }: Handoff): Values {
  const config = valuesIn(tool.definition.config);
  return destination === undefined ? config : valuesIn(listIn(config.destinations)[destination]);
}

export function withTool(agent: Values, { index }: OwnTool, definition: Values): Values {
  return { ...agent, tools: listIn(agent.tools).with(index, definition) };
}

export function withSettings(agent: Values, { tool, destination }: Handoff, settings: Values): Values {
  const definition = valuesIn(listIn(agent.tools)[tool.index]);
  const config = valuesIn(definition.config);
  const next =
    destination === undefined
      ? settings
      : { ...config, destinations: listIn(config.destinations).with(destination, settings) };
  return withTool(agent, tool, { ...definition, config: next });
}

/** A tool with nowhere left to go is removed. A stored one with other destinations is not this agent's to change. */
export function withoutHandoffs(agent: Values, stored: Tool[], target: Target): Values {
  return toolsOf(agent, stored).reduceRight((next, tool) => {
    const all = handoffsOf([tool]);
    const gone = all.filter((handoff) => isSameTarget(handoff.target, target));
    if (gone.length === 0 || (tool.id && gone.length < all.length)) return next;
    if (gone.length === all.length)
      return followTool(withValue(next, "tools", listIn(next.tools).toSpliced(tool.index, 1)), tool.key, undefined);
    const config = valuesIn(tool.definition.config);
    const isGone = (index?: number): boolean => gone.some(({ destination }) => destination === index);
    const { assistant, assistant_name, assistant_id, ...shared } = config;
    const destinations = listIn(config.destinations).filter((_, index) => !isGone(index));
    return withTool(next, tool, { ...tool.definition, config: { ...(isGone() ? shared : config), destinations } });
  }, agent);
}

function mapAgents(leader: Values, change: (agent: Values) => Values): Values {
  return agentsOf(leader).reduce((next, agent, seat) => withAgent(next, seat, change(agent)), leader);
}

export const addMember = (leader: Values, name: string): Values => ({
  ...leader,
  squad: [...listIn(leader.squad), { name }],
});

/** A handoff tool's name, key and description follow its target's name, unless someone has reworded them. */
function withFreshWords(agent: Values, tool: OwnTool, oldName: string, name: string): Values {
  const definition = valuesIn(listIn(agent.tools)[tool.index]);
  const [before, after] = [handoffTool({}, oldName), handoffTool({}, name)];
  const isKeyTaken = toolsOf(agent, []).some(({ key }) => key === after.key);
  const fields = ["name", "description", ...(isKeyTaken ? [] : ["key"])].filter(
    (field) => definition[field] === before[field],
  );
  const next = withTool(agent, tool, {
    ...definition,
    ...Object.fromEntries(fields.map((field) => [field, after[field]])),
  });
  return fields.includes("key") ? followTool(next, tool.key, textIn(after.key)) : next;
}

/** The handoffs that are written out in the squad's agents follow. */
export function renameAgent(leader: Values, seat: number, name: string): Values {
  const agent = agentsOf(leader)[seat] ?? {};
  const oldName = textIn(agent.name);
  const follow = (next: Values, handoff: Handoff): Values => {
    if (!isSameTarget(handoff.target, { assistant: oldName })) return next;
    const { assistant_name, ...settings } = settingsOf(handoff);
    return withFreshWords(withSettings(next, handoff, { ...settings, assistant: name }), handoff.tool, oldName, name);
  };
  return mapAgents(withAgent(leader, seat, { ...agent, name }), (each) =>
    handoffsOf(toolsOf(each, [])).reduce(follow, each),
  );
}

export function removeMember(leader: Values, stored: Tool[], seat: number): Values {
  const target = { assistant: textIn(agentsOf(leader)[seat]?.name) };
  const squad = listIn(leader.squad).toSpliced(seat - 1, 1);
  const rest = withValue(leader, "squad", squad.length > 0 ? squad : undefined);
  return mapAgents(rest, (agent) => withoutHandoffs(agent, stored, target));
}
