import type { Frame, Message, Mode } from "./events.ts";
import type { KeptSession } from "./kept-session.ts";
import { Outbox, type Waiting } from "./outbox.ts";

const OPEN_WITHIN_MS = 5000;
const RETRY_PAUSES_MS = [0, 250, 500];
const LONGEST_PAUSE_MS = 1000;
// A browser may take minutes to notice that a socket is dead.
const PING_AFTER_MS = 4000;
/** A new socket cuts off what is being spoken, so a call waits longer. */
const PONG_WITHIN_MS = { text: 4000, voice: 8000 };
/** A ping waits behind what was sent before it, on a link that may be this slow. */
const SLOWEST_BYTES_PER_MS = 25;
/** Five seconds of audio. */
const MOST_UNSENT_AUDIO_BYTES = 160_000;
// These tell the gateway to expect another socket, where 1000 would hang up.
const COMING_BACK = 4001;
const LEAVING_PAGE = 4002;
const FINAL_CLOSES: Record<number, string> = { 1000: "caller_ended", 1008: "refused", 4000: "taken_over" };

const randomId = (): string => crypto.getRandomValues(new Uint32Array(2)).join("-");

export interface ConnectionListener {
  /** What is sent from here goes ahead of the frames that have waited. */
  onOpen(): void;
  onFrame(frame: Frame): void;
  onAudio(audio: ArrayBuffer): void;
  onMessage(message: Message): void;
  onDrop(): void;
  /** It will not be tried again. */
  onEnd(reason: string): void;
}

export interface ConnectionOptions {
  /** Otherwise as long as the gateway waits. */
  patienceMs?: number;
  /** Given if the session is to outlast its page. */
  keep?(session: KeptSession): void;
  /** What an earlier page kept. */
  kept?: KeptSession;
}

/** A session's socket. When it drops it is opened again, and each side gets what it has missed, once. */
export class Connection {
  readonly #listener: ConnectionListener;
  readonly #options: ConnectionOptions;
  readonly #outbox: Outbox;
  readonly #closed = new AbortController();
  readonly #instance = randomId();
  #url: URL | undefined;
  #mode: Mode = "text";
  #socket: WebSocket | undefined;
  #isOpen = false;
  #hasOpened = false;
  #sockets = 0;
  /** For whichever comes next: a try, its deadline, a ping, or the deadline of its answer. */
  #timer: ReturnType<typeof setTimeout> | undefined;
  #outage: { since: number; attempts: number } | undefined;
  /** How long the gateway waits after a drop. It says so on each socket. */
  #graceMs: number | undefined;
  #seen: number;
  #pings = 0;
  #isPongDue = false;
  /** Sent since the last ping was answered. One large tool result must not pass for a dead socket. */
  #textBytes = 0;

  constructor(listener: ConnectionListener, options: ConnectionOptions) {
    this.#listener = listener;
    this.#options = options;
    this.#outbox = new Outbox(options.kept && [...options.kept.waiting]);
    this.#seen = options.kept?.seen ?? 0;
    this.#graceMs = options.kept?.graceMs;
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  open(socketUrl: URL, mode: Mode): void {
    this.#url = socketUrl;
    this.reopen(mode);
    addEventListener("offline", () => this.#isOpen && this.#dropped(), { signal: this.#closed.signal });
  }

  reopen(mode: Mode): void {
    this.#mode = mode;
    this.#connect();
  }

  /** For a frame that would be of no use on a later socket. */
  sendNow(frame: Frame): void {
    if (!this.#isOpen) return;
    const socket = this.#socket as WebSocket;
    const before = socket.bufferedAmount;
    socket.send(JSON.stringify(frame));
    this.#textBytes += socket.bufferedAmount - before;
  }

  /** Sends it until it has arrived. */
  deliver(frame: Frame): void {
    const waiting = this.#outbox.add(frame);
    if (this.#isOpen) this.#flush([waiting]);
    this.#keep();
  }

  /** It carries what its writer had seen, so that a late yes cannot pass for the answer to a newer question. */
  deliverMessage(text: string, answer?: { to: string; yes: boolean }): string {
    const id = randomId();
    this.deliver({ type: "text", text, id, seen: this.#seen, answer });
    this.#listener.onMessage({ id, text, status: "sending" });
    return id;
  }

  /** Audio that cannot go now would be stale later. */
  sendAudio(samples: Int16Array): void {
    const socket = this.#socket;
    if (!socket || !this.#isOpen) return;
    if (socket.bufferedAmount - this.#textBytes > MOST_UNSENT_AUDIO_BYTES) this.#dropped();
    else socket.send(samples as Int16Array<ArrayBuffer>);
  }

  /** Hangs up. */
  close(): void {
    this.#closed.abort();
    this.#abandon(1000);
    for (const each of this.#outbox.takeMessages(() => true)) this.#tell(each, each.ping ? "unknown" : "failed");
  }

  /** Lets go of the session, for the next page to take up. */
  leave(): void {
    this.#keep();
    this.#closed.abort();
    this.#abandon(LEAVING_PAGE);
  }

  #keep(): void {
    if (this.#url && !this.#closed.signal.aborted)
      this.#options.keep?.({
        url: this.#url.href,
        seen: this.#seen,
        graceMs: this.#graceMs,
        waiting: this.#outbox.waiting,
      });
  }

  #tell({ frame: { id, text } }: Waiting, status: Message["status"]): void {
    this.#listener.onMessage({ id, text, status } as Message);
  }

  #connect(): void {
    if (!this.#url || this.#closed.signal.aborted) return;
    this.#abandon(COMING_BACK);
    const { keep, kept } = this.#options;
    const url = new URL(this.#url);
    const after = this.#hasOpened ? "drop" : kept && "reload";
    const query = {
      mode: this.#mode,
      seen: this.#seen,
      after,
      keep: keep && true,
      instance: this.#instance,
      attempt: ++this.#sockets,
    };
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`);
    const socket = new WebSocket(url);
    this.#socket = socket;
    this.#after(OPEN_WITHIN_MS, () => this.#dropped());
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => {
      if (typeof data === "string") return this.#take(JSON.parse(data));
      // A pong may be behind seconds of audio.
      if (this.#isPongDue) this.#awaitPong();
      this.#listener.onAudio(data);
    };
    socket.onclose = ({ code }) => {
      const reason = FINAL_CLOSES[code];
      if (reason) this.#listener.onEnd(reason);
      else this.#dropped();
    };
  }

  #take({ seq, ...frame }: Frame): void {
    const { type, id } = frame;
    if (this.#closed.signal.aborted) return;
    if (seq && type !== "caught_up") this.#seen = Math.max(this.#seen, seq as number);
    if (type === "caught_up") this.#catchUp(seq as number, frame.missed as Frame[], frame.grace_ms as number);
    else if (type === "pong") this.#notePong(id as number);
    else if (type === "delivered" || type === "refused") {
      const [own] = this.#outbox.takeMessages((each) => each.frame.id === id);
      if (own) this.#keep();
      // One that is not waiting here was sent from an earlier page.
      if (type === "delivered") this.#tell({ frame }, type);
      else if (own) this.#tell(own, "failed");
    } else {
      // A numbered end comes after every receipt.
      if (type === "session_end" && seq)
        for (const each of this.#outbox.takeMessages(() => true)) this.#tell(each, "failed");
      // Kept before it runs: a tool that loads another page must not run again there.
      if (type.startsWith("client_")) this.#keep();
      this.#listener.onFrame(frame);
    }
  }

  #catchUp(seq: number, missed: Frame[], graceMs: number): void {
    const socket = this.#socket;
    if (seq < this.#seen) {
      // The gateway no longer knows what it had from this client, so sending that again might double it.
      this.#seen = 0;
      for (const each of this.#outbox.takeMessages(({ ping }) => ping !== undefined)) this.#tell(each, "unknown");
      this.#listener.onFrame({ type: "turn_end", interrupted: false });
    }
    for (const frame of missed) this.#take(frame);
    for (const each of this.#options.kept?.waiting ?? [])
      if (!this.#hasOpened && each.frame.type === "text" && this.#outbox.waiting.includes(each))
        this.#tell(each, "sending");
    // A listener may have ended it, or changed its mode.
    if (this.#socket !== socket) return;
    const waiting = [...this.#outbox.waiting];
    this.#seen = seq;
    this.#graceMs = graceMs;
    this.#outage = undefined;
    this.#isOpen = this.#hasOpened = true;
    this.#listener.onOpen();
    this.#flush(waiting);
    this.#keep();
  }

  /** Sends them, and a ping behind them. */
  #flush(frames: readonly Waiting[]): void {
    if (!this.#isOpen) return;
    const id = ++this.#pings;
    for (const each of frames) {
      each.ping = id;
      this.sendNow(each.frame);
    }
    this.sendNow({ type: "ping", id });
    this.#awaitPong();
  }

  #awaitPong(): void {
    this.#isPongDue = true;
    this.#after(PONG_WITHIN_MS[this.#mode] + this.#textBytes / SLOWEST_BYTES_PER_MS, () => this.#dropped());
  }

  #notePong(id: number): void {
    this.#outbox.notePong(id);
    if (id !== this.#pings) return;
    this.#isPongDue = false;
    this.#textBytes = 0;
    this.#after(PING_AFTER_MS, () => this.#flush([]));
  }

  #dropped(): void {
    this.#abandon(COMING_BACK);
    this.#outage ??= { since: performance.now(), attempts: 0 };
    const attempt = this.#outage.attempts++;
    // A browser is not told why a socket was refused. One that has never opened most likely has a bad address or token.
    const isHopeless =
      this.#graceMs === undefined
        ? attempt >= RETRY_PAUSES_MS.length
        : attempt > 0 && performance.now() - this.#outage.since >= (this.#options.patienceMs ?? this.#graceMs);
    if (isHopeless) {
      this.#listener.onEnd("connection_lost");
      return;
    }
    this.#after(RETRY_PAUSES_MS[attempt] ?? LONGEST_PAUSE_MS, () => this.#connect());
    if (this.#hasOpened) this.#listener.onDrop();
  }

  #after(ms: number, act: () => void): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(act, ms);
  }

  #abandon(code: number): void {
    const socket = this.#socket;
    clearTimeout(this.#timer);
    this.#socket = undefined;
    this.#isOpen = false;
    this.#textBytes = 0;
    if (!socket) return;
    socket.onmessage = socket.onclose = null;
    socket.close(code);
  }
}
