import type { JsonObject } from "../../definitions/json.ts";
import type { SampleFormat } from "../../voice/audio/samples.ts";
import type { SynthesisRequest } from "../../voice/ports.ts";
import type { Service, Vendor } from "./choice.ts";
import { deepgramFormat, deepgramHeaders } from "./deepgram-socket.ts";
import { bearerHeaders } from "./hosted-request.ts";
import { primaryLanguage } from "./voice-names.ts";

export interface SpeechPost {
  route: string;
  body: JsonObject;
  /** The format of the reply, unless it has a WAV header. */
  raw: SampleFormat;
}

/** How one vendor is asked for speech. An undefined `voice` is its default. */
export interface VoiceWire {
  headers(service: Service): Record<string, string>;
  post(service: Service, voice: string | undefined, request: SynthesisRequest): SpeechPost;
}

const AURA_DEFAULTS: Record<string, string> = {
  de: "aura-2-viktoria-de",
  es: "aura-2-celeste-es",
  fr: "aura-2-agathe-fr",
  it: "aura-2-livia-it",
  ja: "aura-2-izanami-ja",
  nl: "aura-2-rhea-nl",
};
const ELEVENLABS_SARAH = "EXAVITQu4vr4xnSDxMaL";

const deepgram: VoiceWire = {
  headers: deepgramHeaders,
  post(_service, voice, { text, format, language }) {
    const model = voice ?? AURA_DEFAULTS[primaryLanguage(language) ?? ""] ?? "aura-2-andromeda-en";
    const query = new URLSearchParams({ model, ...deepgramFormat(format), container: "none" });
    return { route: `/v1/speak?${query}`, body: { text }, raw: format };
  },
};

const elevenlabs: VoiceWire = {
  headers: ({ key }) => ({ "user-agent": "callwright", ...(key && { "xi-api-key": key }) }),
  post({ model = "eleven_flash_v2_5" }, voice = ELEVENLABS_SARAH, { text, previousText, format, language }) {
    const isPhone = format.encoding === "mulaw" && format.sampleRate === 8000;
    const outputFormat = isPhone ? "ulaw_8000" : `pcm_${format.sampleRate}`;
    const code = primaryLanguage(language);
    const body = {
      text,
      model_id: model,
      // Other models refuse these fields.
      ...(code && model.endsWith("_v2_5") && { language_code: code }),
      ...(previousText && !model.startsWith("eleven_v3") && { previous_text: previousText }),
    };
    return {
      route: `/v1/text-to-speech/${encodeURIComponent(voice)}/stream?output_format=${outputFormat}`,
      body,
      raw: isPhone ? format : { ...format, encoding: "pcm16" },
    };
  },
};

const openai: VoiceWire = {
  headers: bearerHeaders,
  post: ({ model, isVendors }, voice = "alloy", { text }) => ({
    route: "/audio/speech",
    body: {
      model: model ?? (isVendors ? "gpt-4o-mini-tts" : "tts-1"),
      input: text,
      voice,
      // Other servers have rates of their own, which only a WAV header tells.
      response_format: isVendors ? "pcm" : "wav",
    },
    raw: { encoding: "pcm16", sampleRate: 24_000 },
  }),
};

export const VOICE_WIRES: Record<Vendor, VoiceWire> = { deepgram, elevenlabs, openai };
