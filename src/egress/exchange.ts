import type { IncomingHttpHeaders } from "node:http";
import type { Dispatcher } from "undici";
import { EgressError } from "./errors.ts";

export interface OutboundRequest {
  url: URL;
  method: string;
  /** Names in lower case. */
  headers: Record<string, string>;
  body?: string | Uint8Array;
  /** The only deadline: whoever sends a request bounds it. */
  signal: AbortSignal;
  maxBytes?: number;
  /** Takes a 2xx body as it arrives, in place of `body`. A throw ends the request and rejects with what was thrown. */
  onData?: (chunk: Buffer) => void;
  onHeaders?: (status: number, headers: IncomingHttpHeaders) => void;
  /** Called just before the first byte is written. */
  onSent?: () => void;
}

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
  /** The statuses of the redirects that led to it. */
  redirects?: number[];
}

export const DEFAULT_MAX_BYTES = 16 * 1024 * 1024;

export function isSuccess(status: number): boolean {
  return status >= 200 && status < 300;
}

/** One request and its reply, on undici's lowest interface: no stream objects are made. */
export function exchange(dispatcher: Dispatcher, request: OutboundRequest): Promise<Reply> {
  const { url, method, headers, body, signal } = request;
  return new Promise((resolve, reject) => {
    const handler = new Exchange(request, resolve, reject);
    if (signal.aborted) return handler.handleEvent();
    signal.addEventListener("abort", handler);
    dispatcher.dispatch({ origin: url.origin, path: url.pathname + url.search, method, headers, body }, handler);
  });
}

class Exchange implements Dispatcher.DispatchHandler {
  readonly #request: OutboundRequest;
  readonly #resolve: (reply: Reply) => void;
  readonly #reject: (error: unknown) => void;
  readonly #chunks: Buffer[] = [];
  #controller: Dispatcher.DispatchController | undefined;
  #status = 0;
  #headers: IncomingHttpHeaders = {};
  #bytes = 0;
  #failed = false;

  constructor(request: OutboundRequest, resolve: (reply: Reply) => void, reject: (error: unknown) => void) {
    this.#request = request;
    this.#resolve = resolve;
    this.#reject = reject;
  }

  get #sent(): boolean {
    return this.#controller !== undefined;
  }

  /** The abort listener. */
  handleEvent(): void {
    const cause: unknown = this.#request.signal.reason;
    this.#fail(
      new EgressError("aborted", `${this.#request.url.host} did not answer in time.`, { sent: this.#sent, cause }),
    );
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    // Abandoned while it waited for a connection, and reported as never sent: it must not leave now.
    if (this.#failed) {
      controller.abort(new Error("The request was abandoned."));
      return;
    }
    this.#controller = controller;
    this.#request.onSent?.();
  }

  onResponseStart(_controller: Dispatcher.DispatchController, status: number, headers: IncomingHttpHeaders): void {
    this.#status = status;
    this.#headers = headers;
    this.#request.onHeaders?.(status, headers);
  }

  onResponseData(_controller: Dispatcher.DispatchController, chunk: Buffer): void {
    if (this.#failed) return;
    const { onData, url, maxBytes = DEFAULT_MAX_BYTES } = this.#request;
    this.#bytes += chunk.length;
    try {
      if (this.#bytes > maxBytes) {
        throw new EgressError("too_large", `The reply from ${url.host} is over ${maxBytes} bytes.`, { sent: true });
      }
      if (onData && isSuccess(this.#status)) onData(chunk);
      else this.#chunks.push(chunk);
    } catch (error) {
      this.#fail(error);
    }
  }

  onResponseEnd(): void {
    this.#request.signal.removeEventListener("abort", this);
    this.#resolve({ status: this.#status, headers: this.#headers, body: Buffer.concat(this.#chunks) });
  }

  onResponseError(_controller: Dispatcher.DispatchController, cause: NodeJS.ErrnoException): void {
    this.#fail(cause instanceof EgressError ? cause : this.#explain(cause));
  }

  #explain(cause: NodeJS.ErrnoException): EgressError {
    const { host } = this.#request.url;
    if (cause.code === "UND_ERR_INVALID_ARG" || cause.code === "UND_ERR_NOT_SUPPORTED") {
      return new EgressError("bad_request", `The request to ${host} is malformed: ${cause.message}.`, { cause });
    }
    const reason = cause.code ?? cause.message;
    return this.#sent
      ? new EgressError("connection_lost", `The connection to ${host} broke (${reason}).`, { sent: true, cause })
      : new EgressError("unreachable", `Could not connect to ${host} (${reason}).`, { cause });
  }

  #fail(error: unknown): void {
    if (this.#failed) return;
    this.#failed = true;
    this.#request.signal.removeEventListener("abort", this);
    this.#reject(error);
    this.#controller?.abort(error instanceof Error ? error : new Error(String(error)));
  }
}
