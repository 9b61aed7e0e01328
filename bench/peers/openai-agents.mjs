import * as sdk from "@openai/agents";

sdk.setTracingDisabled(true);
sdk.setOpenAIAPI("chat_completions");

export function startChat({ modelName, instructions, tools }) {
  const agent = new sdk.Agent({
    name: "Courier",
    model: modelName,
    instructions,
    tools: tools.map((tool) => sdk.tool({ ...tool, strict: false })),
  });
  let items = [];
  return async (content, onText) => {
    const result = await sdk.run(agent, items.concat(sdk.user(content)), { stream: true });
    for await (const text of result.toTextStream()) onText(text);
    await result.completed;
    items = result.history;
  };
}
