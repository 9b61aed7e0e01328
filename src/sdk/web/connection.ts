import { CallwrightError } from "./errors.ts";
import type { Mode } from "./events.ts";

const OPEN_WITHIN_MS = 5000;
const RETRY_PAUSES_MS = [0, 250, 500];
const LONGEST_PAUSE_MS = 1000;
/** Five seconds of audio. A socket that far behind is dead, though the browser may not notice for minutes. */
const MOST_UNSENT_AUDIO_BYTES = 160_000;
const MOST_WAITING_FRAMES = 32;
/** Tells the gateway to expect another socket, where 1000 would hang up. */
const COMING_BACK = 4001;
const FINAL_CLOSES: Record<number, string> = { 1000: "caller_ended", 1008: "refused", 4000: "taken_over" };

export interface Frame {
  type: string;
  [field: string]: unknown;
}

export interface ConnectionListener {
  /** What is sent from here goes ahead of the frames that have waited. */
  onOpen(): void;
  onFrame(frame: Frame): void;
  onAudio(audio: ArrayBuffer): void;
  onDrop(): void;
  /** It will not be tried again. */
  onEnd(reason: string): void;
}

/** A session's socket, opened again when it drops. */
export class Connection {
  readonly #listener: ConnectionListener;
  readonly #patienceMs: number;
  readonly #waiting: string[] = [];
  readonly #closed = new AbortController();
  #url: URL | undefined;
  #socket: WebSocket | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #outage: { since: number; attempts: number } | undefined;
  #hasOpened = false;
  /** Sent since the buffer was last empty. One large tool result must not pass for a dead socket. */
  #textBytes = 0;

  constructor(listener: ConnectionListener, patienceMs: number) {
    this.#listener = listener;
    this.#patienceMs = patienceMs;
  }

  get isOpen(): boolean {
    return this.#socket?.readyState === WebSocket.OPEN;
  }

  open(socketUrl: URL, mode: Mode): void {
    this.#url = socketUrl;
    this.reopen(mode);
    addEventListener("offline", () => this.isOpen && this.#dropped(), { signal: this.#closed.signal });
  }

  reopen(mode: Mode): void {
    this.#url?.searchParams.set("mode", mode);
    this.#connect();
  }

  /** Waits for the socket, if that is not open. */
  send(frame: Frame): void {
    const text = JSON.stringify(frame);
    if (this.isOpen) this.#sendText(text);
    else if (this.#waiting.length < MOST_WAITING_FRAMES) this.#waiting.push(text);
    else throw new CallwrightError("rate_limited", "Too many messages are waiting. Wait until the line is back.");
  }

  /** Audio that cannot go now would be stale later. */
  sendAudio(samples: Int16Array): void {
    const socket = this.#socket;
    if (!socket || !this.isOpen) return;
    if (socket.bufferedAmount === 0) this.#textBytes = 0;
    if (socket.bufferedAmount - this.#textBytes > MOST_UNSENT_AUDIO_BYTES) this.#dropped();
    else socket.send(samples as Int16Array<ArrayBuffer>);
  }

  /** Hangs up. */
  close(): void {
    this.#closed.abort();
    this.#abandon(1000);
  }

  #sendText(text: string): void {
    const socket = this.#socket as WebSocket;
    const before = socket.bufferedAmount;
    socket.send(text);
    this.#textBytes += socket.bufferedAmount - before;
  }

  #connect(): void {
    if (!this.#url || this.#closed.signal.aborted) return;
    this.#abandon(COMING_BACK);
    const socket = new WebSocket(this.#url);
    this.#socket = socket;
    this.#timer = setTimeout(() => this.#dropped(), OPEN_WITHIN_MS);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      clearTimeout(this.#timer);
      this.#hasOpened = true;
      this.#outage = undefined;
      const waiting = this.#waiting.splice(0);
      this.#listener.onOpen();
      if (this.isOpen) for (const text of waiting) this.#sendText(text);
      else this.#waiting.unshift(...waiting);
    };
    socket.onmessage = ({ data }) =>
      typeof data === "string" ? this.#listener.onFrame(JSON.parse(data)) : this.#listener.onAudio(data);
    socket.onclose = ({ code }) => {
      const reason = FINAL_CLOSES[code];
      if (reason) this.#listener.onEnd(reason);
      else this.#dropped();
    };
  }

  #dropped(): void {
    this.#abandon(COMING_BACK);
    this.#outage ??= { since: performance.now(), attempts: 0 };
    const attempt = this.#outage.attempts++;
    // A browser is not told why a socket was refused. One that has never opened most likely has a bad address or token.
    const isHopeless = this.#hasOpened
      ? performance.now() - this.#outage.since >= this.#patienceMs
      : attempt >= RETRY_PAUSES_MS.length;
    if (isHopeless) {
      this.#listener.onEnd("connection_lost");
      return;
    }
    this.#timer = setTimeout(() => this.#connect(), RETRY_PAUSES_MS[attempt] ?? LONGEST_PAUSE_MS);
    if (this.#hasOpened) this.#listener.onDrop();
  }

  #abandon(code: number): void {
    const socket = this.#socket;
    clearTimeout(this.#timer);
    this.#socket = undefined;
    this.#textBytes = 0;
    if (!socket) return;
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close(code);
  }
}
