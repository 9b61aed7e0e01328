import type { Wordings } from "../wording.ts";
import { OWN_KEY, RARE } from "./common.ts";

const FALLBACKS = { help: "Tried in order when the first choice fails.", leads: ["provider", "name"] };
const ELEVENLABS_ONLY: Wordings[string] = {
  help: "From 0 to 1.",
  applies: ({ provider }) => provider === "elevenlabs",
};

/** An agent's voice, its transcriber, and how it conducts a conversation by voice. */
export const SPEECH_WORDS: Wordings = {
  "voice.provider": { control: "provider" },
  "voice.name": { label: "Voice name", control: "voice" },
  "voice.model": { label: "Voice model", control: "model" },
  "voice.api_key": OWN_KEY,
  "voice.speed": { default: 1, help: "Times the voice's own pace." },
  "voice.volume": { default: 1, help: "Times its own loudness." },
  "voice.stability": ELEVENLABS_ONLY,
  "voice.similarity": ELEVENLABS_ONLY,
  "voice.style": ELEVENLABS_ONLY,
  "voice.fallbacks": { ...FALLBACKS, item: "a fallback voice" },
  "transcriber.provider": { control: "provider" },
  "transcriber.name": { label: "Model name", control: "model" },
  "transcriber.model": RARE,
  "transcriber.api_key": OWN_KEY,
  "transcriber.fallbacks": { ...FALLBACKS, item: "a fallback transcriber" },
  hints: { label: "Words to expect", help: "Names and terms that it might mishear." },
  pronunciations: { item: "a pronunciation", help: "Words to respell for the voice." },
  "pronunciations.replace": { label: "Word", placeholder: "SQL" },
  "pronunciations.with": { label: "Say it as", placeholder: "sequel" },
  ignore_case: { label: "In capitals or not" },

  endpoint_ms: {
    label: "End of turn (ms)",
    default: 500,
    help: "The silence that ends the caller's turn, when their words do not show whether it is over.",
  },
  min_endpoint_ms: { label: "Shortest end of turn (ms)", help: "However finished the caller seems." },
  unfinished_endpoint_ms: { label: "End of an unfinished turn (ms)", help: "When the caller's words break off." },
  turn_model: {
    label: "Turn model",
    placeholder: "Off",
    labels: { "smart-turn-v3": "Smart Turn 3" },
    help: "Also judges the end of a turn from the sound of the caller's voice.",
  },
  barge_in: { label: "The caller can interrupt", default: true },
  barge_in_min_words: { label: "Words that interrupt", default: 1, help: "Shorter remarks are ignored." },
  barge_in_sound_ms: { label: "Sound that interrupts (ms)", default: 800, help: "Before any of its words are known." },
  barge_in_phrases: { label: "Phrases that always interrupt" },
  barge_in_ignored_phrases: { label: "Phrases that do not interrupt" },
  protect_first_message: { label: "The first message is heard whole" },
  speculate: {
    label: "Start before the transcript is final",
    default: true,
    help: "Only the model and tools that read start early.",
  },
  filler_delay_ms: { label: "Wait before a filler (ms)", default: 300, help: "A tool that ends sooner gets none." },

  record: { label: "Record the audio", help: "Telling the caller is up to you." },
  background_sound: {
    choices: ["office", "cafe", "outdoors", "static"],
    labels: { cafe: "Café" },
    isOpen: true,
    placeholder: "None",
    help: "Or the URL of a WAV or MP3 file.",
  },
  background_volume: { default: 1, applies: ({ background_sound }) => background_sound !== undefined },
  hold_audio_url: { label: "Hold music", placeholder: "https://", help: "An audio file, played while a tool runs." },
  idle_prompt_ms: { label: "Prompt after silence (ms)", default: 15_000, help: "0 for never." },
  max_idle_prompts: { label: "Prompts in a row", default: 2 },
  idle_message: { label: "What it says after silence", placeholder: "The model words it" },
  idle_instruction: { label: "What the model is told after silence", applies: ({ idle_message }) => !idle_message },
  idle_end_ms: { label: "Hang up after silence (ms)", default: 120_000, help: "0 for never." },
  max_duration_seconds: { label: "Longest conversation (seconds)", default: 3600 },
  max_duration_instruction: { label: "What the model is told when time is up" },
  end_call_phrases: { label: "Phrases that hang up", help: "Once the agent has said one." },
  "call_handling.machine_detection": {
    label: "Detect answering machines",
    help: "On the phone calls that the agent places.",
  },
  "call_handling.voicemail_message": { label: "Message for an answering machine" },
  reconnect_grace_ms: { label: "Wait for a dropped browser (ms)", default: 10_000 },
};
