import type { Wording, Wordings } from "../wording.ts";

export const RARE = { isRare: true };
export const AUTOMATIC = { placeholder: "Automatic" };
export const STORED_SECRET: Partial<Wording> = { control: "secret", isSecret: true };
export const OWN_KEY = {
  ...STORED_SECRET,
  label: "Own API key",
  help: "Only if this agent is not to use the usual one.",
};
export const RISKS = {
  read: "Only reads",
  write: "Changes something",
  destructive: "Cannot be undone",
  financial: "Moves money",
  privileged: "Has special rights",
};

const DAYS = {
  mon: "Monday",
  tue: "Tuesday",
  wed: "Wednesday",
  thu: "Thursday",
  fri: "Friday",
  sat: "Saturday",
  sun: "Sunday",
};

/** What several forms have, and the forms that are neither an agent's nor a tool's. */
export const COMMON_WORDS: Wordings = {
  assistant_id: { label: "Agent", pickFrom: "/assistants" },
  credential_id: { label: "Credential", control: "credential" },
  connection_id: { label: "Connection", pickFrom: "/connections", help: undefined },
  time_zone: { offers: "zones" },
  language: { offers: "languages", placeholder: "Any" },
  url: { isWide: true, placeholder: "https://" },
  headers: { holds: "secrets", item: "a header" },
  "headers.value": { control: "secret" },
  prompt: { rows: 3 },
  metadata: { label: "Your own notes", help: "Kept as they are. The model does not see them.", holds: "anything" },
  only_when: { label: "Only while", placeholder: "Any time" },
  protocol: {
    label: "Request format",
    labels: {
      vapi: "As Vapi's",
      retell: "As Retell's",
      elevenlabs: "As ElevenLabs'",
      swaig: "As SignalWire's",
      telenow: "Plain name and arguments",
    },
  },
  when: { label: "Only if", item: "a condition" },
  left: { label: "This", placeholder: "{{variable}}" },
  is: {
    label: "Test",
    labels: {
      "==": "Is",
      "!=": "Is not",
      ">": "Is more than",
      ">=": "Is at least",
      "<": "Is less than",
      "<=": "Is at most",
      not_contains: "Does not contain",
      exists: "Has a value",
      not_exists: "Has no value",
    },
  },
  right: { label: "That", applies: ({ is }) => !String(is).endsWith("exists") },

  "knowledge-bases.description": { rows: 1 },
  embedding: { label: "Matching by meaning", help: "It cannot change later." },
  "embedding.provider": {
    labels: { none: "Off: words only", local: "This machine", openai: "OpenAI, or a compatible server" },
  },
  "connections.assistant_id": { label: "Agent", pickFrom: "/assistants", placeholder: "None" },
  "api-keys.scope": { labels: { admin: "Do anything", read: "Only read", sessions: "Only hold conversations" } },
  "numbers.number": { placeholder: "+14155550100" },
  fallback_destination: { help: "Takes the phone calls that the agent cannot." },
  "campaigns.time_zone": { offers: "zones", placeholder: "The agent's" },
  days: { labels: DAYS },
  target_url: { isWide: true, placeholder: "https://" },
  "hooks.assistant_id": { label: "Agent", pickFrom: "/assistants", placeholder: "All agents" },
  "credentials.value": { isSecret: true },
  "hooks.enabled": { default: true },
  "hooks.source": RARE,
  requests_per_minute: { placeholder: "The usual limits" },
};
