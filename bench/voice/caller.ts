import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import { bytesPerMs, toSamples } from "../../src/voice/audio/samples.ts";
import { inFrames, quiet, spoken, WIDEBAND } from "../../test/support/fake-speech-audio.ts";
import { LEVELS } from "./services.ts";

const FRAME_MS = 20;
const SILENCE = quiet(FRAME_MS);
const PATIENCE_MS = 15_000;

type Happening = keyof typeof LEVELS | "clear";

/** Talks and listens in real time, in 16 kHz PCM. It echoes `mark` frames as it plays, and obeys `clear_audio`. */
export class Caller {
  readonly #socket: WebSocket;
  #frames: { audio: Uint8Array; onSent?: (at: number) => void }[] = [];
  #playsUntil = 0;
  #marks: NodeJS.Timeout[] = [];
  #waiting = new Map<Happening, (at: number) => void>();

  static async dial(url: string): Promise<Caller> {
    const caller = new Caller(new WebSocket(url));
    await once(caller.#socket, "open");
    void caller.#runMicrophone();
    return caller;
  }

  private constructor(socket: WebSocket) {
    this.#socket = socket;
    socket.on("message", (data: Buffer, isBinary) => (isBinary ? this.#play(data) : this.#obey(JSON.parse(`${data}`))));
  }

  /** A number is a pause, in milliseconds. Resolves to the time at which the last frame was sent. */
  say(parts: (string | number)[]): Promise<number> {
    const audio = Buffer.concat(parts.map((part) => (typeof part === "number" ? quiet(part) : spoken(part))));
    this.#frames.push(...inFrames(audio).map((frame) => ({ audio: frame })));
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

  async #runMicrophone(): Promise<void> {
    for (let dueAt = performance.now(); this.#socket.readyState === WebSocket.OPEN; dueAt += FRAME_MS) {
      await sleep(dueAt - performance.now());
      const frame = this.#frames.shift();
      this.#socket.send(frame?.audio ?? SILENCE);
      frame?.onSent?.(performance.now());
    }
  }

  #play(audio: Buffer): void {
    const startsAt = Math.max(performance.now(), this.#playsUntil);
    this.#playsUntil = startsAt + audio.length / bytesPerMs(WIDEBAND);
    const samples = toSamples(audio, "pcm16");
    const level = samples[samples.length >> 1];
    const kind = Object.keys(LEVELS).find((name) => Math.abs(LEVELS[name] - level) < 500) as Happening;
    this.#waiting.get(kind)?.(startsAt);
  }

  #obey(event: { type: string }): void {
    if (event.type === "mark")
      this.#marks.push(
        setTimeout(() => this.#socket.send(JSON.stringify(event)), this.#playsUntil - performance.now()),
      );
    if (event.type !== "clear_audio") return;
    this.#playsUntil = performance.now();
    for (const timer of this.#marks.splice(0)) clearTimeout(timer);
    this.#waiting.get("clear")?.(this.#playsUntil);
  }
}
