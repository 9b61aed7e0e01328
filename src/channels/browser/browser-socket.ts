import type { WebSocket } from "ws";
import { GatewayError } from "../../lib/errors.ts";
import type { GatewayFrame } from "./browser-frames.ts";

const MAX_UNSENT_BYTES = 4 * 1024 * 1024;
const PING_INTERVAL_MS = 15_000;
const MAX_BAD_FRAMES = 100;

export interface SocketListener {
  onAudio(audio: Uint8Array): void;
  onText(text: string): void;
  /** A text frame was not understood, or not admitted. */
  onRefused?(text: string): void;
  onClose(code: number): void;
}

/** Decides on each frame before it costs anything. One that is not admitted is dropped. */
export interface Meter {
  admitsAudio(bytes: number): boolean;
  /** Throws a `GatewayError` for one that the browser is to be told about. */
  admitsFrame(json: string): boolean;
}

/** The sockets whose use is limited. */
export const meters = new WeakMap<WebSocket, Meter>();

function metered(listener: SocketListener, meter: Meter | undefined): SocketListener {
  if (!meter) return listener;
  return {
    ...listener,
    onAudio: (audio) => meter.admitsAudio(audio.length) && listener.onAudio(audio),
    onText: (text) => meter.admitsFrame(text) && listener.onText(text),
  };
}

export type Outgoing<Frame = GatewayFrame> = Frame | Extract<GatewayFrame, { type: "error" }> | Uint8Array;

/** Translates between the gateway's frames and those of a client that was written for another service. */
export interface ClientProtocol<Frame = GatewayFrame> {
  readonly hasMarks: boolean;
  /** Throws a `GatewayError` if the frame is not understood. */
  read(text: string, listener: SocketListener): void;
  write(frame: Outgoing<Frame>): object[];
}

/** Calls `attach` once it knows whether the client speaks its protocol. */
export type ProtocolDetector = (socket: WebSocket, attach: (protocol?: ClientProtocol) => void) => void;

/** One connection of a browser's, which is dropped if it stops reading, stops answering or keeps sending bad frames. */
export class BrowserSocket<Frame extends { type: string } = GatewayFrame> {
  readonly #socket: WebSocket;
  readonly #protocol: ClientProtocol<Frame> | undefined;
  #badFrames = 0;
  /** Closed from this side, so whatever else it sends is ignored. */
  #isClosed = false;

  constructor(
    socket: WebSocket,
    given: SocketListener,
    protocol?: ClientProtocol<Frame>,
    pingMs: number = PING_INTERVAL_MS,
  ) {
    const listener = metered(given, meters.get(socket));
    this.#socket = socket;
    this.#protocol = protocol;
    let isAlive = true;
    const heartbeat = setInterval(() => {
      if (isAlive) socket.ping();
      else socket.terminate();
      isAlive = false;
    }, pingMs);
    socket.on("pong", () => {
      isAlive = true;
    });
    socket.on("message", (data: Buffer, isBinary) => {
      isAlive = true;
      if (this.#isClosed) return;
      if (isBinary) listener.onAudio(data);
      else this.#read(data.toString(), listener);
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

  get unsentBytes(): number {
    return this.#socket.bufferedAmount;
  }

  send(frame: Outgoing<Frame>): void {
    for (const each of this.#protocol?.write(frame) ?? [frame])
      if (this.#isKeepingUp()) this.#socket.send(each instanceof Uint8Array ? each : JSON.stringify(each));
  }

  refuse({ code, message }: GatewayError): void {
    this.send({ type: "error", code, message });
    if (++this.#badFrames >= MAX_BAD_FRAMES) this.close(1008, "Too many frames were refused.");
  }

  close(code: number, reason?: string): void {
    this.#isClosed = true;
    this.#socket.close(code, reason);
  }

  #read(text: string, listener: SocketListener): void {
    try {
      if (this.#protocol) this.#protocol.read(text, listener);
      else listener.onText(text);
    } catch (error) {
      if (!(error instanceof GatewayError)) throw error;
      listener.onRefused?.(text);
      this.refuse(error);
    }
  }

  #isKeepingUp(): boolean {
    if (this.#socket.bufferedAmount > MAX_UNSENT_BYTES) this.#socket.terminate();
    return this.isOpen;
  }
}
