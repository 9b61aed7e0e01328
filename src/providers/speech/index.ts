import { GatewayError } from "../../definitions/errors.ts";
import type { Finding } from "../../definitions/finding.ts";
import type { SpeechService } from "../../definitions/speech.ts";
import type { Egress } from "../../egress/egress.ts";
import type { Synthesiser, Transcriber } from "../../voice/ports.ts";
import type { Settings } from "../language/choice.ts";
import { type Resolution, type Role, resolveRole } from "./choice.ts";
import { ClipLink } from "./clip-link.ts";
import { deepgramFlux } from "./deepgram-flux.ts";
import { deepgramListen } from "./deepgram-listen.ts";
import { FallbackVoice } from "./fallback-voice.ts";
import { HostedVoice } from "./hosted-voice.ts";
import type { Recogniser } from "./link.ts";
import { fetchLocalModel, type LocalOptions, localRecogniser, localVoice } from "./local/local-speech.ts";
import { openAiTranscription } from "./openai-transcription.ts";
import { RealtimeVoice } from "./realtime-voice.ts";
import { ResilientStream } from "./resilient-stream.ts";
import { RestingList } from "./resting-list.ts";
import { primaryLanguage } from "./voice-names.ts";

export { closeLocalSpeech } from "./local/local-speech.ts";

/** An assistant is one. */
export interface SpeechChoices {
  transcriber?: SpeechService;
  voice?: SpeechService;
  language?: string;
}

export interface SpeechOptions extends LocalOptions {
  env: Settings;
  egress: Egress;
  /** An agent whose provider is not set up gets the default, and a notice, instead of an error. */
  fallBackToLocal?: boolean;
}

export interface SpeechServices {
  transcriber: Transcriber;
  synthesiser: Synthesiser;
  /** Downloads the local models that are first choices. Otherwise their first use does. */
  fetchModels(): Promise<void>;
}

const ROLES = ["transcriber", "voice"] as const;

type Usable = Exclude<Resolution, { kind: "unusable" }>;

function usableFor(
  role: Role,
  choices: SpeechChoices,
  options: SpeechOptions,
): { members: Usable[]; reserves: Usable[] } {
  const { resolutions, reserves } = resolveRole(role, choices[role], options.env);
  const isUsable = (resolution: Resolution): resolution is Usable => resolution.kind !== "unusable";
  const usable = resolutions.filter(isUsable);
  const [first] = resolutions;
  if (first?.kind !== "unusable") return { members: usable, reserves: reserves.filter(isUsable) };
  const error = new GatewayError("provider_not_configured", first);
  if (!options.fallBackToLocal) throw error;
  options.notify(`${error.message} Using ${usable.length > 0 ? "its fallback" : `the local ${role}`} instead.`);
  return { members: usable.length > 0 ? usable : [{ kind: "local", name: undefined }], reserves: [] };
}

function languageFindings(role: Role, first: Resolution | undefined, { language = "en" }: SpeechChoices): Finding[] {
  const knowsOnlyEnglish = first?.kind === "local" && (role === "voice" || first.name?.startsWith("moonshine"));
  if (!knowsOnlyEnglish || primaryLanguage(language) === "en") return [];
  const fix = role === "voice" ? "Set up a hosted voice." : "Use whisper-base, or a hosted transcriber.";
  const message = `The local ${role} knows only English, and the assistant's language is ${language}. ${fix}`;
  return [{ level: "warning", path: role, message }];
}

function recogniserOf(usable: Usable, options: SpeechOptions): Recogniser {
  if (usable.kind === "hosted" && usable.service.provider === "deepgram") {
    const protocol = usable.service.name?.startsWith("flux") ? deepgramFlux : deepgramListen;
    return protocol(usable.service, options.egress);
  }
  const clips =
    usable.kind === "local"
      ? localRecogniser(usable.name, options)
      : openAiTranscription(usable.service, options.egress);
  return (listenOptions, listener) => new ClipLink(clips, listenOptions, listener);
}

function voiceOf(usable: Usable, options: SpeechOptions): Synthesiser {
  if (usable.kind === "local") return localVoice(usable.name, options);
  const { service } = usable;
  return service.provider === "openai" && service.isVendors
    ? new RealtimeVoice(service, options.egress)
    : new HostedVoice(service, options.egress, options.notify);
}

/**
 * Opens nothing yet. Keep the result for all calls of a version, which then share what it learns about outages.
 * Throws `provider_not_configured`, naming the setting.
 */
export function openSpeechServices(choices: SpeechChoices, options: SpeechOptions): SpeechServices {
  const usable = {
    transcriber: usableFor("transcriber", choices, options),
    voice: usableFor("voice", choices, options),
  };
  for (const role of ROLES)
    for (const { message } of languageFindings(role, usable[role].members[0], choices)) options.notify(message);
  const listOf = <T>(role: Role, make: (usable: Usable, options: SpeechOptions) => T): RestingList<T> => {
    const made = (list: Usable[]): T[] => list.map((each) => make(each, options));
    return new RestingList(made(usable[role].members), made(usable[role].reserves));
  };
  const recognisers = listOf("transcriber", recogniserOf);
  return {
    transcriber: { listen: (listenOptions, listener) => new ResilientStream(recognisers, listenOptions, listener) },
    synthesiser: new FallbackVoice(listOf("voice", voiceOf)),
    async fetchModels() {
      for (const role of ROLES) {
        const [first] = usable[role].members;
        if (first?.kind === "local") await fetchLocalModel(role, first.name, choices.language ?? "en", options);
      }
    },
  };
}

/** Offline. A provider that is not set up is a warning, because the agent can still chat. */
export function speechFindings(choices: SpeechChoices, env: Settings): Finding[] {
  return ROLES.flatMap((role) => {
    const { resolutions, findings } = resolveRole(role, choices[role], env);
    return [...findings, ...languageFindings(role, resolutions[0], choices)];
  });
}
