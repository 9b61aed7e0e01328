import { parametersOf } from "../../definitions/parameters/parameter.ts";
import type { Agent } from "../../engine/agent.ts";
import { isDetectable } from "../../language/detection.ts";
import { type Finding, underPath } from "../../lib/finding.ts";
import { mapYielding } from "../../lib/yield.ts";
import { privacyFindings, publicPageFindings, riskFindings, silenceFindings } from "./behaviour.ts";
import { promptPlaceholderFindings, toolPlaceholderFindings } from "./placeholders.ts";
import { reachabilityFindings, toolCountFindings } from "./reachability.ts";
import { wordingFindings } from "./wording.ts";

const TOOL_RULES = [reachabilityFindings, toolPlaceholderFindings, wordingFindings, silenceFindings, riskFindings];

/** Advice about an agent that compiles. Paths start at the agent. */
export async function lintAgent(agent: Agent): Promise<Finding[]> {
  const ofTools = await mapYielding([...agent.tools.values()], (tool, index) =>
    TOOL_RULES.flatMap((rule) => underPath(`tools[${index}]`, rule(tool, agent))),
  );
  return [
    ...promptPlaceholderFindings(agent),
    ...toolCountFindings(agent),
    ...localeFindings(agent),
    ...privacyFindings(agent),
    ...publicPageFindings(agent),
    ...ofTools.flat(),
  ];
}

/** What keeps an agent from understanding "tomorrow", or from following its caller's language. */
function localeFindings({ definition, tools, languages }: Agent): Finding[] {
  const findings: Finding[] = [];
  const dated = [...tools.values()].find(({ offer }) =>
    parametersOf(offer.parameters).some(({ kind }) => kind === "date"),
  );
  if (dated && definition.time_zone === undefined) {
    const message = `${dated.name} takes a date, and "today" is UTC's, which is another day for some callers. Set time_zone, such as America/Chicago.`;
    findings.push({ level: "warning", path: "time_zone", message });
  }
  if (definition.opening_hours && definition.time_zone === undefined) {
    const message = "These are read in UTC. Set time_zone, such as America/Chicago.";
    findings.push({ level: "warning", path: "opening_hours", message });
  }
  for (const { language } of languages.slice(1).filter((each) => !isDetectable(each.language))) {
    const message = `${language} cannot be told from the caller's words. To begin a conversation in it, set the variable "language".`;
    findings.push({ level: "warning", path: "languages", message });
  }
  return findings;
}
