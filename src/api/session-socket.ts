import { timingSafeEqual } from "node:crypto";
import type { IncomingMessage, Server } from "node:http";
import type { Duplex } from "node:stream";
import type { WebSocketServer } from "ws";
import { GatewayError } from "../definitions/errors.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { JOIN_WINDOW_MS } from "../gateway/upkeep.ts";
import { errorReply } from "./errors.ts";

export type SocketView = "caller" | "dashboard";

const MAX_FRAME_BYTES = 1024 * 1024;
const SOCKET_PATH = /^\/api\/v1\/sessions\/([\w-]+)\/socket$/;
const TOKEN = /^((dashboard\.)?(\d+))\.([0-9a-f]{64})$/;

const signatureOf = ({ store }: Gateway, sessionId: string, claims: string): string =>
  store.keyring.digest("socket", `${sessionId}.${claims}`);

/** Its token opens this one session's socket, and nothing else, so it can be handed to a browser. */
export function socketUrl(
  gateway: Gateway,
  sessionId: string,
  requestHost: string,
  view: SocketView = "caller",
): string {
  const base = (gateway.settings.publicUrl ?? `http://${requestHost}`).replace(/^http/, "ws");
  const claims = `${view === "dashboard" ? "dashboard." : ""}${Date.now() + JOIN_WINDOW_MS}`;
  return `${base}/api/v1/sessions/${sessionId}/socket?token=${claims}.${signatureOf(gateway, sessionId, claims)}`;
}

function badToken(): GatewayError {
  return new GatewayError("unauthorized", {
    problem: "The socket's token is wrong or has expired.",
    fix: "Use the socket_url of a new session.",
  });
}

/** Returns a function that closes every open socket. */
export function serveSessionSockets(server: Server, gateway: Gateway): () => void {
  let sockets: WebSocketServer | undefined;
  const accept = async (request: IncomingMessage, connection: Duplex, head: Buffer): Promise<void> => {
    const [path = "", search] = (request.url ?? "").split("?");
    const query = new URLSearchParams(search);
    const id = SOCKET_PATH.exec(path)?.[1];
    const [token, claims = "", dashboard, expiry, signature = ""] = TOKEN.exec(query.get("token") ?? "") ?? [];
    if (!id || !token || !timingSafeEqual(Buffer.from(signature), Buffer.from(signatureOf(gateway, id, claims))))
      throw badToken();
    const mode = query.get("mode") ?? undefined;
    if (mode !== undefined && mode !== "voice" && mode !== "text")
      throw new GatewayError("bad_request", { problem: "The mode is not known.", fix: "Use mode=voice or mode=text." });

    const [{ WebSocketServer }, { admitBrowser, isOnLine }] = await Promise.all([
      import("ws"),
      import("../gateway/browser-lines.ts"),
    ]);
    const session = await gateway.sessions.get(id);
    if (Number(expiry) < Date.now() && !isOnLine(session, token)) throw badToken();
    const attach = await admitBrowser(gateway, session, {
      token,
      mode,
      showsToolData: dashboard !== undefined,
      mayBeTelenow: query.get("client") === "telenow",
    });
    sockets ??= new WebSocketServer({ noServer: true, maxPayload: MAX_FRAME_BYTES });
    // After a protocol error, ws closes the socket itself, with the code that names it.
    sockets.handleUpgrade(request, connection, head, (socket) => attach(socket.on("error", () => {})));
  };
  server.on("upgrade", (request, connection, head) => {
    connection.on("error", () => connection.destroy());
    accept(request, connection, head).catch((error: unknown) => {
      const { status, body } = errorReply(error);
      if (status >= 500) gateway.log.error({ err: error }, "A socket could not be opened.");
      connection.end(
        `HTTP/1.1 ${status} Refused\r\ncontent-type: application/json\r\nconnection: close\r\n\r\n${JSON.stringify(body)}`,
      );
    });
  });
  return () => {
    for (const socket of sockets?.clients ?? []) socket.terminate();
  };
}
