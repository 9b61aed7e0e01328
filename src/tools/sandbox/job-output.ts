import type { Readable } from "node:stream";

const STATUS_BYTES = "000\n".length;
/** Enough for a mark and its status to lie within the end that is kept. */
const MARK_ROOM = 128;

/** Gathers one job's output, up to the mark that ends it. Of a long one it keeps the start and the end. */
export class JobOutput {
  /** The exit status. */
  readonly ended: Promise<number>;
  #mark: string;
  readonly #half: number;
  readonly #start: Buffer[] = [];
  #startBytes = 0;
  #end: Buffer = Buffer.alloc(0);
  #dropped = 0;

  constructor(stream: Readable, mark: string, maxBytes: number, onDropped: (bytes: number) => void) {
    this.#mark = mark;
    this.#half = Math.ceil(maxBytes / 2);
    this.ended = new Promise((resolve) => {
      const onData = (chunk: Buffer): void => {
        const seen = Buffer.concat([this.#end, chunk]);
        const at = seen.indexOf(this.#mark);
        const statusAt = at + this.#mark.length;
        const isWhole = at >= 0 && seen.length >= statusAt + STATUS_BYTES;
        this.#keep(isWhole ? seen.subarray(0, at) : seen);
        if (!isWhole) {
          onDropped(this.#dropped);
          return;
        }
        // Between jobs nobody reads, so whatever prints in the background waits, and costs the gateway nothing.
        stream.off("data", onData).pause();
        stream.unshift(seen.subarray(statusAt + STATUS_BYTES));
        resolve(Number(seen.toString("latin1", statusAt, statusAt + STATUS_BYTES)));
      };
      stream.on("data", onData).resume();
    });
  }

  get isCut(): boolean {
    return this.#dropped > 0;
  }

  /** A job that is being stopped may or may not get to write its own mark, so the stop has another. */
  endAt(mark: string): void {
    this.#mark = mark;
  }

  bytes(): Buffer {
    const notice = this.isCut ? `\n[${this.#dropped} bytes left out]\n` : "";
    return Buffer.concat([...this.#start, Buffer.from(notice), this.#end]);
  }

  #keep(seen: Buffer): void {
    const forStart = Math.max(0, Math.min(this.#half - this.#startBytes, seen.length - MARK_ROOM));
    if (forStart > 0) this.#start.push(Buffer.from(seen.subarray(0, forStart)));
    this.#startBytes += forStart;
    const rest = seen.subarray(forStart);
    this.#end = rest.subarray(-Math.max(this.#half, MARK_ROOM));
    this.#dropped += rest.length - this.#end.length;
  }
}
