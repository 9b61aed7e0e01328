import type { AgentDefinition } from "../../definitions/agent.ts";
import type { Step } from "../../definitions/flow.ts";
import type { Finding } from "../../lib/finding.ts";
import { contextsOf } from "../agent.ts";
import { NAVIGATION_TOOLS } from "./offer.ts";
import { NEXT, sameName } from "./position.ts";

export const leadsNowhere = (kind: string, name: string): string => `There is no ${kind} "${name}", so it is ignored.`;

/** Names in an agent's steps that lead nowhere. */
export function flowFindings(definition: AgentDefinition): Finding[] {
  const findings: Finding[] = [];
  const contexts = contextsOf(definition);
  const toolNames = [...definition.tools.map(({ key }) => key), ...NAVIGATION_TOOLS];
  const check = (
    kind: string,
    path: string,
    given: readonly (string | undefined)[] | undefined,
    known: readonly string[],
  ): void => {
    for (const name of given ?? []) {
      if (name === undefined || known.some((other) => sameName(name, other))) continue;
      const choices = known.filter((other) => !NAVIGATION_TOOLS.includes(other));
      const fix = choices.length > 0 ? `Use one of: ${choices.join(", ")}.` : "Remove it.";
      findings.push({ level: "warning", path, message: `${leadsNowhere(kind, name)} ${fix}` });
    }
  };
  // Tools that arrive with a conversation cannot be known now.
  const hasLateTools = Boolean(definition.includes?.length || definition.mcp_servers?.length);
  const checkTools = (path: string, given: Step["tools"]): void =>
    check("tool", path, hasLateTools || given === "all" ? [] : given, toolNames);

  if (definition.steps?.length && definition.contexts?.default) {
    findings.push({
      level: "error",
      path: "steps",
      message: "steps is short for contexts.default, so give only one of them.",
    });
  }
  for (const [name, context] of Object.entries(contexts)) {
    const prefix = definition.contexts?.[name] ? `contexts.${name}.` : "";
    const stepNames = [...context.steps.map((step) => step.name), NEXT];
    check("step", `${prefix}initial_step`, [context.initial_step], stepNames);
    check("step", `${prefix}valid_steps`, context.valid_steps, stepNames);
    check("context", `${prefix}valid_contexts`, context.valid_contexts, Object.keys(contexts));
    for (const [index, step] of context.steps.entries()) {
      const path = `${prefix}steps[${index}]`;
      if (stepNames.findIndex((other) => sameName(other, step.name)) < index) {
        findings.push({
          level: "error",
          path: `${path}.name`,
          message: `Two steps are called "${step.name}". Rename one.`,
        });
      }
      check("step", `${path}.valid_steps`, step.valid_steps, stepNames);
      check(
        "step",
        `${path}.branches`,
        step.branches?.map((branch) => branch.step),
        stepNames,
      );
      check("step", `${path}.gather.then_step`, [step.gather?.then_step], stepNames);
      check("context", `${path}.valid_contexts`, step.valid_contexts, Object.keys(contexts));
      checkTools(`${path}.tools`, step.tools);
      for (const [number, question] of step.gather?.questions.entries() ?? [])
        checkTools(`${path}.gather.questions[${number}].tools`, question.tools);
    }
  }
  return findings;
}
