import type { CallOperation, ControlResult } from "../definitions/call-control.ts";
import { BACKGROUND_SOUNDS, type CallHandling } from "../definitions/call-handling.ts";
import type { Meter } from "../definitions/cost/use.ts";
import type { ConversationEvent } from "../definitions/event.ts";
import type { SpeechChoice } from "../definitions/speech.ts";
import type { Agent } from "../engine/agent.ts";
import { GatewayError, messageOf } from "../lib/errors.ts";
import { ambience } from "./audio/ambience.ts";
import { silence } from "./audio/samples.ts";
import { ringingTone } from "./audio/tones.ts";
import { CallTaps } from "./call-taps.ts";
import { IdleTimer, type TimerOptions } from "./call-timers.ts";
import { MachineDetection } from "./input/machine-detection.ts";
import { Transcription } from "./input/transcription.ts";
import { Vad } from "./input/vad.ts";
import { ModelAudio, type ModelAudioServices } from "./model-audio.ts";
import { Playout } from "./output/playout.ts";
import { type FixedAudio, Synthesis } from "./output/synthesis.ts";
import { VoiceSpeaker } from "./output/voice-speaker.ts";
import { Pauses } from "./pauses.ts";
import type { AudioFormat, Synthesiser, Transcriber, TurnModel } from "./ports.ts";
import { Recorder, type RecordingSink } from "./recorder.ts";
import type { AudioTransport, CallTap } from "./transport.ts";
import { TurnTaking } from "./turns/turn-taking.ts";

const FAILURES_IN_A_ROW = 3;
const DONE: ControlResult = { status: "done" };

/** What a call needs of the gateway. Some are functions, as a handoff changes the agent. */
export interface CallServices extends TimerOptions, ModelAudioServices {
  cache: FixedAudio;
  meter?: Meter;
  transcriber(): Transcriber;
  /** Undefined unless the agent asks for one. */
  turnModel?(): TurnModel | undefined;
  /** `chosen` is a voice that the call has switched to. Throws if it is not set up. */
  synthesiser(chosen?: SpeechChoice): Synthesiser;
  /** In the transport's format. Rejects with an error that names the cause. */
  loadAudio(url: string): Promise<Uint8Array>;
  /** Throws if there is nowhere to keep it. */
  openRecording(): RecordingSink;
}

/** Audio in and out of one conversation, on any transport. It closes itself when the conversation ends. */
export class VoiceCall {
  readonly speaker: VoiceSpeaker;
  readonly format: AudioFormat;
  readonly modelAudio: ModelAudio;
  readonly services: CallServices;
  readonly taps: CallTaps;
  readonly #transport: AudioTransport;
  readonly #playout: Playout;
  readonly #vad: Vad;
  readonly #synthesis: Synthesis;
  readonly #turns: TurnTaking;
  readonly #transcription: Transcription;
  readonly #idle: IdleTimer;
  readonly #unsubscribe: () => void;
  readonly #pauses: Pauses;
  #agent: Agent;
  #chosenVoice: Synthesiser | undefined;
  #turnTimings: { synthesis_ms?: number; playback_ms?: number } = {};
  #failures = 0;
  #machineDetection: MachineDetection | undefined;
  #divertTo: ((audio: Uint8Array) => void) | undefined;
  #isClosed = false;

  /** Throws if the agent's voice is not set up. */
  constructor(transport: AudioTransport, services: CallServices) {
    const { conversation, clock, cache, agent, reportFault } = services;
    const { format } = transport;
    const handling = (): CallHandling => agent().definition.call_handling ?? {};
    services.synthesiser().warm({ format, language: agent().language });
    this.format = format;
    this.#transport = transport;
    this.services = services;
    this.#agent = agent();
    this.taps = new CallTaps(() => new Recorder(services.openRecording(), format, clock));
    this.#pauses = new Pauses(clock, (isPaused) => this.speaker.setPaused(isPaused));
    this.#playout = new Playout(transport, clock, this.taps);
    this.#vad = new Vad(format);
    this.modelAudio = new ModelAudio(services, format);
    this.#synthesis = new Synthesis({
      format,
      cache,
      agent,
      synthesiser: () => this.#chosenVoice ?? services.synthesiser(),
      meter: services.meter,
      onRequest: (synthesised_characters) => conversation.measure({ usage: { synthesised_characters } }),
    });
    this.speaker = new VoiceSpeaker({
      playout: this.#playout,
      synthesis: this.#synthesis,
      format,
      clock,
      loadHoldAudio: (url) => services.loadAudio(url).catch((error: unknown) => void reportFault(error)),
      untilCallerIsQuiet: () => this.#turns.untilQuiet(),
      onSilenceEnd: () => conversation.endSilence(),
      onFirstAudio: (ms) => {
        this.#turns.answerBegan();
        this.#measure({ synthesis_ms: this.#turnTimings.synthesis_ms ?? ms });
      },
      onHeard: (ms) => {
        if (ms > 0) this.#failures = 0;
        this.#measure({ playback_ms: (this.#turnTimings.playback_ms ?? 0) + Math.round(ms) });
      },
      onFailure: (error, isFiller) => this.#voiceFailed(error, isFiller),
    });
    this.#idle = new IdleTimer(services, () => this.#transcription.isMuted || this.#turns.callerIsActive);
    this.#turns = new TurnTaking({
      conversation,
      speaker: this.speaker,
      vad: this.#vad,
      clock,
      handling,
      endpointMs: () => this.#transcription.endpointMs,
      requestFinal: () => this.#transcription.requestFinal(),
      scorePause: () => this.#transcription.scorePause(),
      onActivity: () => this.#idle.callerActed(),
      callerAudio: () => this.modelAudio.caller,
      reportFault,
    });
    this.#transcription = new Transcription(services, format, this.#turns, (error) => this.#transcriberFailed(error));
    this.#unsubscribe = conversation.subscribe((event) => this.#onEvent(event));

    const { firstMessage = [] } = this.#agent;
    const [greeting, ...values] = typeof firstMessage === "function" ? [] : firstMessage;
    if (typeof greeting === "string" && values.length === 0 && conversation.state.turns === 0)
      this.speaker.prepare(greeting, false, true);
    if (handling().record)
      void this.control({ type: "record", state: "on" }).then(({ reason }) => reason && reportFault(new Error(reason)));
    this.#updateAmbience();
    this.#idle.restart();
    this.modelAudio.warm();
  }

  /** How much has been sent to the caller and not yet played. */
  get queuedMs(): number {
    return this.#playout.aheadMs;
  }

  get recordedMs(): number {
    return this.taps.recorder?.lengthMs ?? 0;
  }

  /** Connects to the transcriber ahead of the first audio. */
  listen(): void {
    this.#transcription.open();
  }

  /** Whole samples from the caller. This runs fifty times a second for each call. */
  receiveAudio(given: Uint8Array): void {
    if (this.#isClosed) return;
    // The tones of the keys would give a secret away.
    const audio = this.#turns.keypad.isSecret ? silence(given.length / this.#playout.bytesPerMs, this.format) : given;
    const hasChanged = this.#vad.hear(audio, this.services.clock.now());
    this.taps.hear(audio, !this.#transcription.isMuted);
    this.#machineDetection?.hear(audio);
    if (!this.#transcription.isMuted) this.modelAudio.caller?.hear(audio);
    if (this.#divertTo) this.#divertTo(audio);
    else this.#transcription.write(audio);
    if (hasChanged && !this.#transcription.isMuted) this.#turns.vadChanged();
  }

  receiveMark(name: string): void {
    this.#playout.acknowledge(name);
  }

  /** One of `0123456789*#ABCD`. */
  receiveKey(key: string): void {
    if (!this.#isClosed && !this.#transcription.isMuted) this.#turns.press(key);
  }

  /** The caller has done something that the call cannot hear, such as typing. */
  noteActivity(): void {
    this.#turns.yieldFloor();
    this.#idle.callerActed();
  }

  /** While the transport is down. Afterwards, what was not heard is sent again. */
  setSuspended(isSuspended: boolean): void {
    this.#transcription.setMuted("suspended", isSuspended);
    this.speaker.setSuspended(isSuspended);
    if (isSuspended) this.#turns.reset();
    else this.#idle.restart();
  }

  /** Starts answering machine detection. Transcripts are kept from the conversation until it ends, and after a machine for good. */
  screen(): MachineDetection {
    if (this.#machineDetection) return this.#machineDetection;
    const detection = new MachineDetection(this.format, this.#vad, this.services.clock);
    this.#machineDetection = detection;
    this.#turns.reset();
    this.#transcription.setMuted("machine detection", true);
    this.#transcription.onMutedTranscript = (text) => detection.addTranscript(text);
    void detection.answerer.then(({ isMachine }) => {
      this.#machineDetection = undefined;
      this.#transcription.onMutedTranscript = undefined;
      this.#transcription.setMuted("machine detection", isMachine);
    });
    return detection;
  }

  /** Gives the caller's audio to `listener` and not to the transcriber, or with none to the transcriber again. */
  divert(listener: ((audio: Uint8Array) => void) | undefined): void {
    this.#divertTo = listener;
    this.#updateAmbience();
    this.#transcription.setMuted("diverted", listener !== undefined);
    this.#transcription.restart();
    this.#turns.reset();
  }

  /** Closes the monitor that it had. */
  setMonitor(monitor: CallTap | undefined): void {
    this.taps.setMonitor(monitor);
    for (const audio of this.speaker.unplayed) monitor?.schedule(audio, 0);
  }

  /** Call it when a supervisor has taken over or handed back. */
  supervisorChanged(): void {
    if (this.#isClosed) return;
    this.speaker.setBackground(undefined);
    this.#updateAmbience();
    this.#idle.callerActed();
  }

  /** Plays the agent's hold audio, or else a ringing tone. */
  setRinging(isRinging: boolean): void {
    const url = this.#agent.definition.call_handling?.hold_audio_url;
    if (url) this.speaker.setWaiting(isRinging, url);
    else this.speaker.setBackground(isRinging ? ringingTone(this.format) : undefined);
  }

  /** Another party's audio, for the caller. */
  relay(audio: Uint8Array): void {
    if (audio.length > 0 && !this.#isClosed) this.#playout.send(audio);
  }

  /** The agent's voice, for another party. */
  synthesise(
    text: string,
    format: AudioFormat,
    onAudio: (audio: Uint8Array) => void,
    signal: AbortSignal,
  ): Promise<void> {
    const { conversation, synthesiser, meter } = this.services;
    conversation.measure({ usage: { synthesised_characters: text.length } });
    return (this.#chosenVoice ?? synthesiser()).synthesise(
      { text, format, meter, language: this.services.agent().language },
      onAudio,
      signal,
    );
  }

  /** Never rejects. */
  control(operation: CallOperation): Promise<ControlResult> {
    return this.#perform(operation).catch((error: unknown) => ({ status: "failed", reason: messageOf(error) }));
  }

  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#unsubscribe();
    this.#pauses.cutShort();
    this.#machineDetection?.finish();
    this.#transcription.close();
    this.#turns.reset();
    this.#idle.stop();
    this.speaker.close();
    this.#synthesis.close();
    this.modelAudio.close();
    this.taps.close();
  }

  async #perform(operation: CallOperation): Promise<ControlResult> {
    const { loadAudio, synthesiser } = this.services;
    if (this.#isClosed) return { status: "failed", reason: "the call has ended" };
    switch (operation.type) {
      case "play":
      case "background_audio": {
        const audio = operation.url === undefined ? undefined : await loadAudio(operation.url);
        const isBackground = operation.type === "background_audio" && !operation.wait;
        if (audio && !isBackground) await this.speaker.play(audio);
        else this.speaker.setBackground(audio);
        return DONE;
      }
      case "pause":
        return this.#pauses.wait(operation.seconds);
      case "hold":
        return this.#hold(operation.seconds, operation.url ?? this.#agent.definition.call_handling?.hold_audio_url);
      case "collect_digits":
        return { status: "done", value: await this.#turns.keypad.collect(operation) };
      case "await_beep": {
        const detection = this.screen();
        detection.take("machine");
        await detection.answerer;
        return DONE;
      }
      case "record":
        this.taps.record(operation.state);
        return DONE;
      case "set_voice": {
        const { type, ...choice } = operation;
        this.#chosenVoice = synthesiser(choice);
        this.modelAudio.useVoice(choice);
        this.#synthesis.dropGuesses();
        return DONE;
      }
      case "add_hints":
      case "clear_hints":
      case "set_listening":
        this.#transcription.adjust(operation);
        return DONE;
      default:
        return (await this.#transport.control?.(operation)) ?? { status: "not_applicable" };
    }
  }

  /** There is none while the caller is with another party, whose audio it would hold up. */
  #updateAmbience(): void {
    const { definition } = this.#agent;
    const { background_sound: sound, background_volume: volume = 1 } = definition.call_handling ?? {};
    this.speaker.setAmbience(undefined);
    const isWithAgent = (): boolean => !this.#divertTo && !this.services.conversation.isTakenOver;
    if (!sound || volume === 0 || !isWithAgent()) return;
    const builtIn = BACKGROUND_SOUNDS.find((name) => name === sound);
    const loading = builtIn ? Promise.resolve(ambience(builtIn, this.format)) : this.services.loadAudio(sound);
    loading.then((audio) => {
      if (this.#agent.definition === definition && isWithAgent()) this.speaker.setAmbience({ audio, volume });
    }, this.services.reportFault);
  }

  async #hold(seconds: number, url: string | undefined): Promise<ControlResult> {
    this.#transcription.setMuted("held", true);
    if (url) this.speaker.setWaiting(true, url);
    const result = await this.#pauses.wait(seconds);
    this.#transcription.setMuted("held", false);
    this.speaker.setWaiting(false);
    return result;
  }

  #onEvent(event: ConversationEvent): void {
    const { type } = event;
    if (type === "session_end") this.close();
    if (type === "tool_finished" || type === "turn_end") this.#idle.restart();
    const [before, agent] = [this.#agent, this.services.agent()];
    this.#agent = agent;
    // Audio that was synthesised ahead has the previous agent's voice or language.
    if (before.definition !== agent.definition || before.language !== agent.language) this.#synthesis.dropGuesses();
    if (before.definition !== agent.definition) {
      this.#chosenVoice = undefined;
      this.#updateAmbience();
      this.#transcription.restart();
    }
    if (event.type !== "turn_end") return;
    this.taps.recorder?.endTurn();
    this.modelAudio.warm();
    this.#turnTimings = {};
    this.#pauses.cutShort();
    this.#transcription.updateExpectations();
    this.#turns.turnEnded(event.interrupted);
  }

  #measure(stages: { synthesis_ms?: number; playback_ms?: number }): void {
    const { conversation } = this.services;
    if (conversation.isTakingTurn) conversation.measure({ stages: Object.assign(this.#turnTimings, stages) });
  }

  #report(service: "voice" | "transcriber", error: unknown): void {
    const { conversation, reportFault } = this.services;
    reportFault(error);
    const { code, message } =
      error instanceof GatewayError
        ? error
        : ({ code: "internal_error", message: "A speech service failed." } as const);
    conversation.noteSpeechFailure(service, message);
    conversation.announce({ type: "error", code, message });
  }

  #voiceFailed(error: unknown, isFiller: boolean): void {
    const { conversation, reportFault } = this.services;
    if (isFiller) {
      reportFault(error);
      return;
    }
    if (++this.#failures === 1) this.#report("voice", error);
    // Someone who only types has the words on their screen.
    if (!this.#transcription.hasAudio) return;
    if (this.#failures >= FAILURES_IN_A_ROW) conversation.end("voice_failed").catch(reportFault);
    else if (conversation.isInterruptible) {
      // What was not said must not count as heard, least of all a read-back.
      conversation.interrupt();
      conversation.resume();
    }
  }

  #transcriberFailed(error: unknown): void {
    const { conversation, agent, reportFault } = this.services;
    this.#report("transcriber", error);
    if (!this.#transcription.hasAudio || conversation.ended) return;
    this.#turns.reset();
    conversation.inject({ say: agent().lines.goodbye, end: "transcriber_failed" }).catch(reportFault);
    conversation.resume();
  }
}
