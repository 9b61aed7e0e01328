// The floor: a tool loop with no validation, no recovery and no record.
import { createParser } from "eventsource-parser";
import { request } from "undici";

async function complete(payload, onText) {
  const reply = { role: "assistant", content: "" };
  const onEvent = ({ data }) => {
    const { content, tool_calls } = (data !== "[DONE]" && JSON.parse(data).choices[0]?.delta) || {};
    if (content) {
      reply.content += content;
      onText(content);
    }
    if (tool_calls?.[0].id) reply.tool_calls = tool_calls;
    else if (tool_calls) reply.tool_calls[0].function.arguments += tool_calls[0].function.arguments;
  };
  const parser = createParser({ onEvent });
  const options = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(payload) };
  const { body } = await request(`${process.env.OPENAI_BASE_URL}/chat/completions`, options);
  for await (const chunk of body) parser.feed(chunk.toString());
  return reply;
}

export function startChat({ modelName, instructions, tools }) {
  const messages = [{ role: "system", content: instructions }];
  const offer = tools.map(({ name, description, parameters }) => ({
    type: "function",
    function: { name, description, parameters },
  }));
  return async (content, onText) => {
    messages.push({ role: "user", content });
    while (messages.at(-1).role !== "assistant") {
      const reply = await complete({ model: modelName, stream: true, messages, tools: offer }, onText);
      messages.push(reply);
      for (const { id, function: made } of reply.tool_calls ?? []) {
        const result = await tools.find(({ name }) => name === made.name).execute(JSON.parse(made.arguments));
        messages.push({ role: "tool", tool_call_id: id, content: result });
      }
    }
  };
}
