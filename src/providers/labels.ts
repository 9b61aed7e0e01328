/** Where a capital first letter is not enough. */
const LABELS: Record<string, string> = {
  openai: "OpenAI",
  google: "Google Gemini",
  bedrock: "Amazon Bedrock",
  openrouter: "OpenRouter",
  xai: "xAI",
  deepseek: "DeepSeek",
  elevenlabs: "ElevenLabs",
  assemblyai: "AssemblyAI",
  custom: "An OpenAI-compatible server",
  customapi: "Your own agent's API",
  local: "This machine",
};

/** A provider's name, as people write it. */
export const labelOf = (name: string): string => LABELS[name] ?? name.replace(/^./, (first) => first.toUpperCase());
