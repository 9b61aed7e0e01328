import type { ServerResponse } from "node:http";

const HEADERS = {
  "content-type": "text/event-stream; charset=utf-8",
  "cache-control": "no-store",
  "x-accel-buffering": "no",
};
const MAX_UNSENT_BYTES = 8 * 1024 * 1024;

/** Server-sent events. Those of one tick go out in one write. */
export class EventStream {
  readonly #response: ServerResponse;
  #pending = "";

  constructor(response: ServerResponse) {
    this.#response = response;
  }

  /** Sends the headers now. Otherwise they go with the first event. */
  open(): void {
    this.#write(": open\n\n");
  }

  send(event: object): void {
    if (this.#pending === "") process.nextTick(() => this.#flush());
    this.#pending += `data: ${JSON.stringify(event)}\n\n`;
  }

  end(): void {
    if (this.#response.writableEnded) return;
    this.#head().end(this.#pending);
    this.#pending = "";
  }

  #flush(): void {
    if (this.#pending !== "") this.#write(this.#pending);
    this.#pending = "";
  }

  #write(text: string): void {
    if (this.#response.writableEnded) return;
    // A reader that has stopped reading must not make us keep all that it misses.
    if (this.#response.writableLength > MAX_UNSENT_BYTES) this.#response.destroy();
    else this.#head().write(text);
  }

  #head(): ServerResponse {
    return this.#response.headersSent ? this.#response : this.#response.writeHead(200, HEADERS);
  }
}
