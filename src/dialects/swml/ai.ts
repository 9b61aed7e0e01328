import { isTrue } from "../../definitions/flag.ts";
import { asText, isJsonObject, type Json, type JsonObject, omit } from "../../definitions/json.ts";
import { samplingSchema } from "../../definitions/model.ts";
import type { ToolInput } from "../../definitions/tool.ts";
import type { Translation } from "../dialect.ts";
import { fillerMessages, translateFunction } from "./function.ts";
import { fromSwmlText, promptText } from "./prompt.ts";

const SAMPLING_KEYS = Object.keys(samplingSchema.shape);

const objectOf = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});

export function translateAi(ai: JsonObject, path: string, translation: Translation): void {
  const prompt = objectOf(ai.prompt);
  const params = objectOf(ai.params);
  const swaig = objectOf(ai.SWAIG);
  const language = objectOf([ai.languages].flat()[0]);
  const ignore = (object: JsonObject, at: string, read: string[]): void => {
    for (const key of Object.keys(omit(object, read)))
      translation.report("warning", `${at}.${key}`, "This setting is ignored.");
  };
  ignore(ai, path, ["prompt", "params", "SWAIG", "languages", "global_data"]);
  ignore(prompt, `${path}.prompt`, ["text", "pom", ...SAMPLING_KEYS]);
  ignore(params, `${path}.params`, ["ai_model", "app_name", "static_greeting", "wait_for_user", "local_tz"]);
  ignore(swaig, `${path}.SWAIG`, ["functions", "defaults"]);

  const scopes: Record<string, JsonObject> = {};
  const tools: ToolInput[] = [];
  const context = { defaults: objectOf(swaig.defaults), appName: params.app_name, scopes, translation };
  for (const [index, entry] of [swaig.functions ?? []].flat().entries()) {
    const source = `${path}.SWAIG.functions[${index}]`;
    const tool = translateFunction(entry, source, context);
    if (!tool) continue;
    const native = `tools[${tools.length}]`;
    translation.trace(native, source);
    translation.trace(`${native}.key`, `${source}.function`);
    translation.trace(`${native}.parameters_schema`, `${source}.parameters`);
    translation.trace(`${native}.config.url`, `${source}.web_hook_url`);
    tools.push(tool.messages?.length ? tool : { ...tool, messages: fillerMessages(language.function_fillers, false) });
  }
  translation.trace("model", `${path}.prompt`);
  translation.trace("system_prompt", `${path}.prompt`);
  translation.assistant = {
    name: asText(params.app_name) || "SWML agent",
    system_prompt: fromSwmlText(promptText(ai.prompt)),
    first_message: fromSwmlText(asText(params.static_greeting)) || undefined,
    speaks_first: !isTrue(params.wait_for_user),
    language: asText([language.code].flat()[0]) || undefined,
    time_zone: asText(params.local_tz) || undefined,
    model: {
      name: asText(params.ai_model) || undefined,
      ...Object.fromEntries(SAMPLING_KEYS.map((key) => [key, prompt[key] ?? undefined])),
    },
    caller_identity: { enabled: true },
    variables: objectOf(ai.global_data),
    scoped_variables: scopes,
    tools,
  };
}
