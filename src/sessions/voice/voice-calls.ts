import { rm } from "node:fs/promises";
import type { Logger } from "pino";
import type { ModelOptions, Models } from "../../agents/models.ts";
import { type AgentDefinition, languagesOf } from "../../definitions/agent.ts";
import type { SpeechChoice } from "../../definitions/speech.ts";
import type { Egress } from "../../egress/egress.ts";
import { systemClock } from "../../lib/clock.ts";
import { collectLessOften } from "../../lib/runtime.ts";
import { resolveChoices } from "../../providers/llm/choice.ts";
import { realtimeVendorOf } from "../../providers/realtime/registry.ts";
import {
  closeLocalSpeech,
  firstVoiceOf,
  openSpeechServices,
  type SpeechChoices,
  type SpeechServices,
} from "../../providers/speech/index.ts";
import type { Settings } from "../../settings.ts";
import { retryDuringOutage } from "../../store/database/faults.ts";
import { recordingKey } from "../../store/sessions/recording-keys.ts";
import { storeRecording } from "../../store/sessions/recordings.ts";
import type { Store } from "../../store/store.ts";
import type { SpeechModel } from "../../voice/model-audio.ts";
import { fixedAudioCache } from "../../voice/output/synthesis.ts";
import type { AudioTransport } from "../../voice/transport.ts";
import { type CallServices, VoiceCall } from "../../voice/voice-call.ts";
import type { LiveSession } from "../live-session.ts";
import { PrivateRecording } from "../recordings/private-recording.ts";
import { RecordingFile } from "../recordings/recording-file.ts";
import { recordingPath } from "../recordings/recording-path.ts";
import { AudioFiles } from "./audio-files.ts";

export interface VoiceEnvironment extends ModelOptions {
  settings: Settings;
  store: Store;
  egress: Egress;
  log: Logger;
  /** The local speech models are the process's, and stop only with it. */
  intake: { isClosed: boolean };
  models: Pick<Models, "renderSecrets">;
}

const PRELOADED_FILES = 4;

/** Gives sessions their voice calls, and keeps what those share. */
export class VoiceCalls {
  readonly #environment: VoiceEnvironment;
  readonly #stop = new AbortController();
  readonly #services = new WeakMap<SpeechChoices, SpeechServices>();
  readonly #fixedAudio = fixedAudioCache();
  readonly #files: AudioFiles;
  /** Those that are open or being stored, with their paths. */
  readonly #recordings = new Map<RecordingFile, string>();
  readonly #unfinished = new Set<PrivateRecording>();

  constructor(environment: VoiceEnvironment) {
    this.#environment = environment;
    this.#files = new AudioFiles(environment.egress);
    collectLessOften();
  }

  /** Throws `provider_not_configured`, naming the setting. */
  servicesOf(choices: SpeechChoices): SpeechServices {
    const { settings, egress, notify, fallBackToLocal, models } = this.#environment;
    const renderSecrets = (template: string): Promise<string> => models.renderSecrets(template);
    const { env, modelDir } = settings;
    const services =
      this.#services.get(choices) ??
      openSpeechServices(choices, {
        env,
        egress,
        modelDir,
        notify,
        fallBackToLocal,
        renderSecrets,
        progress: process.stderr,
      });
    this.#services.set(choices, services);
    return services;
  }

  /** The channel makes the call its session's `line`, and then has the conversation greet. A scenario brings `own` services. */
  open(session: LiveSession, transport: AudioTransport, own?: Partial<CallServices>): VoiceCall {
    const { format } = transport;
    const definition = (): AgentDefinition => session.runnable.compiled.agent.definition;
    const reportFault = (err: unknown): void =>
      this.#environment.log.error(
        { err, session_id: session.id, redactor: session.secrets.redactor },
        "A fault in a voice call.",
      );
    this.#warm(definition(), transport);
    const call = new VoiceCall(transport, {
      conversation: session.conversation,
      clock: systemClock,
      cache: this.#fixedAudio,
      meter: session.meter,
      agent: () => session.conversation.agent,
      transcriber: () => this.servicesOf(definition()).transcriber,
      synthesiser: (voice) =>
        this.servicesOf(voice ? { voice, model: definition().model } : definition()).synthesiserFor(
          session.conversation.agent.language,
        ),
      turnModel: () => this.servicesOf(definition()).openTurnModel(),
      speechModel: (chosen) => this.#speechModel(session, chosen),
      loadAudio: (url) => this.#files.load(url, format),
      openRecording: () => this.#record(session, format.sampleRate, reportFault),
      reportFault,
      ...own,
    });
    session.onVoiceCall?.(call);
    return call;
  }

  /** Call it once the sessions have ended. */
  async close(): Promise<void> {
    this.#stop.abort();
    if (this.#environment.intake.isClosed) closeLocalSpeech();
    await Promise.all([...this.#unfinished].map((recording) => recording.close()));
  }

  #speechModel({ runnable, conversation }: LiveSession, chosen: SpeechChoice | undefined): SpeechModel | undefined {
    const { definition } = runnable.compiled.agent;
    const { model } = definition;
    if (![model, ...(model?.fallbacks ?? [])].some((choice) => realtimeVendorOf(choice))) return undefined;
    const own = languagesOf(definition).find(({ language }) => language === conversation.agent.language)?.voice;
    const voice = firstVoiceOf({ model, voice: chosen ?? own ?? definition.voice }, this.#environment.settings.env);
    return {
      voice,
      warm(call) {
        try {
          runnable.model().warm?.(call);
        } catch {
          // It is not set up, which its first request reports.
        }
      },
    };
  }

  #warm({ model, call_handling, tools }: AgentDefinition, { format }: AudioTransport): void {
    const { settings, egress } = this.#environment;
    const choice = resolveChoices(model, settings.env).find(({ kind }) => kind !== "unusable");
    if (choice?.kind === "hosted" && choice.endpoint.trusted) egress.warm(choice.endpoint.url);
    const holdAudio = new Set([call_handling, ...tools].flatMap((owner) => owner?.hold_audio_url ?? []));
    // A failure is reported when the audio is needed.
    for (const url of [...holdAudio].slice(0, PRELOADED_FILES)) this.#files.load(url, format).catch(() => {});
  }

  #record(session: LiveSession, sampleRate: number, onFault: (error: unknown) => void): PrivateRecording {
    const { settings, store } = this.#environment;
    const { id, conversation } = session;
    const recording: PrivateRecording = new PrivateRecording({
      ...{ settings, store, id, conversation, sampleRate, onFault },
      openStored: () => this.#openFile(session, sampleRate, onFault),
      onClosed: () => this.#unfinished.delete(recording),
    });
    this.#unfinished.add(recording);
    return recording;
  }

  #openFile({ id, conversation }: LiveSession, sampleRate: number, onFault: (error: unknown) => void): RecordingFile {
    const { privacy } = conversation.state;
    const { settings, store } = this.#environment;
    const path = recordingPath(settings.dataDir, id);
    // Nodes share no disk. A call that goes on as text may add to its file later, so that is kept until the end.
    const share = async (): Promise<void> => {
      await retryDuringOutage(() => storeRecording(store.database, id, path), this.#stop.signal);
      const remove = async (): Promise<void> => {
        const isTakenOver = [...this.#recordings].some(([other, its]) => other !== file && its === path);
        if (!isTakenOver) await rm(path, { force: true }).catch(onFault);
      };
      if (conversation.ended) await remove();
      else conversation.subscribe(({ type }) => type === "session_end" && void remove());
    };
    let sharing: Promise<void> | undefined;
    const file = new RecordingFile(path, sampleRate, () => recordingKey(store, id), {
      onFault,
      onClosed: async () => {
        if (store.cluster.isShared && conversation.state.privacy === privacy) sharing ??= share().catch(onFault);
        await sharing;
        this.#recordings.delete(file);
      },
    });
    this.#recordings.set(file, path);
    return file;
  }
}
