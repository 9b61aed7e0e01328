import { z } from "zod";
import type { AssistantInput } from "../../definitions/assistant.ts";
import { checkWith } from "../../definitions/finding.ts";
import {
  isJsonObject,
  type JsonObject,
  jsonObjectSchema,
  jsonSchema,
  omit,
  withoutNulls,
} from "../../definitions/json.ts";
import { MODEL_PROVIDERS } from "../../definitions/model.ts";
import type { ToolInput } from "../../definitions/tool.ts";
import type { Dialect, Translation } from "../dialect.ts";
import { translateTool } from "./tool.ts";

const metadataSchema = z.looseObject({
  tools: z.array(jsonSchema, "Use a list of tool specs.").nullish(),
  callerIdentity: z.strictObject({ enabled: z.boolean().default(false), label: z.string().optional() }).nullish(),
  variables: z
    .array(z.looseObject({ name: z.string(), required: z.boolean().optional(), default: jsonSchema.optional() }))
    .nullish(),
});

export const telenowAgentSchema = z.strictObject({
  name: z.string().min(1),
  description: z.string().optional(),
  systemPrompt: z.string().optional(),
  llmProvider: z.string().toLowerCase().optional(),
  llmModel: z.string().optional(),
  llmConfig: jsonObjectSchema.optional(),
  sttProvider: z.string().optional(),
  sttModel: z.string().optional(),
  sttConfig: jsonObjectSchema.optional(),
  ttsProvider: z.string().optional(),
  ttsVoice: z.string().optional(),
  ttsModel: z.string().optional(),
  ttsConfig: jsonObjectSchema.optional(),
  sessionConfig: jsonObjectSchema.optional(),
  telephonyConfig: jsonObjectSchema.optional(),
  metadata: metadataSchema.optional(),
});
type TelenowAgent = z.infer<typeof telenowAgentSchema>;

const OWN_FIELDS = Object.keys(telenowAgentSchema.shape).filter((key) => /[A-Z]/.test(key));
const ADDED_BY_API = ["id", "createdAt", "updatedAt"];

export const telenow: Dialect = {
  name: "telenow",
  expects: "a Telenow agent, with llmProvider or metadata.tools",
  recognises: (document) =>
    OWN_FIELDS.some((key) => key in document) || (isJsonObject(document.metadata) && "tools" in document.metadata),
  translate(document, translation) {
    const { value: agent, findings } = checkWith(telenowAgentSchema, withoutNulls(omit(document, ADDED_BY_API)));
    translation.findings.push(...findings);
    if (!agent) return;

    const tools: ToolInput[] = [];
    for (const [index, entry] of (agent.metadata?.tools ?? []).entries()) {
      const tool = translateTool(entry, {
        path: `metadata.tools[${index}]`,
        nativePath: `tools[${tools.length}]`,
        translation,
      });
      if (tool) tools.push(tool);
    }
    const variables = agent.metadata?.variables ?? [];
    const names = variables.map(({ name }) => name);
    const { agentMsg, firstResponse } = agent.telephonyConfig ?? {};
    const greeting = [agentMsg, firstResponse].find((text) => typeof text === "string" && text.trim() !== "");
    reportIgnored(translation, agent, {
      telephonyConfig: ["agentMsg", "firstResponse"],
      sessionConfig: [],
      sttConfig: [],
      ttsConfig: [],
    });
    translation.trace("model", "llmProvider");
    translation.trace("system_prompt", "systemPrompt");
    translation.assistant = {
      name: agent.name,
      description: agent.description,
      system_prompt: withVariables(agent.systemPrompt ?? "", names),
      first_message: typeof greeting === "string" ? withVariables(greeting, names) : undefined,
      model: modelOf(agent, translation),
      transcriber: agent.sttProvider ? { provider: agent.sttProvider, name: agent.sttModel } : undefined,
      voice: agent.ttsProvider
        ? { provider: agent.ttsProvider, name: agent.ttsVoice, model: agent.ttsModel }
        : undefined,
      caller_identity: agent.metadata?.callerIdentity ?? undefined,
      variables: Object.fromEntries(
        variables.flatMap((variable) => (variable.default === undefined ? [] : [[variable.name, variable.default]])),
      ),
      required_variables: variables.filter(({ required }) => required).map(({ name }) => name),
      tools,
    };
  },
};

/** A prompt may write a declared variable in single braces as well as in double ones. */
function withVariables(text: string, names: readonly string[]): string {
  return text.replace(/(?<!\{)\{(\w+)\}(?!\})/g, (whole, name: string) =>
    names.includes(name) ? `{{variables.${name}}}` : whole,
  );
}

function modelOf(agent: TelenowAgent, translation: Translation): AssistantInput["model"] {
  const config = agent.llmConfig ?? {};
  const provider = agent.llmProvider?.replace(/^custom[-_ ]?llm$/, "custom");
  if (provider !== undefined && !MODEL_PROVIDERS.some((known) => known === provider)) {
    translation.report(
      "error",
      "llmProvider",
      `"${provider}" is not a model provider. Use ${MODEL_PROVIDERS.join(", ")}.`,
    );
    return undefined;
  }
  const spellings = {
    temperature: ["temperature"],
    top_p: ["topP", "top_p"],
    max_tokens: ["maxTokens", "max_tokens"],
    base_url: ["baseUrl", "baseURL", "base_url", "endpoint", "url"],
    api_key: ["apiKey", "api_key"],
  };
  reportIgnored(translation, agent, { llmConfig: Object.values(spellings).flat() });
  const settings = Object.entries(spellings).map(([field, keys]) => [
    field,
    keys.map((key) => config[key]).find((value) => value != null && value !== ""),
  ]);
  return { provider, name: agent.llmModel || undefined, ...Object.fromEntries(settings) };
}

type ConfigField = Extract<keyof TelenowAgent, `${string}Config`>;

function reportIgnored(
  translation: Translation,
  agent: TelenowAgent,
  used: Partial<Record<ConfigField, string[]>>,
): void {
  for (const [field, known] of Object.entries(used)) {
    const config: JsonObject = agent[field as ConfigField] ?? {};
    for (const key of Object.keys(omit(config, known)))
      translation.report("warning", `${field}.${key}`, "This setting is ignored.");
  }
}
