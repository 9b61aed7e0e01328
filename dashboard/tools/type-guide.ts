// Tool types come from the registry. This adds only words, so a type that is not named here still appears.
import type { Wordings } from "../forms/wording.ts";

const BACKEND = "Call your backend";
const CONVERSATION = "Steer the conversation";
const OTHER = "Work in the gateway";
export const ACCOUNT = "Use a connected account";
export const TYPE_GROUPS: string[] = [BACKEND, CONVERSATION, OTHER, ACCOUNT];

interface Guide {
  group: string;
  about: string;
  /** Of its `config`, by name. The same name means different things in different types. */
  fields?: Wordings;
  /** Of its `config`: the fields on show. The others are folded. */
  leads?: string[];
  /** What a new one starts with, where every tool of the type does much the same. */
  starter?: { name: string; description: string; config?: object };
}

const SEARCH: Wordings = {
  mode: { label: "Match by", labels: { hybrid: "Words and meaning", keyword: "Words", vector: "Meaning" } },
  text: { rows: 3 },
  documents: { item: "a document", help: "The tool's own, searched together with the base." },
  top_k: { label: "Passages", help: "How many the model gets, up to 20." },
  min_score: { label: "Lowest score", placeholder: "0", help: "From 0 to 1. Passages that score less are dropped." },
};

const GUIDES: Record<string, Guide> = {
  api_request: {
    group: BACKEND,
    about: "Sends any HTTP request.",
    leads: ["url", "method", "auth", "headers"],
    fields: {
      url: { placeholder: "https://shop.example/orders/{id}", help: "Write {name} for what the model fills in." },
    },
  },
  function: {
    group: BACKEND,
    about: "Posts to a tool server made for Vapi, Retell or SignalWire.",
    leads: ["url", "protocol", "auth", "headers"],
  },
  mcp: {
    group: BACKEND,
    about: "Calls one tool of an MCP server.",
    fields: { tool_name: { help: "Its name at the server." } },
  },
  data_map: { group: BACKEND, about: "Words an API's reply from templates." },
  client_side: { group: BACKEND, about: "Runs in the caller's browser." },
  custom_provider: {
    group: BACKEND,
    about: "Has a model provider's own definition.",
    fields: { definition: { help: "One entry of the provider's tools list. It is sent as it is." } },
  },
  end_call: {
    group: CONVERSATION,
    about: "Says goodbye, and hangs up.",
    starter: { name: "End call", description: "Ends the conversation once the caller has nothing more to ask." },
    fields: { message: { label: "Goodbye", placeholder: "The model words it", isWide: true } },
  },
  transfer_call: {
    group: CONVERSATION,
    about: "Passes the caller to a person.",
    leads: ["destinations"],
    starter: {
      name: "Transfer call",
      description: "Passes the caller to a person when they ask for one, or when you cannot help.",
      config: { destinations: [{}] },
    },
    fields: {
      destinations: { item: "a destination", leads: ["number", "label"], help: "The model picks one by its label." },
      label: { placeholder: "Front desk" },
      model_briefs: { label: "The model words the briefing" },
      number: { placeholder: "+14155550122" },
      message: { help: "Said to the caller first." },
      mode: { label: "How", default: "cold", labels: { cold: "Connect at once", warm: "Brief the person first" } },
      briefing: { placeholder: "The model words it", help: "What the person is told first." },
    },
  },
  handoff: {
    group: CONVERSATION,
    about: "Passes the caller to another agent.",
    fields: {
      assistant: { label: "Squad member", offers: "members" },
      assistant_id: { label: "Or a stored agent", help: "Its published version takes over." },
      message: { help: "Said by the agent that leaves." },
      history: {
        label: "The next agent sees",
        default: "all",
        labels: { all: "Everything so far", dialogue: "What was said, without tool calls", none: "Nothing" },
      },
      destinations: { item: "a destination", help: "In place of the above, several for the model to pick from." },
    },
  },
  sms: {
    group: CONVERSATION,
    about: "Sends a text message.",
    starter: { name: "Send text", description: "Sends the caller a text message." },
    fields: {
      to: { placeholder: "The caller" },
      from: { offers: "numbers", placeholder: "The agent's number" },
      message: { placeholder: "The model words it", isWide: true },
    },
  },
  dtmf: {
    group: CONVERSATION,
    about: "Presses keys, or takes a PIN.",
    fields: {
      digits: { placeholder: "The model chooses them", help: "0–9, * and #. A w waits half a second." },
      capture: { label: "Take a PIN instead", help: "The model never sees it." },
    },
  },
  voicemail: { group: CONVERSATION, about: "Leaves a message, and hangs up.", fields: { message: { isWide: true } } },
  sip_request: {
    group: CONVERSATION,
    about: "Sends INFO, MESSAGE or NOTIFY.",
    fields: { body: { help: "Text, with {{argument}} placeholders." } },
  },
  knowledge_base: { group: OTHER, about: "Searches your documents.", fields: SEARCH },
  query: { group: OTHER, about: "Another name for Knowledge base.", fields: SEARCH },
  builtin: { group: OTHER, about: "Tells the time, waits or sets variables." },
  code: {
    group: OTHER,
    about: "Runs your JavaScript or TypeScript.",
    fields: {
      code: {
        rows: 12,
        isCode: true,
        placeholder: "return { total: args.price * args.count };",
        help: "The body of an async function. It has args, env, dv (the variables) and fetch. The model gets what it returns.",
      },
      env: {
        label: "Environment",
        holds: "secrets",
        help: "Read as env.NAME. Keys and long values are stored as credentials.",
      },
      dv: { label: "More variables", isRare: true },
    },
  },
  bash: { group: OTHER, about: "Runs a command in a sandbox." },
  text_editor: { group: OTHER, about: "Edits files in a sandbox." },
  computer: { group: OTHER, about: "Uses a display in a sandbox." },
  connector: { group: ACCOUNT, about: "Any action of an integration." },
};

/** `config` tells a type that acts through a connection. */
export function guideTo(type: string, config: { properties?: object }): Partial<Guide> & Pick<Guide, "group"> {
  return GUIDES[type] ?? { group: "connection_id" in (config.properties ?? {}) ? ACCOUNT : OTHER };
}
