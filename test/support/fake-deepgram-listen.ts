import { randomUUID } from "node:crypto";
import { Ear, type Word } from "./fake-speech-audio.ts";

export interface ListenScript {
  /** From the end of a word to its transcript, counted in audio received. Default 100. */
  transcribeMs?: number;
  /**
   * For recordings of real speech, which the fake cannot understand. Called at each first sound after an utterance
   * has ended; the times of the words count from that sound.
   */
  wordsOfNextSound?: (connection) => Word[] | undefined;
  /** It reports nothing but what the test makes it. */
  isManual?: boolean;
  /** Learns how much audio a socket has had, after each frame. */
  onAudio?: (connection, totalMs: number) => void;
  /** How long /v1/listen waits for audio or a KeepAlive. Default 10,000. */
  idleMs?: number;
}

/** One socket of /v1/listen or /v2/listen. */
export class ListenConnection {
  audio: Buffer[] = [];
  /** The control messages that it got. */
  messages = [];
  isClosed = false;
  path: string;
  query: Record<string, string>;
  params: URLSearchParams;
  headers;
  #socket;
  #script: ListenScript;
  #isFlux: boolean;
  #ear: Ear;
  #id = randomUUID();
  #sequence = 0;
  #turn = 0;
  #endpointMs: number;
  #coming: Word[] = [];
  #heard: Word[] = [];
  #isScripted = false;
  /** When the utterance under way last had sound. */
  #soundMs: number | undefined;
  #windowStartMs = 0;
  #isEager = false;
  #gapFromMs: number | undefined;

  constructor(socket, request, format, script: ListenScript) {
    ({ path: this.path, query: this.query, params: this.params, headers: this.headers } = request);
    this.#socket = socket;
    this.#script = script;
    this.#isFlux = this.path === "/v2/listen";
    const { eot_timeout_ms = "5000", endpointing = "10" } = this.query;
    this.#endpointMs = endpointing === "false" ? Infinity : Number(this.#isFlux ? eot_timeout_ms : endpointing) || 10;
    this.#ear = new Ear(format, (isLoud, word) => script.isManual || this.#step(isLoud, word));
    const idle = setTimeout(() => this.#isFlux || socket.close(1011, "NET-0001"), script.idleMs ?? 10_000);
    socket.on("message", (data: Buffer, isBinary: boolean) => {
      idle.refresh();
      if (!isBinary) return this.#control(JSON.parse(`${data}`));
      if (data.length === 0) return socket.close(1000);
      this.audio.push(data);
      this.#ear.hear(data);
      script.onAudio?.(this, this.#ear.nowMs);
    });
    socket.on("close", () => {
      clearTimeout(idle);
      this.isClosed = true;
    });
    if (this.#isFlux) this.#sendFlux({ type: "Connected" });
  }

  send(message): void {
    this.#socket.send(typeof message === "string" ? message : JSON.stringify(message));
  }

  /** Breaks the connection without a goodbye. */
  drop(): void {
    this.#socket.terminate();
  }

  /** Stops reading, as a peer behind a dead route does. */
  freeze(): void {
    this.#socket.pause();
  }

  speechStarted(): void {
    if (this.#isFlux) this.#turnInfo("StartOfTurn", this.#text);
    else this.send({ type: "SpeechStarted", channel: [0, 1], timestamp: this.#ear.nowMs / 1000 });
  }

  interim(text: string): void {
    if (this.#isFlux) this.#turnInfo("Update", text);
    else this.#results(text, {});
  }

  /** Words that will not be revised, though the utterance goes on. On /v1/listen, later results leave them out. */
  stable(text: string): void {
    if (this.#isFlux) this.#turnInfo("EagerEndOfTurn", text);
    else this.#results(text, { is_final: true });
  }

  final(text: string): void {
    if (this.#isFlux) this.#turnInfo("EndOfTurn", text);
    else this.#results(text, { is_final: true, speech_final: true });
  }

  get #text(): string {
    return this.#heard.map(({ text }) => text).join(" ");
  }

  #control(message): void {
    this.messages.push(message);
    if (message.type === "CloseStream") {
      if (!this.#isFlux) this.send({ type: "Metadata", request_id: this.#id, duration: this.#ear.nowMs / 1000 });
      this.#socket.close(1000);
    } else if (message.type === "Configure" && this.#isFlux) {
      this.#endpointMs = message.thresholds?.eot_timeout_ms ?? this.#endpointMs;
      this.#sendFlux({ ...message, type: "ConfigureSuccess" });
    } else if (message.type === "Finalize" && !this.#isFlux) {
      while (this.#coming[0]?.endMs <= this.#ear.nowMs) this.#heard.push(this.#coming.shift());
      this.#results(this.#text, { is_final: true, from_finalize: true });
    } else if (message.type !== "KeepAlive" || this.#isFlux) {
      this.send({ type: "Error", code: "UNPARSABLE_CLIENT_MESSAGE", description: `Unknown type ${message.type}` });
      this.#socket.close(1008);
    }
  }

  #step(isLoud: boolean, word: Word | undefined): void {
    const { nowMs } = this.#ear;
    if (isLoud && this.#soundMs === undefined) this.#begin(nowMs - 10);
    if (isLoud && !this.#isScripted) this.#soundMs = nowMs;
    if (word && !this.#isScripted) this.#coming.push(word);
    const current = this.#isScripted && this.#coming.find(({ startMs }) => startMs < nowMs);
    if (current) this.#soundMs = Math.max(this.#soundMs ?? 0, Math.min(nowMs, current.endMs));
    const lagMs = this.#script.transcribeMs ?? 100;
    while (this.#coming[0]?.endMs + lagMs <= nowMs) this.#transcribe(this.#coming.shift());
    if (this.#soundMs === undefined) this.#idle(nowMs);
    else this.#pause(nowMs - this.#soundMs, lagMs);
  }

  #begin(atMs: number): void {
    this.#soundMs = atMs;
    this.#gapFromMs = undefined;
    const words = this.#coming.length === 0 && this.#script.wordsOfNextSound?.(this);
    this.#isScripted = Boolean(words) || this.#coming.length > 0;
    for (const word of words || [])
      this.#coming.push({ ...word, startMs: atMs + word.startMs, endMs: atMs + word.endMs });
    if (!this.#isFlux && this.query.vad_events === "true") this.speechStarted();
  }

  #transcribe(word: Word): void {
    this.#heard.push(word);
    this.#soundMs ??= word.endMs;
    if (this.#isFlux && this.#heard.length === 1) this.speechStarted();
    else if (this.#isEager) this.#turnInfo("TurnResumed", this.#text);
    else if (this.#isFlux || this.query.interim_results === "true") this.interim(this.#text);
    this.#isEager = false;
  }

  #pause(quietMs: number, lagMs: number): void {
    if (quietMs < lagMs) return;
    const hasWords = this.#heard.length > 0;
    if (this.#isFlux && this.query.eager_eot_threshold && hasWords && !this.#isEager && quietMs >= 100) {
      this.#isEager = true;
      this.stable(this.#text);
    }
    if (quietMs < this.#endpointMs) return;
    this.#gapFromMs = this.#heard.at(-1)?.endMs;
    if (hasWords || !this.#isFlux) this.final(this.#text);
    this.#soundMs = undefined;
    this.#isEager = false;
  }

  #idle(nowMs: number): void {
    if (nowMs - this.#gapFromMs >= Number(this.query.utterance_end_ms)) {
      this.send({ type: "UtteranceEnd", channel: [0, 1], last_word_end: this.#gapFromMs / 1000 });
      this.#gapFromMs = undefined;
    }
    if (this.#isFlux && nowMs % 240 === 0) this.interim("");
    else if (!this.#isFlux && nowMs - this.#windowStartMs >= 3000) this.stable("");
  }

  #results(transcript: string, flags): void {
    const [start, end] = [this.#windowStartMs / 1000, this.#ear.nowMs / 1000];
    const words = transcript.match(/\S+/g)?.map((word, at) => ({
      word,
      punctuated_word: word,
      start: this.#heard[at] ? this.#heard[at].startMs / 1000 : start,
      end: this.#heard[at] ? this.#heard[at].endMs / 1000 : end,
      confidence: 0.99,
    }));
    const model_info = { name: this.query.model ?? "base", version: "1", arch: this.query.model ?? "base" };
    this.send({
      ...{ type: "Results", channel_index: [0, 1], start, duration: end - start },
      ...{ is_final: false, speech_final: false, from_finalize: false, ...flags },
      channel: { alternatives: [{ transcript, confidence: transcript ? 0.99 : 0, words: words ?? [] }] },
      metadata: { request_id: this.#id, model_uuid: this.#id, model_info },
    });
    if (flags.is_final) this.#closeWindow();
  }

  #turnInfo(event: string, transcript: string): void {
    this.#sendFlux({
      ...{ type: "TurnInfo", event, turn_index: this.#turn, transcript },
      ...{ audio_window_start: this.#windowStartMs / 1000, audio_window_end: this.#ear.nowMs / 1000 },
      words: transcript.match(/\S+/g)?.map((word) => ({ word, confidence: 0.99 })) ?? [],
      end_of_turn_confidence: { EndOfTurn: 0.9, EagerEndOfTurn: 0.6 }[event] ?? 0.1,
    });
    if (event === "EndOfTurn") this.#closeWindow();
  }

  #closeWindow(): void {
    this.#turn++;
    this.#heard = [];
    this.#windowStartMs = this.#ear.nowMs;
  }

  #sendFlux(message): void {
    this.send({ ...message, request_id: this.#id, sequence_id: this.#sequence++ });
  }
}
