// Small agents in the shapes that each vendor exports. `url` is their backend's.

const text = (description) => ({ type: "string", description });
export const orderSchema = { type: "object", properties: { ref: text("The order's reference.") }, required: ["ref"] };

export function vapiAssistant(url, tools = [], fields = {}) {
  return {
    id: "3f0c1c52-vapi-assistant",
    orgId: "org-1",
    name: "Parcel desk",
    firstMessage: "Hello {{ customer_name | default: 'there' }}.",
    model: {
      provider: "openai",
      model: "gpt-4o-mini",
      messages: [
        { role: "system", content: 'Help with parcels. Today is {{"now" | date: "%Y-%m-%d", "Europe/Rome"}}.' },
      ],
      tools,
    },
    server: { url: `${url}/vapi`, secret: "vapi-shared-secret-1" },
    serverMessages: ["tool-calls"],
    backgroundSound: "office",
    ...fields,
  };
}

export function vapiFunction(name, fields = {}) {
  return {
    type: "function",
    function: { name, description: `Runs ${name} for one order.`, parameters: orderSchema },
    ...fields,
  };
}

export function retellTool(url, name, fields = {}) {
  const about = { type: "custom", name, description: `Runs ${name} for one order.`, parameters: orderSchema };
  return {
    ...about,
    url: `${url}/${name}`,
    timeout_ms: 8000,
    speak_during_execution: false,
    speak_after_execution: true,
    ...fields,
  };
}

export function retellAgent(engine, fields = {}) {
  const isFlow = "nodes" in engine;
  return {
    agent_id: "agent_parcels",
    agent_name: "Parcel desk",
    language: "en-US",
    response_engine: isFlow
      ? { type: "conversation-flow", conversation_flow_id: "flow_1" }
      : { type: "retell-llm", llm_id: "llm_1" },
    ...(isFlow
      ? {
          conversationFlow: {
            conversation_flow_id: "flow_1",
            global_prompt: "Help with parcels.",
            start_node_id: engine.nodes[0].id,
            start_speaker: "agent",
            ...engine,
          },
        }
      : {
          retellLlmData: {
            llm_id: "llm_1",
            model: "gpt-4.1",
            general_prompt: "Help with parcels.",
            begin_message: "Parcel desk.",
            ...engine,
          },
        }),
    ...fields,
  };
}

/** ElevenLabs writes a property's unused sources as empty text. */
export function elevenLabsProperty(fields) {
  return {
    type: "string",
    description: "",
    enum: null,
    is_system_provided: false,
    dynamic_variable: "",
    constant_value: "",
    ...fields,
  };
}

export function elevenLabsWebhook(name, api_schema, fields = {}) {
  return {
    type: "webhook",
    name,
    description: `Runs ${name} for one order.`,
    response_timeout_secs: 20,
    api_schema,
    ...fields,
  };
}

export function elevenLabsAgent(prompt, fields = {}) {
  return {
    agent_id: "agent_01parcels",
    name: "Parcel desk",
    conversation_config: {
      turn: { turn_timeout: 7, silence_end_call_timeout: -1 },
      agent: {
        first_message: "Hello {{customer}}.",
        language: "en",
        dynamic_variables: { dynamic_variable_placeholders: { customer: "there" } },
        prompt: { prompt: "Help with parcels.", llm: "gpt-4o-mini", max_tokens: -1, ...prompt },
      },
    },
    workflow: { edges: {}, nodes: { start_node: { type: "start", position: { x: 0, y: 0 }, edge_order: [] } } },
    ...fields,
  };
}
