import type { SpeechChoice } from "../../definitions/speech.ts";
import { GatewayError } from "../../lib/errors.ts";
import { writeWav } from "../../voice/audio/wav.ts";
import type { AudioFormat } from "../../voice/ports.ts";
import { resolveRole } from "../speech/choice.ts";
import type { SpeechOptions } from "../speech/index.ts";
import { localVoice } from "../speech/local/local-speech.ts";
import { voiceWithOwnKey } from "../speech/own-key.ts";
import { TTS } from "./registry.ts";
import type { Voice } from "./voice.ts";

const FORMAT: AudioFormat = { encoding: "pcm16", sampleRate: 16_000 };

interface SampleRequest {
  voice: SpeechChoice;
  text: string;
  language: string;
}

async function openVoice({ voice, language }: SampleRequest, options: SpeechOptions): Promise<Voice> {
  const [found] = resolveRole(TTS, voice, options.env).resolutions;
  if (found?.kind === "unusable") throw new GatewayError("provider_not_configured", found);
  if (found?.kind !== "hosted") return localVoice(found?.name, options);
  const { provider, service } = found;
  const context = { ...options, languages: [language] };
  return service.ownKey ? voiceWithOwnKey(provider, service, context) : provider.open(service, context);
}

/** A WAV file. No fallback takes over, since the listener would take it for the voice that they chose. */
export async function sampleOf(request: SampleRequest, options: SpeechOptions, signal: AbortSignal): Promise<Buffer> {
  const { text, language, voice: chosen } = request;
  const voice = await openVoice(request, options);
  const audio: Uint8Array[] = [];
  await voice.synthesise({ text, format: FORMAT, language }, (chunk) => audio.push(chunk), signal);
  if (voice.substitute && chosen.name)
    throw new GatewayError("not_found", {
      problem: `The provider does not offer this account the voice "${chosen.name}".`,
      fix: "Choose another.",
    });
  return writeWav(Buffer.concat(audio), FORMAT);
}
