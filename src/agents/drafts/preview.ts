import * as z from "zod";
import { type AgentDraft, attachmentSchema } from "../../definitions/agent.ts";
import { RISK_LEVELS, type ToolDefinition } from "../../definitions/tool.ts";
import { jsonObjectSchema } from "../../lib/json.ts";
import type { DraftRow } from "../../store/schema/management.ts";
import { toolKindOf } from "../../tools/registry.ts";
import type { CompiledAgent } from "../compile-agent.ts";
import type { Deployment } from "../deployment.ts";
import { attachmentsOf, findAttachments, resolveAttachments } from "./attachments.ts";

export const offeredToolSchema = z.object({
  exposed_name: z.string(),
  name: z.string(),
  description: z.string(),
  type: z.string(),
  risk_level: z.enum(RISK_LEVELS),
  /** As the model is offered it. Absent while the agent has errors. */
  parameters_schema: jsonObjectSchema.optional(),
});

/** The added fields are null for a tool that is written into the agent. */
const previewedToolSchema = offeredToolSchema.extend({
  tool_id: z.string().nullable(),
  pin_mode: attachmentSchema.shape.pin_mode.unwrap().nullable(),
  tool_version_id: z.string().nullable(),
  version: z.int().nullable(),
});

export const previewSchema = z.object({ id: z.string(), name: z.string(), tools: z.array(previewedToolSchema) });

/** `compiled` is the draft's, if it has no errors. */
export async function previewAgent(
  { store }: Pick<Deployment, "store">,
  { id, name, draft: text }: DraftRow,
  compiled: CompiledAgent | undefined,
  withToolDrafts: boolean,
): Promise<z.infer<typeof previewSchema>> {
  const draft: AgentDraft = JSON.parse(text);
  const attachments = new Map(attachmentsOf(draft));
  const { attached } = await findAttachments(store.database, [...attachments], withToolDrafts);
  const { definition, locate } = resolveAttachments(draft, attached);
  const tools = definition.tools.map((tool, index) => {
    const { path } = locate({ path: `tools[${index}]` });
    const attachment = attachments.get(path);
    const version = attached.get(path)?.version;
    return {
      ...asOffered(tool, compiled),
      tool_id: attachment?.tool_id ?? null,
      pin_mode: attachment?.pin_mode ?? null,
      tool_version_id: version?.id ?? null,
      version: version?.version ?? null,
    };
  });
  return { id, name, tools };
}

export function asOffered(
  { key, name, description, type, risk_level }: ToolDefinition,
  compiled: CompiledAgent | undefined,
): z.infer<typeof offeredToolSchema> {
  const tool = compiled?.tools.get(key)?.tool;
  return {
    exposed_name: key,
    name,
    description,
    type,
    risk_level: tool?.risk ?? risk_level ?? toolKindOf(type)?.risk ?? "write",
    parameters_schema: tool?.offer.parameters,
  };
}
