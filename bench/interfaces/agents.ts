const parameters = {
  type: "object",
  properties: { id: { type: "string", description: "Its number" } },
  required: ["id"],
};
const PROMPT = "You take calls for a courier. Keep it short. ".repeat(30);

/** The same agent in each dialect, with `count` tools at `url`. */
export function inEachDialect(url: string, count: number): Record<string, object> {
  const tools = <T>(make: (name: string, description: string) => T): T[] =>
    Array.from({ length: count }, (_, n) =>
      make(`find_${n}`, `Finds a record of type ${n} by the number that the caller gives.`),
    );
  // Equal schemas could be compiled once, and real ones differ.
  const schemaOf = (name: string) => ({
    ...parameters,
    properties: { ...parameters.properties, [name]: { type: "boolean" } },
  });
  return {
    native: {
      name: "Courier",
      system_prompt: PROMPT,
      tools: tools((name, description) => ({
        name,
        description,
        type: "api_request",
        parameters_schema: schemaOf(name),
        config: { url },
      })),
    },
    telenow: {
      name: "Courier",
      systemPrompt: PROMPT,
      metadata: {
        tools: tools((name, description) => ({ name, description, parameters: schemaOf(name), endpoint: url })),
      },
    },
    swml: {
      sections: {
        main: [
          {
            ai: {
              prompt: { text: PROMPT },
              SWAIG: {
                functions: tools((name, description) => ({
                  function: name,
                  description,
                  parameters: schemaOf(name),
                  web_hook_url: url,
                })),
              },
            },
          },
        ],
      },
    },
    vapi: {
      name: "Courier",
      firstMessageMode: "assistant-waits-for-user",
      model: {
        provider: "openai",
        model: "gpt-4o-mini",
        messages: [{ role: "system", content: PROMPT }],
        tools: tools((name, description) => ({
          type: "function",
          function: { name, description, parameters: schemaOf(name) },
          server: { url: `${url}/vapi` },
        })),
      },
    },
    retell: {
      general_prompt: PROMPT,
      begin_message: "",
      general_tools: tools((name, description) => ({
        type: "custom",
        name,
        description,
        url,
        parameters: schemaOf(name),
        speak_after_execution: true,
      })),
    },
    elevenlabs: {
      name: "Courier",
      conversation_config: {
        agent: {
          prompt: {
            prompt: PROMPT,
            tools: tools((name, description) => ({
              type: "webhook",
              name,
              description,
              api_schema: { url, method: "POST", request_body_schema: schemaOf(name) },
            })),
          },
        },
      },
    },
  };
}
