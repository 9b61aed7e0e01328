import type { IncomingMessage, Server } from "node:http";
import type { Duplex } from "node:stream";

const FOLLOWS_SESSION = /^\/api\/v1\/sessions\/([\w-]+)\/(?:socket|events)\b/;
const CARRIES_PHONE_AUDIO = /^\/carriers\/[\w-]+\/[\w-]+\/media\b/;
const IS_PROBE = /^\/(?:healthz|readyz|metrics)\b/;

/** The sockets and event streams that a server has open, whether it serves them or relays them to another node. */
export class Connections {
  /** When the latest request came, other than a probe's. */
  lastRequestAt = 0;
  readonly #server: Server;
  readonly #followers = new Map<Duplex, string>();
  readonly #phoneAudio = new Set<Duplex>();

  constructor(server: Server) {
    this.#server = server;
    server.on("request", (request, response) => this.#note(request, response));
    server.on("upgrade", (request, socket) => {
      this.#note(request, socket);
      if (!CARRIES_PHONE_AUDIO.test(request.url ?? "")) return;
      this.#phoneAudio.add(socket.once("close", () => this.#phoneAudio.delete(socket)));
    });
  }

  get hasPhoneAudio(): boolean {
    return this.#phoneAudio.size > 0;
  }

  get sessionIds(): string[] {
    return [...new Set(this.#followers.values())];
  }

  /** Their clients take it for a drop, and connect again. */
  cut(sessionIds: readonly string[]): void {
    const ids = new Set(sessionIds);
    for (const [socket, id] of this.#followers) if (ids.has(id)) socket.end(() => socket.destroy());
  }

  stopListening(): void {
    this.#server.close();
  }

  #note({ url = "", socket }: IncomingMessage, lasting: Pick<NodeJS.EventEmitter, "once">): void {
    if (!IS_PROBE.test(url)) this.lastRequestAt = Date.now();
    const sessionId = FOLLOWS_SESSION.exec(url)?.[1];
    if (!sessionId) return;
    this.#followers.set(socket, sessionId);
    lasting.once("close", () => this.#followers.delete(socket));
  }
}
