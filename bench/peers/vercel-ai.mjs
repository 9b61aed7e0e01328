import { openai } from "@ai-sdk/openai";
import * as ai from "ai";

export function startChat({ modelName, instructions, tools }) {
  const named = tools.map(({ name, parameters, ...rest }) => [
    name,
    ai.tool({ ...rest, inputSchema: ai.jsonSchema(parameters) }),
  ]);
  const settings = {
    model: openai.chat(modelName),
    system: instructions,
    tools: Object.fromEntries(named),
    stopWhen: ai.stepCountIs(8),
  };
  let messages = [];
  return async (content, onText) => {
    messages = messages.concat({ role: "user", content });
    const result = ai.streamText({ ...settings, messages });
    for await (const text of result.textStream) onText(text);
    messages = messages.concat((await result.response).messages);
  };
}
