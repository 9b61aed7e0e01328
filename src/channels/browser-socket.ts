import type { WebSocket } from "ws";
import type { GatewayError } from "../definitions/errors.ts";

const MAX_UNSENT_BYTES = 4 * 1024 * 1024;
const PING_INTERVAL_MS = 15_000;
const MOST_BAD_FRAMES = 100;

export interface SocketListener {
  onAudio(audio: Buffer): void;
  onText(text: string): void;
  onClose(code: number): void;
}

/** One connection of a browser's, which is dropped if it stops reading, stops answering or keeps sending nonsense. */
export class BrowserSocket {
  readonly #socket: WebSocket;
  #badFrames = 0;
  /** Closed from this side, so whatever else it sends is ignored. */
  #isDismissed = false;

  constructor(socket: WebSocket, listener: SocketListener) {
    this.#socket = socket;
    let isAlive = true;
    const heartbeat = setInterval(() => {
      if (isAlive) socket.ping();
      else socket.terminate();
      isAlive = false;
    }, PING_INTERVAL_MS);
    socket.on("pong", () => {
      isAlive = true;
    });
    socket.on("message", (data: Buffer, isBinary) => {
      isAlive = true;
      if (this.#isDismissed) return;
      if (isBinary) listener.onAudio(data);
      else listener.onText(data.toString());
    });
    // Each ping is answered, so pings alone could fill the buffer of a client that does not read.
    socket.on("ping", () => this.#isKeepingUp());
    socket.on("close", (code) => {
      clearInterval(heartbeat);
      listener.onClose(code);
    });
  }

  get isOpen(): boolean {
    return this.#socket.readyState === this.#socket.OPEN;
  }

  send(frame: object): void {
    if (this.#isKeepingUp()) this.#socket.send(frame instanceof Uint8Array ? frame : JSON.stringify(frame));
  }

  refuse({ code, message }: GatewayError): void {
    this.send({ type: "error", code, message });
    if (++this.#badFrames >= MOST_BAD_FRAMES) this.close(1008, "Too many frames were refused.");
  }

  close(code: number, reason?: string): void {
    this.#isDismissed = true;
    this.#socket.close(code, reason);
  }

  #isKeepingUp(): boolean {
    if (this.#socket.bufferedAmount > MAX_UNSENT_BYTES) this.#socket.terminate();
    return this.isOpen;
  }
}
