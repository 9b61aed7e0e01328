import type { Agent, AgentTool } from "../../engine/agent.ts";
import { sameName } from "../../engine/flow/position.ts";
import type { Finding } from "../../lib/finding.ts";
import { splitPath } from "../../lib/path.ts";
import { didYouMean } from "../../lib/spelling.ts";
import { llmProvider } from "../../providers/llm/registry.ts";
import { knownState } from "./state.ts";

const MOST_TOOLS_AT_OPENAI = 128;

/** Why the model can never run a tool. */
export function reachabilityFindings(tool: AgentTool, agent: Agent): Finding[] {
  const { active, rules = {}, trigger } = tool.definition;
  const { variables, isOpen } = knownState(agent);
  const findings: Finding[] = [];
  const warn = (path: string, message: string): void => void findings.push({ level: "warning", path, message });

  if (!isOpen && Number(active ?? true) === 0)
    warn(
      "active",
      "It is switched off, and nothing here can switch it on. Remove active, or use rules.requires_tools.",
    );
  if (!trigger && isInNoStep(tool, agent))
    warn("key", `No step offers "${tool.name}", so the model never sees it. Add it to a step's tools.`);
  const cycle = requirementCycle(tool, agent);
  if (cycle)
    warn("rules.requires_tools", `It waits for itself (${cycle.join(" → ")}), so it never runs. Remove one link.`);

  const needed = [...(rules.requires_variables ?? []), ...Object.values(rules.allowed_values ?? {})];
  for (const name of new Set(needed.map((path) => splitPath(path.replace(/^variables\./, ""))[0] ?? ""))) {
    if (isOpen || variables.includes(name)) continue;
    const fix = "Save it from another tool's reply, or list it in required_variables.";
    warn("rules", `It needs the variable "${name}", which nothing here sets.${didYouMean(name, variables)} ${fix}`);
  }
  for (const name of Object.keys(rules.allowed_values ?? {}).filter((key) => !tool.argumentNames.has(key))) {
    const guess = didYouMean(name, [...tool.argumentNames]);
    warn(`rules.allowed_values.${name}`, `"${name}" is not an argument of this tool.${guess} Name one that is.`);
  }
  return findings;
}

export function toolCountFindings({ definition: { model }, tools, contexts }: Agent): Finding[] {
  const offered = [...tools.values()].filter(({ definition }) => !definition.trigger);
  if (model && llmProvider(model.provider)?.runsOwnAgent && offered.length > 0 && !model.fallbacks?.length) {
    const message = "A customapi endpoint runs its own tools, and is never offered these. Define them in the endpoint.";
    return [{ level: "warning", path: "tools", message }];
  }
  const alwaysOn = offered.filter(({ definition }) => definition.active === undefined && !definition.rules);
  const isLimited = !llmProvider(model?.provider)?.hasNoToolLimit && Object.keys(contexts).length === 0;
  if (!isLimited || alwaysOn.length <= MOST_TOOLS_AT_OPENAI) return [];
  const message = `OpenAI and Groq refuse a request with over ${MOST_TOOLS_AT_OPENAI} tools. Remove some, or share them out among steps.`;
  return [{ level: "warning", path: "tools", message }];
}

/** A step with no list keeps the list before it, so all tools are on offer only if the first step has none. */
function isInNoStep({ name }: AgentTool, { contexts }: Agent): boolean {
  const names = Object.keys(contexts);
  const first = contexts[names.find((candidate) => sameName(candidate, "default")) ?? names[0] ?? ""];
  const opening = first?.steps.find((step) => sameName(step.name, first.initial_step ?? "")) ?? first?.steps[0];
  const steps = Object.values(contexts).flatMap((context) => context.steps);
  if (!opening?.tools || steps.some((step) => step.end || step.reset || step.tools === "all")) return false;
  const listed = steps.flatMap((step) => [step, ...(step.gather?.questions ?? [])]).flatMap(({ tools }) => tools ?? []);
  return !listed.some((other) => sameName(other, name));
}

function requirementCycle({ name }: AgentTool, { tools }: Agent): string[] | undefined {
  const routes = new Map([[name, [name]]]);
  for (const [from, route] of routes) {
    for (const next of tools.get(from)?.definition.rules?.requires_tools ?? []) {
      if (next === name) return [...route, next];
      if (!routes.has(next)) routes.set(next, [...route, next]);
    }
  }
  return undefined;
}
