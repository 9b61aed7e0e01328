import * as z from "zod";
import type { AgentDefinition } from "../definitions/agent.ts";
import { type Finding, findingSchema } from "../lib/finding.ts";
import type { Json } from "../lib/json.ts";
import { readPath, splitPath } from "../lib/path.ts";
import type { ImportNote } from "../store/import-notes.ts";
import type { InspectedAgent } from "./inspect-agent.ts";

export const importReportSchema = z.object({
  carried_over: z.array(z.string()),
  changed: z.array(findingSchema),
  to_supply: z.array(findingSchema),
});
export type ImportReport = z.infer<typeof importReportSchema>;

/** `lacking` is what the place where it is to run does not have: a credential, a provider, a voice. */
export function importReport({ definition, notes }: InspectedAgent, lacking: readonly Finding[]): ImportReport {
  return {
    carried_over: definition ? contentsOf(definition) : [],
    changed: notes?.changed ?? [],
    to_supply: [...(notes?.requests ?? []), ...lacking.filter(({ level }) => level !== "info")],
  };
}

function namesAlong(document: Json, path: string): string[] {
  return [...path.matchAll(/\[\d+\]/g)].map(({ 0: index, index: start }) => {
    const item = Object(readPath(document, splitPath(path.slice(0, start) + index)));
    return [item.name, item.function?.name].find((name) => typeof name === "string") ?? "";
  });
}

/** What only the import knows. A review of the agent finds the rest again. */
export function notesOf(inspected: InspectedAgent, document: Json): ImportNote[] {
  const { carried_over, changed, to_supply } = importReport(inspected, []);
  if (inspected.dialect === "native") return [];
  const summary: Finding = {
    level: "info",
    path: "",
    message: `Read as ${inspected.dialect}: ${carried_over.join("; ")}.`,
  };
  const noted = (kind: ImportNote["kind"], findings: Finding[]): ImportNote[] =>
    findings.map((finding, at) => ({
      id: `${kind}-${at + 1}`,
      kind,
      ...finding,
      names: namesAlong(document, finding.path),
    }));
  return [...noted("to_supply", to_supply), ...noted("changed", changed), ...noted("carried_over", [summary])];
}

function contentsOf(definition: AgentDefinition): string[] {
  const { steps = [], contexts = {}, variables = {}, squad = [], mcp_servers = [], tools } = definition;
  const listed = (kind: string, names: readonly unknown[]): string =>
    names.length > 0 ? `${kind}: ${names.join(", ")}` : "";
  const stepCount = Object.values(contexts).reduce((count, context) => count + context.steps.length, steps.length);
  return [
    definition.system_prompt && "prompt",
    definition.first_message && "first message",
    listed("variables", Object.keys(variables)),
    ...tools.map(({ key, type }) => `tool ${key} (${type})`),
    listed(
      "MCP servers",
      mcp_servers.map(({ url }) => url.replace(/^\w+:\/\/([^/?#]*).*/s, "$1")),
    ),
    stepCount > 0 && `${stepCount} step${stepCount === 1 ? "" : "s"}`,
    listed(
      "squad",
      squad.map(({ name }) => name),
    ),
    definition.call_handling && "call settings",
    definition.start_webhook && "start webhook",
    definition.call_webhook && "call webhook",
    definition.analysis && "analysis after the call",
    definition.post_prompt?.prompt && "post-prompt",
  ].filter((item): item is string => Boolean(item));
}
