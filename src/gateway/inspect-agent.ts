import { type AssistantDefinition, isAttachment } from "../definitions/assistant.ts";
import { type Finding, hasErrors } from "../definitions/finding.ts";
import { isJsonObject, type Json } from "../definitions/json.ts";
import { type ImportedAgent, importAgent } from "../dialects/import-agent.ts";
import { type CompiledAssistant, compileAssistant } from "./compile-assistant.ts";
import { lintAssistant } from "./lint/lint.ts";

export interface InspectedAgent extends ImportedAgent {
  /** Present whenever the file could be read, even if it has errors. */
  definition?: AssistantDefinition;
  /** Absent when a finding is an error. */
  compiled?: CompiledAssistant;
}

/** `{swml_url}` is short for a native assistant with that source. */
export function expandSwmlUrl(document: Json): Json {
  if (!isJsonObject(document) || !("swml_url" in document)) return document;
  const { swml_url, ...rest } = document;
  const host = typeof swml_url === "string" && URL.canParse(swml_url) ? new URL(swml_url).host : "a URL";
  return { name: `SWML from ${host}`, ...rest, source: { swml_url: swml_url ?? null } };
}

/** Reads and compiles an agent document of any dialect, offline. Findings have their paths in the document. */
export async function inspectAgent(document: Json): Promise<InspectedAgent> {
  const imported = importAgent(document);
  const { assistant, locate } = imported;
  if (!assistant) return imported;

  const attached = assistant.tools.flatMap((tool, index): Finding[] =>
    isAttachment(tool)
      ? [
          {
            level: "error",
            path: `tools[${index}].tool_id`,
            message: `There is no stored tool "${tool.tool_id}". Write the whole tool here.`,
          },
        ]
      : [],
  );
  const definition = { ...assistant, tools: assistant.tools.flatMap((tool) => (isAttachment(tool) ? [] : [tool])) };
  const compiled = attached.length > 0 ? { findings: attached } : await compileAssistant(definition);
  const advice = "value" in compiled && compiled.value ? lintAssistant(compiled.value) : [];
  const findings = [...imported.findings, ...[...compiled.findings, ...advice].map(locate)];
  return { ...imported, definition, findings, compiled: hasErrors(findings) ? undefined : compiled.value };
}
