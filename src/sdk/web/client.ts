import { type AudioOptions, CallAudio } from "./call-audio.ts";
import { Connection } from "./connection.ts";
import { CallwrightError } from "./errors.ts";
import {
  type ClientEvents,
  type ClientToolCall,
  Emitter,
  type EventName,
  type Frame,
  type Listener,
  type Mode,
  type State,
} from "./events.ts";
import { type KeptSession, tabValue } from "./kept-session.ts";
import { answerCall, type PageTool, type ToolDescription, type ToolHandler } from "./page-tools.ts";
import { type SessionSource, socketUrlOf } from "./session-source.ts";

export const LONGEST_MESSAGE = 32_000;

export type ClientOptions = SessionSource &
  AudioOptions & {
    /** `voice` unless set. */
    mode?: Mode;
    /** Tools to offer from the start, as if each were registered. */
    tools?: readonly PageTool[];
    /** How long to try after a drop. Otherwise as long as the gateway waits. */
    reconnectMs?: number;
    /** With `page`: the conversation outlasts this page, and `resume` takes it up in the tab's next one. */
    keep?: boolean;
  };

/** One visitor's conversation with an assistant. After it has ended, `start` begins another. */
export class CallwrightClient {
  readonly #options: ClientOptions;
  readonly #events = new Emitter();
  readonly #tools = new Map<string, PageTool>();
  readonly #kept: ReturnType<typeof tabValue<KeptSession>> | undefined;
  #status: ClientEvents["state"];
  /** Set from `start` until the end, so it also tells work that was awaited whether its session is still on. */
  #connection: Connection | undefined;
  #audio: CallAudio | undefined;
  #starting: { resolve(): void; reject(error: unknown): void } | undefined;
  #isSpeaking = false;

  constructor(options: ClientOptions) {
    if (!options?.page === !options?.session)
      throw new CallwrightError("bad_call", "Give either page, a public page's address, or session, a socket_url.");
    this.#options = options;
    this.#status = { state: "idle", mode: checked(options.mode ?? "voice"), muted: false };
    for (const tool of options.tools ?? []) this.#tools.set(tool.name, tool);
    if (!options.keep) return;
    // A session that a server started may be a signed-in user's, and the next page may be someone else's.
    if (!options.page) throw new CallwrightError("bad_call", "Only a public page's conversation can be kept.");
    this.#kept = tabValue(options.page);
    addEventListener("pagehide", () => {
      this.#connection?.leave();
      this.#letGo();
    });
  }

  get state(): State {
    return this.#status.state;
  }

  get mode(): Mode {
    return this.#status.mode;
  }

  get muted(): boolean {
    return this.#status.muted;
  }

  /** Returns a function that removes the listener. */
  on<Name extends EventName>(name: Name, listener: Listener<Name>): () => void {
    this.#events.listenersOf(name).add(listener);
    if (name === "client-tool") this.#offerListed();
    return () => this.off(name, listener);
  }

  off<Name extends EventName>(name: Name, listener: Listener<Name>): void {
    this.#events.listenersOf(name).delete(listener);
  }

  /** On a public page, the name must be that of a `client_side` tool of the assistant, or be among its `browser_tools`. */
  registerTool<Arguments = Record<string, unknown>>(
    name: string,
    handler: ToolHandler<Arguments>,
    description: ToolDescription = {},
  ): void {
    if (typeof handler !== "function")
      throw new CallwrightError("bad_call", "Use registerTool(name, handler, { description, parameters }).");
    const tool = { ...this.#tools.get(name), ...description, name, handler: handler as ToolHandler };
    this.#tools.set(name, tool);
    this.#offer(tool);
  }

  /** For voice, call it from a click. Resolves once the line is open, or `end` has been called. */
  async start({ mode = this.#options.mode ?? "voice" }: { mode?: Mode } = {}): Promise<void> {
    if (this.#connection) throw new CallwrightError("bad_call", "A conversation is under way. End it first.");
    await this.#begin(checked(mode));
  }

  /** Goes on in text with the conversation that was kept, and tells its events again. False if there is none, or it has ended. */
  async resume(): Promise<boolean> {
    const kept = this.#kept?.read();
    if (this.#connection || !kept) return false;
    return this.#begin("text", kept).then(
      () => this.state !== "idle",
      () => false,
    );
  }

  /** A typed message. It interrupts the agent, and waits for the line if that is not open. Returns its id. */
  send(text: string): string {
    checkText(text);
    return this.#current().deliverMessage(text);
  }

  /** Answers the confirmation of that tool call and no other. `text` is the button's word. */
  confirm(callId: string, yes: boolean, text: string = yes ? "Yes" : "No"): string {
    checkText(text);
    return this.#current().deliverMessage(text, { to: callId, yes });
  }

  setMuted(muted: boolean): void {
    this.#audio?.setMuted(muted);
    this.#update({ muted });
  }

  /** Goes on with the same conversation by voice or by text. If the microphone is refused, it stays in text. */
  async setMode(mode: Mode): Promise<void> {
    const connection = this.#current();
    if ((checked(mode) === "voice") === (this.#audio !== undefined)) return;
    if (mode === "text") this.#closeAudio();
    else if (!(await this.#openAudio())) return;
    if (mode === this.mode) return;
    connection.reopen(mode);
    this.#update({ mode });
  }

  end(): void {
    // A chat session would outlive a mere close.
    this.#connection?.sendNow({ type: "end" });
    this.#ended("caller_ended");
  }

  #current(): Connection {
    if (this.#connection) return this.#connection;
    throw new CallwrightError("bad_call", "There is no conversation. Call start() first.");
  }

  #begin(mode: Mode, kept?: KeptSession): Promise<void> {
    const connection = this.#newConnection(kept);
    const isOn = (): boolean => this.#connection === connection;
    const connect = async (): Promise<void> => {
      // The microphone comes first, so that a refusal costs no session.
      if (mode === "voice" && isOn()) await this.#openAudio();
      const url = isOn() && (kept ? new URL(kept.url) : await socketUrlOf(this.#options));
      if (url && isOn()) connection.open(url, this.mode);
    };
    return new Promise((resolve, reject) => {
      this.#connection = connection;
      this.#starting = { resolve, reject };
      this.#update({ state: "connecting", mode, muted: false });
      connect().catch((error: unknown) => isOn() && this.#stop(error));
    });
  }

  #newConnection(kept: KeptSession | undefined): Connection {
    return new Connection(
      {
        onOpen: () => {
          for (const tool of this.#tools.values()) this.#offer(tool);
          if (this.#events.listenersOf("client-tool").size > 0) this.#offerListed();
          this.#starting?.resolve();
          this.#starting = undefined;
          this.#update({ state: "connected" });
        },
        onFrame: (frame) => this.#take(frame),
        onAudio: (audio) => this.#audio?.play(audio),
        onMessage: (message) => this.#events.emit("message", message),
        onDrop: () => {
          // The gateway sends again whatever was not heard.
          this.#audio?.clear();
          this.#update({ state: "reconnecting" });
        },
        onEnd: (reason) => this.#lost(reason),
      },
      { patienceMs: this.#options.reconnectMs, keep: this.#kept?.write, kept },
    );
  }

  /** One frame each, so that a faulty one does not take the others with it. */
  #offer({ name, description, parameters }: PageTool): void {
    this.#connection?.sendNow({ type: "register_tools", tools: [{ name, description, parameters }] });
  }

  /** A listener has no name, so it is offered under those in the assistant's `browser_tools`. */
  #offerListed(): void {
    this.#connection?.sendNow({ type: "register_tools", tools: [], all_listed: true });
  }

  #take({ type, ...fields }: Frame): void {
    const name = type.replaceAll("_", "-");
    if (type === "mark") this.#audio?.mark(`${fields.name}`);
    else if (type === "clear_audio") this.#audio?.clear();
    else if (type === "client_tool") this.#runTool(fields as unknown as ClientToolCall);
    else if (type === "session_end") this.#ended(`${fields.reason}`);
    else if (type === "error") this.#report(`${fields.code}`, `${fields.message}`);
    else if (this.#events.knows(name)) this.#events.emit(name, fields as ClientEvents[typeof name]);
  }

  #runTool(call: ClientToolCall): void {
    const connection = this.#current();
    answerCall(call, this.#tools.get(call.name), this.#events)
      .then((answer) => connection.deliver(answer))
      .catch((error: CallwrightError) => this.#events.emit("error", error));
  }

  /** False if it was no longer wanted by the time that it opened. */
  async #openAudio(): Promise<boolean> {
    const audio = new CallAudio({
      onCaptured: (samples, levels) => {
        if (this.mode === "voice") this.#connection?.sendAudio(samples);
        this.#events.emit("level", levels);
      },
      onMark: (name) => this.#connection?.sendNow({ type: "mark", name }),
      onSpeaking: (speaking) => this.#setSpeaking(speaking),
      onMicrophoneLost: () => {
        void this.setMode("text");
        this.#report("microphone_lost", "The microphone has stopped working. The conversation goes on in text.");
      },
    });
    this.#audio = audio;
    try {
      await audio.open(this.#options);
      audio.setMuted(this.muted);
      return this.#audio === audio;
    } catch (error) {
      if (this.#audio !== audio) return false;
      this.#closeAudio();
      throw error;
    }
  }

  #closeAudio(): void {
    this.#audio?.close();
    this.#audio = undefined;
    this.#setSpeaking(false);
  }

  #setSpeaking(speaking: boolean): void {
    if (speaking === this.#isSpeaking) return;
    this.#isSpeaking = speaking;
    this.#events.emit("speaking", { speaking });
  }

  #lost(reason: string): void {
    if (this.#starting) {
      const message = "The line could not be opened. The gateway is out of reach, or the session has expired or ended.";
      this.#stop(new CallwrightError("connection_failed", message));
      return;
    }
    if (reason === "connection_lost")
      this.#report(reason, "The connection was lost. Check the network and start again.");
    this.#ended(reason);
  }

  #ended(reason: string): void {
    const hadBegun = this.#connection && !this.#starting;
    this.#stop();
    if (hadBegun) this.#events.emit("session-end", { reason });
  }

  /** With an error, `start` rejects. */
  #stop(error?: unknown): void {
    if (error) this.#starting?.reject(error);
    const connection = this.#connection;
    // Its last events must not find it still in use.
    this.#connection = undefined;
    connection?.close();
    this.#kept?.write(undefined);
    this.#letGo();
  }

  #letGo(): void {
    this.#starting?.resolve();
    this.#connection = this.#starting = undefined;
    this.#closeAudio();
    this.#update({ state: "idle" });
  }

  #report(code: string, message: string): void {
    this.#events.emit("error", new CallwrightError(code, message));
  }

  #update(changes: Partial<ClientEvents["state"]>): void {
    const before = JSON.stringify(this.#status);
    this.#status = { ...this.#status, ...changes };
    if (JSON.stringify(this.#status) !== before) this.#events.emit("state", { ...this.#status });
  }
}

function checkText(text: string): void {
  if (typeof text !== "string" || text.trim() === "" || text.length > LONGEST_MESSAGE)
    throw new CallwrightError("bad_call", `Send text of 1 to ${LONGEST_MESSAGE} characters.`);
}

function checked(mode: Mode): Mode {
  if (mode === "voice" || mode === "text") return mode;
  throw new CallwrightError("bad_call", 'The mode is "voice" or "text".');
}
