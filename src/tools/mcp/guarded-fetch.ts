import type { IncomingHttpHeaders } from "node:http";
import type { Egress } from "../../egress/egress.ts";
import { isSuccess } from "../../egress/exchange.ts";
import { MAX_REPLY_BYTES } from "../http/transport.ts";

/** Marks the request of one tool call as it passes through the MCP client. It never leaves. */
export const CALL_HEADER = "x-callwright-call";

/** A tool call's view of its own request. */
export interface Watcher {
  signal: AbortSignal;
  onRequest(headers: Record<string, string>, body: string | undefined): void;
  onSent(): void;
  /** Its reply broke off, or ended with no event id from which to ask for the rest. */
  onBroken(error: unknown): void;
}

type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

const NO_BODY = [204, 205, 304];
const EVENT_ID = /(?:^|[\r\n])id:/;

/** What the MCP client takes for `fetch`, by way of the egress guard. */
export function guardedFetch(egress: Egress, watchers: ReadonlyMap<string, Watcher>): Fetch {
  return (url, init = {}) => {
    const { [CALL_HEADER]: mark = "", ...headers } = Object.fromEntries(
      init.headers instanceof Headers ? init.headers : new Headers(init.headers),
    );
    const method = init.method ?? "GET";
    // Nothing here listens to a server's own news, so that optional stream would only hold a socket for each caller.
    if (method === "GET" && !headers["last-event-id"]) return Promise.resolve(new Response(null, { status: 405 }));
    const watcher = watchers.get(mark);
    const body = typeof init.body === "string" ? init.body : undefined;
    watcher?.onRequest(headers, body);

    return new Promise((resolve, reject) => {
      let events: ReadableStreamDefaultController<Uint8Array> | undefined;
      let canResume = false;
      const chunks: Buffer[] = [];
      const onHeaders = (status: number, given: IncomingHttpHeaders): void => {
        if (!isSuccess(status) || !given["content-type"]?.toLowerCase().startsWith("text/event-stream")) return;
        const stream = new ReadableStream<Uint8Array>({
          start(controller) {
            events = controller;
          },
        });
        resolve(new Response(stream, { status, headers: headersOf(given) }));
      };
      const onData = (chunk: Buffer): void => {
        canResume ||= events !== undefined && EVENT_ID.test(chunk.toString("latin1"));
        if (events) events.enqueue(chunk);
        else chunks.push(chunk);
      };
      const endEvents = (error: unknown): void => {
        events?.close();
        // By then the client has read the stream, so a call that it answered is over.
        if (watcher && !canResume) setImmediate(() => watcher.onBroken(error));
      };
      egress
        .send({
          ...{ url: new URL(url), method, headers, body, onHeaders, onData, onSent: watcher?.onSent },
          signal: watcher?.signal ?? init.signal ?? new AbortController().signal,
          maxBytes: MAX_REPLY_BYTES,
        })
        .then((reply) => {
          if (events) return endEvents(new Error("The reply ended before its result."));
          const { status } = reply;
          const whole = NO_BODY.includes(status) ? null : Buffer.concat([...chunks, reply.body]);
          resolve(new Response(whole, { status, headers: headersOf(reply.headers) }));
        })
        .catch((error: unknown) => (events ? endEvents(error) : reject(error)));
    });
  };
}

function headersOf(given: IncomingHttpHeaders): [string, string][] {
  return Object.entries(given).map(([name, value]) => [name, String(value)]);
}
