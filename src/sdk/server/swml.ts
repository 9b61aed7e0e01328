import { jsonSchemaOf } from "./schema.ts";
import type { AgentSettings, ToolSettings } from "./settings.ts";

/** A tool's SWAIG declaration, without its URL. What SWAIG cannot say goes under `callwright`. */
export function declarationOf(tool: ToolSettings, agentName: string): object {
  const { name, description, parameters, filler, handler, ...native } = tool;
  if (filler) native.messages = [{ type: "request_start", content: filler }, ...(native.messages ?? [])];
  return {
    function: name,
    description,
    parameters: parameters ? jsonSchemaOf(parameters) : { type: "object", properties: {} },
    // The default scope follows from the URL, which may change between two calls of one conversation.
    meta_data_token: agentName,
    callwright: native,
  };
}

export function documentOf(settings: AgentSettings, functions: readonly object[], url: string): object {
  const { name, prompt, state, variables, steps, summary, ...native } = settings;
  const ai = {
    prompt: { text: prompt },
    params: { app_name: name, static_greeting: native.first_message },
    global_data: variables,
    ...(summary && { post_prompt: { text: summary.prompt }, post_prompt_url: url }),
    SWAIG: { functions },
    callwright: {
      ...native,
      // SWML would take a native template for plain text.
      system_prompt: /\{\{|[$%]\{/.test(prompt) ? prompt : undefined,
      contexts: steps ? { default: { steps }, ...native.contexts } : native.contexts,
    },
  };
  return { version: "1.0.0", sections: { main: [{ answer: {} }, { ai }] } };
}
