import type { Logger } from "pino";
import type { WebSocket } from "ws";
import type { CallOperation, ControlResult } from "../../definitions/call-control.ts";
import { canReconnect } from "../../definitions/caller.ts";
import type { CallClient, ConversationEvent } from "../../definitions/event.ts";
import type { Agent } from "../../engine/agent.ts";
import type { Conversation } from "../../engine/conversation.ts";
import type { Speaker } from "../../engine/ports.ts";
import { textSpeaker } from "../../engine/speech-queue.ts";
import { systemClock } from "../../lib/clock.ts";
import { GatewayError } from "../../lib/errors.ts";
import { MINUTE_MS } from "../../lib/time-units.ts";
import { type Line, type LiveSession, textLine } from "../../sessions/live-session.ts";
import { limitDuration } from "../../voice/call-timers.ts";
import type { AudioTransport } from "../../voice/transport.ts";
import type { VoiceCall } from "../../voice/voice-call.ts";
import {
  type BrowserFrame,
  badFrame,
  forCaller,
  type GatewayFrame,
  oddAudioFrame,
  readFrame,
  SOCKET_AUDIO,
} from "./browser-frames.ts";
import { BrowserSocket, type ClientProtocol, type Outgoing } from "./browser-socket.ts";
import { BrowserTools } from "./browser-tools.ts";
import { ClientCalls } from "./client-calls.ts";
import { FrameLog } from "./frame-log.ts";
import type { Resumption } from "./resumption.ts";
import { TypedMessages, untilReadBackIsSaved } from "./typed-messages.ts";

/** How long the greeting waits for a client that has not said whether it wants audio. */
const FIRST_FRAME_MS = 300;
const RECONNECT_GRACE_MS = 10_000;
/** Someone who types may follow a link, or look at another app, and come back. */
const KEPT_CHAT_GRACE_MS = 5 * MINUTE_MS;
const MAX_WAITING_FRAMES = 32;
const MAX_AUDIO_FRAME_BYTES = 32_000;
const HANG_UP_CODES = [1000, 1005];
const GOING_AWAY = 1001;
/** A script cannot close a socket with 1001. */
const PAGE_LEFT_CODES = [GOING_AWAY, 4002];

export interface SocketOptions {
  token: string;
  resumption?: Resumption;
  showsToolData: boolean;
  protocol?: ClientProtocol;
  /** Absent in text mode. */
  voice?: {
    /** `first_audio`: the client has not said that it wants audio, and may only type. */
    starts: "now" | "first_audio";
    listensAtOnce: boolean;
    open(transport: AudioTransport): VoiceCall;
  };
}

/** A conversation's line to a browser. It lasts across the browser's sockets, of which one is open at a time. */
export class BrowserLine implements Line {
  readonly #clientCalls = new ClientCalls((event) => this.#order(event));
  readonly callClient: CallClient = this.#clientCalls.call;
  earlierRecordedMs = 0;
  /** Set while a call waits for its caller to come back. `reason` is what it ends as otherwise. */
  absence: { since: number; reason: string } | undefined;
  readonly #session: LiveSession;
  readonly #conversation: Conversation;
  readonly #tools: BrowserTools;
  readonly #messages: TypedMessages;
  readonly #reportFault: (error: unknown) => void;
  /** False for a chat, which outlives its sockets and was greeted when it began. */
  readonly #isCall: boolean;
  readonly #cancelLimit: (() => void) | undefined;
  readonly #unsubscribe: () => void;
  #connection: { socket: BrowserSocket; options: SocketOptions } | undefined;
  /** Only for a client that catches up. */
  #frameLog: FrameLog | undefined;
  /** For any other client: the ends of tool calls that came while it was away. */
  #untoldEnds: GatewayFrame[] = [];
  #showsToolData = false;
  #call: VoiceCall | undefined;
  /** The last request about recording, which also holds for audio that begins later. */
  #recording: CallOperation | undefined;
  #greeting: Promise<unknown> | undefined;
  /** The opening turn has shown nothing so far. If it stays so, the browser is not told that there was one. */
  #isOpeningUnseen = false;
  #cancelTimer: (() => void) | undefined;
  /** Utterances and registrations are taken in order. */
  #backlog: Promise<void> = Promise.resolve();
  #waitingFrames = 0;

  constructor(
    session: LiveSession,
    isKeyed: boolean,
    log: Logger,
    keepLog: (frames: FrameLog, endReason: string) => void,
  ) {
    const { conversation } = session;
    const agent = (): Agent => session.runnable.compiled.agent;
    this.#session = session;
    this.#conversation = conversation;
    this.#tools = new BrowserTools(session, isKeyed);
    this.#messages = new TypedMessages(
      conversation,
      () => this.#frameLog,
      (receipt) => this.#tell(receipt),
    );
    this.#reportFault = (err) => log.error({ err, session_id: session.id }, "A fault on a browser's line.");
    this.#isCall = canReconnect(session.caller.channel);
    if (this.#isCall)
      this.#cancelLimit = limitDuration({ conversation, clock: systemClock, agent, reportFault: this.#reportFault });
    this.#unsubscribe = conversation.subscribe((event) => {
      this.#forward(event);
      if (event.type === "session_end" && this.#frameLog) keepLog(this.#frameLog, event.reason);
    });
    session.line = this;
    session.followers++;
  }

  get speaker(): Speaker {
    return this.#call?.speaker ?? textSpeaker;
  }

  get voice(): VoiceCall | undefined {
    return this.#call;
  }

  get isConnected(): boolean {
    return this.#connection !== undefined;
  }

  async control(operation: CallOperation): Promise<ControlResult> {
    if (operation.type === "record" && (this.#call || this.#connection?.options.voice)) {
      this.#recording = operation;
      if (!this.#call) return { status: "done" };
    }
    if (operation.type !== "client_event") return this.#call?.control(operation) ?? { status: "not_applicable" };
    const isSent = this.#order({ type: "client_event", event: operation.event });
    return isSent ? { status: "done" } : { status: "failed", reason: "no browser is connected" };
  }

  attach(webSocket: WebSocket, options: SocketOptions): void {
    const replaced = this.#connection;
    const { token, resumption } = options;
    if (replaced) this.#disconnect();
    if (this.#frameLog && options.voice && this.#isCall) this.#conversation.interrupt();
    replaced?.socket.close(4000, "Another socket has taken over.");
    this.#cancelTimer?.();
    const socket: BrowserSocket = new BrowserSocket(
      webSocket,
      {
        onAudio: (audio) => this.#takeAudio(socket, audio),
        onText: (text) => this.#takeText(socket, text),
        onRefused: (text) => this.#messages.refuse(text),
        onClose: (code) => this.#connection?.socket === socket && this.#closed(code, options),
      },
      options.protocol,
    );
    this.#connection = { socket, options };
    this.#showsToolData = options.showsToolData;
    this.absence = undefined;
    if (!resumption || this.#frameLog?.token !== token) this.#frameLog = resumption && new FrameLog(token);
    if (resumption && this.#frameLog) {
      const missed = this.#frameLog.missedBy(resumption, (id) => this.#clientCalls.isAwaited(id));
      socket.send({ type: "caught_up", seq: this.#frameLog.seq, grace_ms: this.#graceMs(options), missed });
    }
    for (const end of this.#untoldEnds.splice(0)) this.#tell(end);
    if (!options.voice) {
      this.earlierRecordedMs += this.#call?.recordedMs ?? 0;
      this.#call?.close();
      this.#call = undefined;
    }
    this.#call?.setSuspended(false);
    if (options.voice?.starts === "now") this.#startVoice();
    if (!this.#isCall) return;
    this.#conversation.resume();
    if (options.voice && !this.#call) this.#cancelTimer = systemClock.after(FIRST_FRAME_MS, () => this.#greet());
    else this.#greet();
  }

  #graceMs({ resumption, voice }: SocketOptions): number {
    const usual = resumption?.keep && !voice ? KEPT_CHAT_GRACE_MS : RECONNECT_GRACE_MS;
    return this.#session.runnable.compiled.agent.definition.call_handling?.reconnect_grace_ms ?? usual;
  }

  #greet(): void {
    if (this.#greeting || !this.#isCall) return;
    this.#isOpeningUnseen = true;
    this.#greeting = this.#conversation
      .greet(true)
      .catch(this.#reportFault)
      .finally(() => {
        this.#isOpeningUnseen = false;
      });
  }

  #startVoice(): void {
    const connection = this.#connection;
    const voice = connection?.options.voice;
    if (!connection || !voice || this.#call) return;
    const transport: AudioTransport = {
      format: SOCKET_AUDIO,
      sendAudio: (audio) => {
        for (let at = 0; at < audio.length; at += MAX_AUDIO_FRAME_BYTES)
          this.#send(audio.subarray(at, at + MAX_AUDIO_FRAME_BYTES));
      },
      sendMark:
        connection.options.protocol?.hasMarks === false ? undefined : (name) => this.#send({ type: "mark", name }),
      clear: () => this.#send({ type: "clear_audio" }),
    };
    try {
      this.#call = voice.open(transport);
      if (this.#recording)
        void this.#call.control(this.#recording).then(({ reason }) => reason && this.#reportFault(new Error(reason)));
      if (voice.listensAtOnce) this.#call.listen();
    } catch (error) {
      connection.options = { ...connection.options, voice: undefined };
      this.#reportFault(error);
      if (error instanceof GatewayError) this.#forward({ type: "error", code: error.code, message: error.message });
    }
  }

  #takeAudio(socket: BrowserSocket, audio: Uint8Array): void {
    if (audio.length === 0) return;
    if (audio.length % 2 !== 0) {
      socket.refuse(oddAudioFrame());
      return;
    }
    if (!this.#call) {
      this.#startVoice();
      this.#greet();
    }
    if (this.#call) this.#call.receiveAudio(audio);
    else
      socket.refuse(
        badFrame("This socket takes no audio.", 'Start a session on the channel "web", and leave out mode=text.'),
      );
  }

  #takeText(socket: BrowserSocket, text: string): void {
    const fail = (error: unknown): void =>
      error instanceof GatewayError ? socket.refuse(error) : this.#reportFault(error);
    try {
      const frame = readFrame(text);
      if (frame.type === "mark") this.#call?.receiveMark(frame.name);
      else if (frame.type === "client_tool_result") this.#clientCalls.answer(frame);
      else if (frame.type === "end") this.#end("caller_ended");
      else if (frame.type === "ping") socket.send({ type: "pong", id: frame.id });
      else this.#enqueue(frame, fail);
    } catch (error) {
      this.#messages.refuse(text);
      fail(error);
    }
  }

  #enqueue(frame: Extract<BrowserFrame, { type: "text" | "register_tools" }>, fail: (error: unknown) => void): void {
    if (this.#waitingFrames >= MAX_WAITING_FRAMES)
      throw new GatewayError("rate_limited", { problem: "Too many frames are waiting.", fix: "Wait for turn_end." });
    if (frame.type === "text" && !this.#messages.claim(frame)) return;
    this.#waitingFrames++;
    const done = (): void => void this.#waitingFrames--;
    const take = async (): Promise<void> => {
      if (frame.type === "register_tools") return this.#tools.register(frame);
      await this.#untilReadyForText();
      this.#call?.noteActivity();
      const turn = this.#messages.hear(frame);
      if (!turn) return;
      this.#waitingFrames++;
      turn.catch(this.#reportFault).finally(done);
    };
    this.#backlog = this.#backlog.then(take).catch(fail).finally(done);
  }

  async #untilReadyForText(): Promise<void> {
    this.#greet();
    // A greeting in text is over at once, and an unseen one has nothing to interrupt.
    if (!this.#call || this.#isOpeningUnseen) await this.#greeting;
    if (this.#conversation.state.held) await untilReadBackIsSaved(this.#conversation);
  }

  #forward(event: ConversationEvent): void {
    if (event.type === "turn_end" && this.#isOpeningUnseen) return;
    if (event.type === "text" || event.type === "filler") this.#isOpeningUnseen = false;
    if (event.type === "session_end") this.#call?.close();
    const isTold = this.#tell(this.#showsToolData ? event : forCaller(event));
    if (!isTold && !this.#frameLog && event.type === "tool_finished") this.#untoldEnds.push(forCaller(event));
    if (event.type !== "session_end") return;
    this.#connection?.socket.close(1000);
    this.#release();
  }

  /** A client that catches up gets it even if it is away now. */
  #tell(frame: GatewayFrame): boolean {
    return this.#send(this.#frameLog?.add(frame, this.#conversation.state.held) ?? frame);
  }

  /** False if no browser is there. It is then not kept, as the model is told that it was not done. */
  #order(frame: GatewayFrame): boolean {
    return this.#connection?.socket.isOpen === true && this.#tell(frame);
  }

  #send(frame: Outgoing): boolean {
    const socket = this.#connection?.socket;
    socket?.send(frame);
    return socket?.isOpen ?? false;
  }

  #closed(code: number, options: SocketOptions): void {
    this.#cancelTimer?.();
    this.#disconnect();
    const hasLeft = PAGE_LEFT_CODES.includes(code);
    const hasHungUp = HANG_UP_CODES.includes(code) || (code === GOING_AWAY && !options.resumption?.keep);
    const reason = hasLeft || hasHungUp ? "caller_ended" : "connection_lost";
    const giveUp = (): void => (this.#isCall ? this.#end(reason) : this.#release());
    if (hasHungUp || !(this.#isCall || this.#frameLog)) giveUp();
    else {
      this.absence = { since: performance.now(), reason };
      this.#cancelTimer = systemClock.after(this.#graceMs(options), giveUp);
    }
  }

  /** The agent stays quiet, and what had not been played does not count as heard. Text that is caught up goes on. */
  #disconnect(): void {
    this.#connection = undefined;
    this.#call?.setSuspended(true);
    if (this.#isCall && (this.#call || !this.#frameLog)) this.#conversation.interrupt();
  }

  #end(reason: string): void {
    // Closing the call skips the wait for a farewell that nobody would hear.
    const ended = this.#conversation.end(reason);
    this.#call?.close();
    ended.catch((error: unknown) => {
      this.#reportFault(error);
      this.#connection?.socket.close(1011);
      this.#release();
    });
  }

  #release(): void {
    this.#connection = undefined;
    this.#cancelTimer?.();
    this.#unsubscribe();
    this.#clientCalls.abandonAll();
    if (this.#session.line !== this) return;
    this.#cancelLimit?.();
    this.#session.line = textLine;
    this.#session.followers--;
  }
}
