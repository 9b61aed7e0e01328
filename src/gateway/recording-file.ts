import { constants, type FileHandle, mkdir, open } from "node:fs/promises";
import { dirname } from "node:path";
import { WAV_HEADER_BYTES, wavHeader } from "../voice/audio/wav.ts";
import type { RecordingSink } from "../voice/recorder.ts";

/** What a WAV header can describe: 18 hours at 16 kHz. */
const LARGEST_BYTES = 0xffff_0000;
const MOST_UNWRITTEN_BYTES = 16 * 1024 * 1024;

interface Listener {
  onFault(error: unknown): void;
  onClosed(): Promise<void>;
}

/** A two-channel WAV file. Its header follows each write, so it can be played during the call, and after a crash. */
export class RecordingFile implements RecordingSink {
  readonly #sampleRate: number;
  readonly #listener: Listener;
  #file: FileHandle | undefined;
  #queue: Promise<void>;
  #size = 0;
  #unwritten = 0;
  #isOver = false;

  constructor(path: string, sampleRate: number, listener: Listener) {
    this.#sampleRate = sampleRate;
    this.#listener = listener;
    this.#queue = this.#open(path).catch(this.#fail);
    this.write(new Uint8Array(0));
  }

  write(frames: Uint8Array): void {
    this.#unwritten += frames.length;
    if (this.#unwritten > MOST_UNWRITTEN_BYTES)
      this.#fail(new Error("The disk cannot keep up, so the recording ends."));
    if (!this.#isOver) this.#queue = this.#queue.then(() => this.#append(frames)).catch(this.#fail);
  }

  close(): Promise<void> {
    this.#isOver = true;
    this.#queue = this.#queue.then(() => this.#file?.close()).catch(this.#listener.onFault);
    return this.#queue.then(this.#listener.onClosed);
  }

  async #open(path: string): Promise<void> {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    // A call that went over to text and back goes on in the same file.
    this.#file = await open(path, constants.O_RDWR | constants.O_CREAT, 0o600);
    this.#size = Math.max(0, (await this.#file.stat()).size - WAV_HEADER_BYTES);
  }

  async #append(frames: Uint8Array): Promise<void> {
    this.#unwritten -= frames.length;
    if (!this.#file || this.#size + frames.length > LARGEST_BYTES) return;
    await this.#file.write(frames, 0, frames.length, WAV_HEADER_BYTES + this.#size);
    this.#size += frames.length;
    const header = wavHeader({ encoding: "pcm16", sampleRate: this.#sampleRate }, this.#size, 2);
    await this.#file.write(header, 0, WAV_HEADER_BYTES, 0);
  }

  readonly #fail = (error: unknown): void => {
    if (!this.#isOver) this.#listener.onFault(error);
    this.#isOver = true;
  };
}
