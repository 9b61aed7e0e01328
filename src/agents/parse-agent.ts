import {
  type AgentDefinition,
  type AgentDraft,
  attachmentSchema,
  isAttachment,
  MAX_TOOLS,
} from "../definitions/agent.ts";
import { type Checked, checkWith, type Finding, hasErrors, underPath } from "../lib/finding.ts";
import { isJsonObject, type JsonObject, withoutNulls } from "../lib/json.ts";
import { checkedAgentSchema } from "../providers/llm/schemas.ts";
import { normaliseTool, parseTool } from "../tools/parse-tool.ts";

export function parseAgent(input: unknown): Checked<AgentDraft> {
  const { value, findings } = checkWith(checkedAgentSchema, withoutNulls(input));
  const entries = isJsonObject(input) && Array.isArray(input.tools) ? input.tools.slice(0, MAX_TOOLS) : [];
  const tools = entries.flatMap((entry, index): AgentDraft["tools"] => {
    const tool = isJsonObject(entry) && "tool_id" in entry ? checkWith(attachmentSchema, entry) : parseTool(entry);
    findings.push(...underPath(`tools[${index}]`, tool.findings));
    return tool.value ? [tool.value] : [];
  });
  if (value?.squad)
    value.squad = value.squad.map((member, at) => withNormalisedTools(member, `squad[${at}]`, findings));
  return value && !hasErrors(findings) ? { value: { ...value, tools }, findings } : { findings };
}

/** A member is parsed later, but its secrets and connections are found now, by their fields' documented names. */
function withNormalisedTools(member: JsonObject, path: string, findings: Finding[]): JsonObject {
  const { tools } = member;
  if (!Array.isArray(tools)) return member;
  const normalised = tools.map((tool, index) => {
    if (!isJsonObject(tool)) return tool;
    if (!("tool_id" in tool)) return normaliseTool(tool);
    const attachment = checkWith(attachmentSchema, tool);
    findings.push(...underPath(`${path}.tools[${index}]`, attachment.findings));
    return Object(attachment.value);
  });
  return { ...member, tools: normalised };
}

/** For an agent that stands inside another, where no attachment or `source` can be resolved. */
export function parseWholeAgent(input: unknown): Checked<AgentDefinition> {
  const { value, findings } = parseAgent(input);
  const tools = value?.tools.flatMap((tool) => (isAttachment(tool) ? [] : [tool])) ?? [];
  if (value && tools.length < value.tools.length)
    findings.push({ level: "error", path: "tools", message: "A stored tool cannot be attached here. Write it out." });
  if (value?.source)
    findings.push({ level: "error", path: "source", message: "Use the verb transfer, with this URL as its dest." });
  return value && !hasErrors(findings) ? { value: { ...value, tools }, findings } : { findings };
}
