// Free of vitest, so that the benchmarks can run it too.
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { buffer } from "node:stream/consumers";

/** Sends each request and socket to the next of `origins`. It knows nothing of sessions, and tries on only if it cannot connect. */
export function createBalancer(origins) {
  let turn = 0;
  const dial = (at = turn++, tries = origins.length) =>
    new Promise((resolve, reject) => {
      const socket = connect({
        port: new URL(origins[at % origins.length]).port,
        host: "127.0.0.1",
        noDelay: true,
      });
      socket.once("connect", () => resolve(socket)).on("error", reject);
    }).catch((error) => (tries > 1 ? dial(at + 1, tries - 1) : Promise.reject(error)));

  const server = createServer(async (incoming, response) => {
    const fail = () => (response.headersSent ? response.destroy() : response.writeHead(502).end("{}"));
    const [body, socket] = await Promise.all([buffer(incoming), dial()]).catch(() => []);
    if (!socket) return fail();
    const { method, url: path, headers } = incoming;
    response.on("close", () => socket.destroy());
    request({ method, path, headers, createConnection: () => socket }, (answer) =>
      answer.on("error", fail).pipe(response.writeHead(answer.statusCode, answer.headers)),
    )
      .on("error", fail)
      .end(body);
  });
  return server.on("upgrade", async ({ url, headers }, client) => {
    client.on("error", () => {});
    const socket = await dial().catch(() => undefined);
    if (!socket) return client.destroy();
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    socket.write(`GET ${url} HTTP/1.1\r\n${lines.join("")}\r\n`);
    socket.on("close", () => client.end());
    client
      .on("close", () => socket.destroy())
      .pipe(socket)
      .pipe(client);
  });
}
