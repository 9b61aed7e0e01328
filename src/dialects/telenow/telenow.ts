import * as z from "zod";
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
import { didYouMean, misspellingOf } from "../../definitions/spelling.ts";
import type { ToolInput } from "../../definitions/tool.ts";
import type { Dialect, Translation } from "../dialect.ts";
import { nativeFieldCount } from "../native.ts";
import { callHandlingOf, lineOf, openingOf, SESSION_KEYS, TELEPHONY_KEYS } from "./calls.ts";
import { LLM_KEYS, modelOf } from "./model.ts";
import { translateTool } from "./tool.ts";

const metadataSchema = z.looseObject({
  tools: z.array(jsonSchema, "Use a list of tool specs.").nullish(),
  callerIdentity: z.strictObject({ enabled: z.boolean().default(false), label: z.string().nullish() }).nullish(),
  voicemailMessage: jsonSchema.optional(),
  variables: z
    .array(z.looseObject({ name: z.string(), required: z.boolean().nullish(), default: jsonSchema.optional() }))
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
const ADDED_BY_API = ["$schema", "id", "createdAt", "updatedAt", "created_at", "updated_at"];
const READ_METADATA = Object.keys(metadataSchema.shape);
/** Keys of `metadata` that are features at Telenow. Any other key is the user's own data. */
const UNSUPPORTED_METADATA = ["flow", "postCallAnalysis"];

const READ_KEYS = {
  llmConfig: LLM_KEYS,
  sttConfig: ["model", "language"],
  ttsConfig: ["model"],
  sessionConfig: SESSION_KEYS,
  telephonyConfig: TELEPHONY_KEYS,
};

const SINGLE_BRACED = /(?<!\{)\{([A-Za-z_]\w*)\}(?!\})/g;

const snakeCase = (key: string): string => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

export const telenow: Dialect = {
  name: "telenow",
  expects: "a Telenow agent, with llmProvider or metadata.tools",
  recognises(document) {
    const { metadata } = document;
    const own = OWN_FIELDS.filter((key) => key in document || (key !== "systemPrompt" && snakeCase(key) in document));
    const hasTools = isJsonObject(metadata) && Array.isArray(metadata.tools) && !("tools" in document);
    // A native file with one key in the wrong case is still native.
    const isTelling = own.some((key) => key.startsWith("llm")) && !("model" in document);
    return hasTools || isTelling || own.length > nativeFieldCount(document);
  },
  translate(document, translation) {
    if (Array.isArray(document.tools))
      translation.report("error", "tools", "A Telenow agent's tools are not read here. Move them to metadata.tools.");
    const fields = withoutNulls(inCamelCase(omit(document, [...ADDED_BY_API, "tools"])));
    const { value: agent, findings } = checkWith(telenowAgentSchema, fields);
    translation.findings.push(...findings);
    if (!agent) return;

    const { metadata = {}, telephonyConfig = {}, sessionConfig = {}, sttConfig = {}, ttsConfig = {} } = agent;
    const opening = openingOf(telephonyConfig, translation);
    const declared = metadata.variables ?? [];
    const identity = metadata.callerIdentity;
    const voicemail = lineOf(metadata.voicemailMessage) ?? lineOf(telephonyConfig.voicemailMessage);
    const language = lineOf(sttConfig.language);
    const ownData = omit(metadata as JsonObject, READ_METADATA);
    reportIgnored(agent, ownData, translation);
    translation.trace("system_prompt", "systemPrompt");
    translation.trace("transcriber.provider", "sttProvider");
    translation.trace("voice.provider", "ttsProvider");
    translation.trace("voice.name", "ttsVoice");
    translation.trace("caller_identity", "metadata.callerIdentity");
    translation.trace("tools", "metadata.tools");
    // An undeclared {name} stays as it is written, unless a session gives a variable of that name.
    const undeclared = [...`${agent.systemPrompt} ${opening.text}`.matchAll(SINGLE_BRACED)];
    const assistant = {
      name: agent.name,
      description: agent.description,
      system_prompt: withVariables(agent.systemPrompt ?? ""),
      first_message: opening.text && withVariables(opening.text),
      speaks_first: (opening.agentSpeaks && !opening.text) || undefined,
      language: language === "multi" ? undefined : language,
      model: modelOf(agent, translation),
      transcriber: agent.sttProvider
        ? { provider: agent.sttProvider, name: agent.sttModel ?? lineOf(sttConfig.model) }
        : undefined,
      voice: agent.ttsProvider
        ? { provider: agent.ttsProvider, name: agent.ttsVoice, model: agent.ttsModel ?? lineOf(ttsConfig.model) }
        : undefined,
      call_handling: callHandlingOf(sessionConfig, telephonyConfig, voicemail && withVariables(voicemail), translation),
      caller_identity: identity ? { enabled: identity.enabled, label: identity.label ?? undefined } : undefined,
      variables: Object.fromEntries([
        ...undeclared.map(([written, name]) => [name, written]),
        ...declared.map((variable) => [variable.name, variable.default ?? ""]),
      ]),
      required_variables: declared.filter(({ required }) => required).map(({ name }) => name),
    } satisfies AssistantInput;
    translation.assistant = Object({ ...assistant, tools: toolsOf(agent, translation) });
  },
};

/** Telenow's API is written to in camel case, and read from in snake case. */
function inCamelCase(document: JsonObject): JsonObject {
  const camel = (key: string): string => OWN_FIELDS.find((own) => snakeCase(own) === key && !(own in document)) ?? key;
  return Object.fromEntries(Object.entries(document).map(([key, value]) => [camel(key), value]));
}

function toolsOf({ metadata }: TelenowAgent, translation: Translation): (ToolInput | JsonObject)[] {
  const tools: (ToolInput | JsonObject)[] = [];
  for (const [index, entry] of (metadata?.tools ?? []).entries()) {
    const place = { path: `metadata.tools[${index}]`, nativePath: `tools[${tools.length}]`, translation };
    const tool = translateTool(entry, place);
    if (tool) tools.push(tool);
  }
  return tools;
}

/** A prompt may write a variable in single braces as well as in double ones. */
function withVariables(text: string): string {
  return text.replace(SINGLE_BRACED, "{{variables.$1}}");
}

function reportIgnored(agent: TelenowAgent, ownData: JsonObject, translation: Translation): void {
  const ignore = (path: string, key: string, known: readonly string[]): void =>
    translation.report("warning", `${path}.${key}`, `This setting is ignored.${didYouMean(key, known)}`);
  for (const [field, known] of Object.entries(READ_KEYS)) {
    for (const key of Object.keys(omit(agent[field as keyof typeof READ_KEYS] ?? {}, known))) ignore(field, key, known);
  }
  for (const key of Object.keys(ownData)) {
    if (UNSUPPORTED_METADATA.includes(key) || misspellingOf(key, READ_METADATA)) ignore("metadata", key, READ_METADATA);
  }
}
