import { asText, isJsonObject, parseJson } from "../../definitions/json.ts";
import type { Egress } from "../../egress/egress.ts";
import { isSuccess, type Reply } from "../../egress/exchange.ts";
import { WavError } from "../../voice/audio/wav.ts";
import type { Synthesiser, SynthesisRequest } from "../../voice/ports.ts";
import { AudioReply } from "./audio-reply.ts";
import type { Service } from "./choice.ts";
import { complaintOf, failureOf, statusFailure } from "./failure.ts";
import { sendToService } from "./hosted-request.ts";
import { elevenLabsId } from "./voice-names.ts";
import { VOICE_WIRES } from "./voice-wires.ts";

type OnAudio = (audio: Uint8Array) => void;

/** One voice at one service, a request for each clause. */
export class HostedVoice implements Synthesiser {
  readonly #service: Service;
  readonly #egress: Egress;
  readonly #notify: (line: string) => void;
  readonly #headers: Record<string, string>;
  /** Undefined is the service's default, which also takes the place of a voice that it does not have. */
  #voice: string | undefined;
  #lookup: Promise<string | undefined> | undefined;
  #refusesWav = false;

  constructor(service: Service, egress: Egress, notify: (line: string) => void) {
    this.#service = service;
    this.#egress = egress;
    this.#notify = notify;
    this.#voice = service.name;
    this.#headers = { ...VOICE_WIRES[service.provider].headers(service), "content-type": "application/json" };
  }

  get voiceKey(): string {
    return [this.#service.baseUrl, this.#service.provider, this.#service.model, this.#voice].join(" ");
  }

  warm(): void {
    this.#egress.warm(new URL(this.#service.baseUrl));
    void this.#idOf(this.#voice);
  }

  async synthesise(request: SynthesisRequest, onAudio: OnAudio, signal: AbortSignal): Promise<void> {
    const voice = this.#voice;
    const asksForWav = !this.#refusesWav;
    const refusal = await this.#speak(voice, request, onAudio, signal);
    if (!refusal) return;
    const complaint = [400, 404, 422].includes(refusal.status) ? complaintOf(refusal) : "";
    const { provider } = this.#service;
    if (provider === "openai" && asksForWav && /format|\bwav\b/i.test(complaint)) {
      this.#refusesWav = true;
    } else if (voice && (provider === "deepgram" ? /model/i : /voice/i).test(complaint)) {
      if (this.#voice) this.#notify(`The voice "${voice}" is not available at ${provider}, so its default is used.`);
      this.#voice = undefined;
    } else {
      throw statusFailure(refusal, this.#service);
    }
    return this.synthesise(request, onAudio, signal);
  }

  /** Resolves with the reply if that is not a success. */
  async #speak(
    voice: string | undefined,
    request: SynthesisRequest,
    onAudio: OnAudio,
    signal: AbortSignal,
  ): Promise<Reply | undefined> {
    const service = this.#service;
    const { route, body, raw } = VOICE_WIRES[service.provider].post(service, await this.#idOf(voice), request);
    const audio = new AudioReply(raw, request.format, onAudio);
    const reply = await sendToService(this.#egress, service, {
      url: new URL(service.baseUrl + route),
      method: "POST",
      headers: this.#headers,
      body: JSON.stringify(this.#refusesWav ? { ...body, response_format: "pcm" } : body),
      signal,
      onData: (chunk) => audio.push(chunk),
    }).catch((error: unknown) => {
      if (!(error instanceof WavError)) throw error;
      throw failureOf("refused", service, `sent unusable audio: ${error.message}`, `Check ${service.urlSetting}.`);
    });
    if (!isSuccess(reply.status)) return reply;
    audio.end();
    if (!audio.hasAudio) throw failureOf("transient", service, "answered with no audio");
    return undefined;
  }

  async #idOf(voice: string | undefined): Promise<string | undefined> {
    if (!voice || this.#service.provider !== "elevenlabs" || elevenLabsId(voice)) return voice;
    this.#lookup ??= this.#search(voice).catch(() => undefined);
    return (await this.#lookup) ?? voice;
  }

  /** ElevenLabs lists a voice as "Name" or as "Name - what it sounds like". */
  async #search(name: string): Promise<string | undefined> {
    const url = new URL(`${this.#service.baseUrl}/v2/voices?${new URLSearchParams({ search: name })}`);
    const request = { url, method: "GET", headers: this.#headers, signal: new AbortController().signal };
    const found = parseJson((await sendToService(this.#egress, this.#service, request)).body.toString());
    const voices = isJsonObject(found) && Array.isArray(found.voices) ? found.voices.filter(isJsonObject) : [];
    const match = voices.find((voice) =>
      `${asText(voice.name)} - `.toLowerCase().startsWith(`${name.toLowerCase()} - `),
    );
    return match && asText(match.voice_id);
  }
}
