import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import { bytesPerMs, toSamples } from "../../src/voice/audio/samples.ts";
import { inFrames, quiet, spoken, WIDEBAND } from "../../test/support/providers/fake-speech-audio.ts";
import { everyFrame, FRAME_MS } from "./frame-clock.ts";
import { LEVELS } from "./services.ts";

const PATIENCE_MS = 15_000;

type Happening = keyof typeof LEVELS | "clear";

/** A browser's socket, in the shape of a carrier's wire. */
const BROWSER = {
  format: WIDEBAND,
  start: () => [],
  audio: (audio) => audio,
  played: (name) => ({ type: "mark", name }),
  read: (message) =>
    Buffer.isBuffer(message)
      ? { audio: message }
      : { mark: message.type === "mark" && message.name, clears: message.type === "clear_audio" },
};

const encoded = (message) => (Buffer.isBuffer(message) ? message : JSON.stringify(message));

/** Talks and listens in real time. It acknowledges marks as it plays, and obeys a clear. */
export class Caller {
  /** For each 20 ms of speech, how long the caller had been left with nothing to play in the middle of it. */
  onUnderrun: ((ms: number) => void) | undefined;
  readonly #socket: WebSocket;
  readonly #wire;
  readonly #call: { id?: string; streamId: string };
  #frames: { audio: Uint8Array; onSent?: (at: number) => void }[] = [];
  #playsUntil = 0;
  #isMidAnswer = false;
  #marks: NodeJS.Timeout[] = [];
  #waiting = new Map<Happening, (at: number) => void>();

  static async dial(url: string, wire = BROWSER, callId: string = undefined): Promise<Caller> {
    const caller = new Caller(new WebSocket(url), wire, callId);
    await once(caller.#socket, "open");
    for (const message of wire.start(caller.#call)) caller.#socket.send(encoded(message));
    caller.#runMicrophone();
    return caller;
  }

  private constructor(socket: WebSocket, wire, id: string | undefined) {
    this.#socket = socket;
    this.#wire = wire;
    this.#call = { id, streamId: `MZ${id}` };
    socket.on("message", (data: Buffer, isBinary) =>
      this.#obey(wire.read(isBinary ? data : JSON.parse(`${data}`), this.#call)),
    );
  }

  /** A number is a pause, in milliseconds. Resolves to the time at which the last frame was sent. */
  say(parts: (string | number)[]): Promise<number> {
    const { format } = this.#wire;
    const audio = Buffer.concat(
      parts.map((part) => (typeof part === "number" ? quiet(part, format) : spoken(part, format))),
    );
    this.#frames.push(...inFrames(audio, format).map((frame) => ({ audio: frame })));
    this.#isMidAnswer = false;
    return new Promise((resolve) => {
      this.#frames.at(-1).onSent = resolve;
    });
  }

  /** When the next audio of that kind begins to play, or playback is next cleared. */
  next(happening: Happening): Promise<number> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error(`The caller waited in vain for: ${happening}.`)), PATIENCE_MS);
      this.#waiting.set(happening, (at) => {
        clearTimeout(timer);
        this.#waiting.delete(happening);
        resolve(at);
      });
    });
  }

  async untilQuiet(): Promise<void> {
    do await sleep(Math.max(0, this.#playsUntil - performance.now()) + 400);
    while (this.#playsUntil > performance.now() - 300);
  }

  hangUp(): void {
    this.#socket.close();
  }

  #runMicrophone(): void {
    const messageOf = (audio) => encoded(this.#wire.audio(audio, this.#call));
    const silence = messageOf(quiet(FRAME_MS, this.#wire.format));
    const [bytes, options] = [Buffer.from(silence), { binary: Buffer.isBuffer(silence) }];
    const stop = everyFrame(() => {
      const frame = this.#frames.shift();
      this.#socket.send(frame ? messageOf(frame.audio) : bytes, options);
      frame?.onSent?.(performance.now());
    });
    this.#socket.once("close", stop);
  }

  #play(audio: Buffer): void {
    const { format } = this.#wire;
    const startsAt = Math.max(performance.now(), this.#playsUntil);
    const lengthMs = audio.length / bytesPerMs(format);
    for (let at = 0; at < lengthMs; at += FRAME_MS)
      this.onUnderrun?.(at === 0 && this.#isMidAnswer ? startsAt - this.#playsUntil : 0);
    this.#isMidAnswer = true;
    this.#playsUntil = startsAt + lengthMs;
    const samples = toSamples(audio, format.encoding);
    const level = samples[samples.length >> 1];
    const kind = Object.keys(LEVELS).find((name) => Math.abs(LEVELS[name] - level) < 500) as Happening;
    this.#waiting.get(kind)?.(startsAt);
  }

  #obey({ audio, mark, clears }): void {
    if (audio) this.#play(audio);
    const acknowledge = () => this.#socket.send(encoded(this.#wire.played(mark, this.#call)));
    if (mark) this.#marks.push(setTimeout(acknowledge, this.#playsUntil - performance.now()));
    if (!clears) return;
    this.#playsUntil = performance.now();
    for (const timer of this.#marks.splice(0)) clearTimeout(timer);
    this.#waiting.get("clear")?.(this.#playsUntil);
  }
}
