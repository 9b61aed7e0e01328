import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** Listens on loopback until the test ends, and returns the server's origin. */
export async function listenForTest(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

/**
 * A tool backend. `answer(request, response)` returns `{status?, headers?, json?, text?}`,
 * or nothing if it has dealt with `response` itself.
 */
export async function startHttpServer(answer = () => ({ json: { ok: true } })) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const bytes = await buffer(incoming).catch(() => undefined);
    if (!bytes) return;
    const text = bytes.toString();
    const { pathname, searchParams } = new URL(incoming.url, "http://backend");
    const request = {
      method: incoming.method,
      url: incoming.url,
      path: pathname,
      query: Object.fromEntries(searchParams),
      headers: incoming.headers,
      bytes,
      text,
      body: text && incoming.headers["content-type"]?.includes("json") ? JSON.parse(text) : undefined,
    };
    requests.push(request);
    const reply = await answer(request, response);
    if (!reply) return;
    const type = reply.json === undefined ? "text/plain" : "application/json";
    response.writeHead(reply.status ?? 200, { "content-type": type, ...reply.headers });
    response.end(reply.json === undefined ? reply.text : JSON.stringify(reply.json));
  });
  return { url: await listenForTest(server), requests, server };
}

/** A promise that the test settles by hand, to hold a backend or a model at a chosen point. */
export function gate() {
  let open: (value?: unknown) => void;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

export const never = new Promise(() => {});
