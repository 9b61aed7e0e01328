// A form's fields come from the API's schemas. This adds only words, so a field that is not named here still appears.
import { inWords } from "../ui/format.ts";
import type { Schema } from "./schema.ts";

export interface Wording {
  label: string;
  help?: string;
  placeholder?: string;
  /** What applies when it is not set, where the schema does not say. */
  default?: unknown;
  choices?: string[];
  /** The list whose ids it takes. */
  pickFrom?: string;
  rows?: number;
  isWide?: boolean;
  isSecret?: boolean;
  isCode?: boolean;
  /** Another spelling, or something that only an import writes. It is shown only when it is set. */
  isRare?: boolean;
}

export type Wordings = Record<string, Partial<Wording>>;

const RARE = { isRare: true };
const OWN_KEY = { help: "Only for a key of this agent's own. It is stored as a credential." };
const AUTOMATIC = { placeholder: "Automatic" };
const MODELS = {
  ...AUTOMATIC,
  choices: [
    "openai",
    "anthropic",
    "groq",
    "google",
    "azure",
    "bedrock",
    "openrouter",
    "cerebras",
    "xai",
    "deepseek",
    "ollama",
    "custom",
    "customapi",
    "local",
  ],
};
const VOICES = {
  ...AUTOMATIC,
  choices: ["elevenlabs", "deepgram", "openai", "google", "cartesia", "azure", "sarvam", "local"],
};
const TRANSCRIBERS = {
  ...AUTOMATIC,
  choices: ["deepgram", "openai", "assemblyai", "soniox", "sarvam", "google", "elevenlabs", "local"],
};

/** By the end of a field's path, without indexes. The longest match wins. */
const WORDINGS: Wordings = {
  assistant_id: { label: "Agent", pickFrom: "/assistants" },
  credential_id: { label: "Credential", pickFrom: "/credentials", placeholder: "None" },
  connection_id: { label: "Connection", pickFrom: "/connections", help: undefined },
  knowledge_base_id: { label: "Knowledge base", pickFrom: "/knowledge-bases" },
  knowledge_base_ids: { label: "Several knowledge bases", help: "Each by its name or id." },
  "knowledge-bases.description": { rows: 1 },
  embedding: { help: "How passages are matched by meaning. It cannot change later." },
  columns: { help: "Each becomes a parameter that the model fills in." },
  "connections.assistant_id": { label: "Agent", pickFrom: "/assistants", placeholder: "None" },
  time_zone: { placeholder: "Europe/Paris" },
  url: { isWide: true, placeholder: "https://" },
  prompt: { rows: 3 },
  metadata: { help: "Any JSON of your own." },
  signing_secret: { help: "Signs the requests of tools. It is stored as a credential." },
  fallbacks: { help: "Tried in order when the first choice fails." },

  "assistants.description": { help: "For you. The model does not see it." },
  system_prompt: { rows: 4 },
  "assistants.system_prompt": { rows: 9, help: "Use {{variable}} for state, and {{local.spoken_date}} for today." },
  first_message: { rows: 1, help: "Said word for word. Without it, the agent waits for the caller." },
  "assistants.language": { placeholder: "en-US" },
  "assistants.time_zone": { placeholder: "UTC" },
  "opening_hours.weekly": {
    label: "Each week",
    help: "Days, such as mon-fri, with times, such as 9:00-12:30, 14:00-18:00.",
  },
  "opening_hours.holidays": { help: "Such as December 25, Easter Monday or 2030-08-05 to 2030-08-16." },
  speaks_first: { label: "The model speaks first", help: "On a voice call with no first message." },
  "model.provider": MODELS,
  "model.fallbacks.provider": MODELS,
  "voice.provider": VOICES,
  "voice.fallbacks.provider": VOICES,
  "transcriber.provider": TRANSCRIBERS,
  "transcriber.fallbacks.provider": TRANSCRIBERS,
  temperature: AUTOMATIC,
  max_tokens: AUTOMATIC,
  "model.name": { label: "Model name", placeholder: "The provider's default" },
  reasoning: { placeholder: "The least", help: "More reasoning makes the caller wait longer." },
  "model.api": { label: "API", ...AUTOMATIC },
  "model.api_key": OWN_KEY,
  "voice.api_key": OWN_KEY,
  "transcriber.api_key": OWN_KEY,
  "voice.name": { label: "Voice name", ...AUTOMATIC },
  "voice.model": AUTOMATIC,
  "transcriber.name": { label: "Model name", ...AUTOMATIC },
  "transcriber.model": RARE,
  endpoint_ms: {
    label: "End of turn (ms)",
    default: 500,
    help: "The silence that ends the caller's turn, when their words do not show whether it is over.",
  },
  turn_model: { label: "Turn model", help: "Also judges the end of a turn from the sound of the caller's voice." },
  languages: { help: "Those that a conversation may go over to when its caller does." },
  prefetch: { help: "Runs this read as the conversation begins, so that the model has its result at once." },
  barge_in: { label: "The caller can interrupt", default: true },
  barge_in_min_words: { label: "Words that interrupt", default: 1, help: "Shorter remarks are ignored." },
  min_endpoint_ms: { label: "Shortest end of turn (ms)", help: "However finished the caller seems." },
  unfinished_endpoint_ms: { label: "End of an unfinished turn (ms)", help: "When the caller's words break off." },
  barge_in_sound_ms: { label: "Sound that interrupts (ms)", default: 800, help: "Before any of its words are known." },
  barge_in_phrases: { label: "Phrases that always interrupt" },
  barge_in_ignored_phrases: { label: "Phrases that do not interrupt" },
  end_call_phrases: { help: "The call ends once the agent has said one." },
  background_sound: { help: "office, cafe, outdoors, static, or the URL of a WAV or MP3 file." },
  background_volume: { default: 1 },
  max_idle_prompts: { label: "Prompts in a row", default: 2 },
  privacy: {
    default: "full",
    help: "Redacted hides identity and phone numbers, dates of birth and e-mail addresses. None keeps no words, arguments or recording.",
  },
  retention_days: { help: "Its records are deleted this many days after their end." },
  protect_first_message: { label: "The first message is heard whole" },
  filler_delay_ms: { default: 300, help: "A tool that ends sooner gets no filler." },
  idle_prompt_ms: { label: "Prompt after silence (ms)", default: 15_000, help: "0 for never." },
  idle_end_ms: { label: "Hang up after silence (ms)", default: 120_000, help: "0 for never." },
  max_duration_seconds: { default: 3600 },
  reconnect_grace_ms: { default: 10_000 },
  speculate: {
    label: "Start before the transcript is final",
    default: true,
    help: "Only the model and read tools start early.",
  },
  record: { label: "Record calls", help: "Telling the caller is up to you." },
  hints: { help: "Words for the transcriber to expect." },
  pronunciations: { help: "Words to respell for the voice." },
  "caller_identity.enabled": { label: "Send caller identity to tools", help: "The model can never set it." },
  "caller_identity.label": { label: "Label of the identifier", placeholder: "Account number" },
  "assistants.variables": { label: "Starting variables", placeholder: '{"plan": "standard"}' },
  required_variables: { help: "A session that lacks one is refused." },
  sensitive_variables: { help: "Masked in records, events and logs." },
  max_risk_level: { help: "Calls of riskier tools are rejected." },
  browser_tools: { help: "Names under which a page may add tools." },
  server: { help: "For function tools that have no URL." },
  start_webhook: { help: "Asked as a session starts." },
  post_prompt: {
    label: "Post-prompt",
    help: "A question of your own about each conversation. Its answer is not checked.",
  },
  "analysis.criteria": { label: "Criteria", help: "Each gets a verdict: pass, fail or unknown, with a reason." },
  "analysis.criteria.prompt": { label: "Passes when", rows: 2 },
  "analysis.criteria.scale": RARE,
  "analysis.schema": {
    label: "Data to collect",
    help: "A JSON Schema. Data that does not fit it is never reported.",
    placeholder: '{"type": "object", "properties": {"outcome": {"enum": ["booked", "declined"]}}}',
  },
  summary_prompt: { rows: 1, placeholder: "What the caller wanted and what came of it, in two or three sentences." },
  data_prompt: { rows: 1, ...RARE },
  sentiment_prompt: { rows: 1, ...RARE },
  lines: { help: "The fallback and the goodbye." },
  "assistants.history": { label: "Earlier conversation" },
  "assistants.source": RARE,
  includes: RARE,
  scoped_variables: RARE,
  on_start: RARE,
  on_leave: RARE,
  tool_ids: RARE,
  slug: { placeholder: "front-desk", help: "The page is at /p/ and this. Empty for no page." },
  origins: { label: "Allowed sites", help: "Any site, if empty." },
  max_sessions: { label: "Conversations at once" },
  criteria: { label: "Done when", isWide: true },
  valid_steps: { label: "May go on to", help: "The next step, if empty." },
  contexts: { help: "Named sets of steps, for a conversation with several parts." },

  "tools.key": { label: "Name for the model", placeholder: "Made from the name" },
  "tools.description": { rows: 2, help: "The model picks the tool by this." },
  alias: { label: "Name for the model", placeholder: "The tool's own" },
  method: { choices: ["GET", "POST", "PUT", "PATCH", "DELETE"] },
  "config.body": { rows: 2, help: "JSON or text, with {{argument}} placeholders. If empty, the arguments are sent." },
  auth: { label: "Authentication" },
  "auth.header": RARE,
  "auth.name": RARE,
  oauth_connection_id: RARE,
  follow_redirects: { default: true },
  "config.timeout_seconds": { label: "Timeout of one attempt (seconds)" },
  "config.parameters": { label: "Bound values", help: "These win over the model's arguments, and are hidden from it." },
  path_parameters: { help: "One for each {name} in the URL." },
  response_extraction: { help: "The model gets only these fields of the reply." },
  "config.async": RARE,
  "config.scope": RARE,
  "api-keys.scope": { help: "admin may do anything, read may look, and sessions may run conversations." },
  send_variables: RARE,
  arguments_as_text: RARE,
  as_function_call: RARE,
  refused_actions: RARE,
  hold_music_url: RARE,
  "config.function_name": RARE,
  "config.app_name": RARE,
  "config.conversation_id": RARE,
  send_script_variables: RARE,
  body_on_delete: RARE,
  risk_level: { help: "A read starts sooner, and an interruption cancels it." },
  requires_confirmation: { label: "Ask the caller first", help: "The call is held until the caller says yes." },
  read_back: {
    label: "Read-back",
    rows: 1,
    placeholder: "Shall I book {{date}}?",
    help: "Without it, the model words the question.",
  },
  "tools.reply": {
    label: "After the call",
    default: "model",
    help: "With message, request_complete is the answer, which saves a model round.",
  },
  "tools.messages": { help: "Said as the call starts, drags on, succeeds or fails." },
  "messages.content": { isWide: true },
  "tools.timeout_seconds": { default: 20, help: "The whole call, retries included." },
  is_async: { label: "Run in the background" },
  active: { label: "Offered from the start", default: true },
  "tools.save": { label: "Save to variables", help: "A variable's name, and a path in the JSON reply." },
  rules: { help: "What must hold before it runs." },

  "import.description": { rows: 1, help: "The model picks the tool by this." },
  "import.name": { placeholder: "Made from the URL" },
  "import.arguments": {
    label: "Fields for the model to fill in",
    help: "Their values in the command are only examples.",
  },
  "import.values": {
    label: "Values of variables",
    help: "For each $NAME or security scheme. Secret ones become credentials.",
  },
  server_url: { isWide: true, placeholder: "The document's own" },
  "mcp.url": { label: "Server URL", isWide: true, placeholder: "https://shop.example/mcp" },
  "mcp.token": { help: "Optional. It is stored encrypted." },
  confirmation: { label: "Ask the caller first", default: "never" },
  prefix: { help: "Put before each name, to tell servers apart." },
  send_caller: { label: "Send caller identity", default: true },
  squad: { label: "Members" },

  "numbers.number": { placeholder: "+14155550100" },
  fallback_destination: { help: "Takes the calls that the agent cannot." },
  "campaigns.from": { label: "Call from", placeholder: "The agent's first number" },
  "campaigns.time_zone": { placeholder: "The agent's" },
  "retries.on": { label: "Retry on" },
  target_url: { isWide: true, placeholder: "https://" },
  "hooks.assistant_id": { label: "Agent", pickFrom: "/assistants", placeholder: "All agents" },
  "hooks.events": { help: "With none ticked, all are sent." },
  "credentials.value": { isSecret: true },
  "hooks.enabled": { default: true },
  "hooks.source": RARE,
  private_key: { rows: 3 },
  requests_per_minute: { placeholder: "The usual limits" },
};

const SECRET_NAME = /(?:password|token|secret|(?:api|access|secret)_key)$/;

export function wordingFor(subject: string, path: string, schema: Schema, own: Wordings = {}): Wording {
  const names = `${subject}.${path}`.replace(/\[\d+\]/g, "").split(".");
  const name = names.at(-1) ?? "";
  // A tool's arguments are its author's, whatever their names mean elsewhere.
  if (subject === "arguments") return { label: name, help: schema.description };
  const ending = names.map((_, start) => names.slice(start).join(".")).find((key) => Object.hasOwn(WORDINGS, key));
  return {
    label: schema.title ?? inWords(name),
    help: schema.description,
    isSecret: schema.writeOnly ?? SECRET_NAME.test(name),
    ...WORDINGS[ending ?? ""],
    ...own[name],
  };
}
