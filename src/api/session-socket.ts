import { timingSafeEqual } from "node:crypto";
import type { IncomingMessage, Server } from "node:http";
import type { Duplex } from "node:stream";
import type { WebSocketServer } from "ws";
import { GatewayError } from "../definitions/errors.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { errorReply } from "./errors.ts";

const TOKEN_LIFETIME_MS = 15 * 60 * 1000;
const MAX_FRAME_BYTES = 1024 * 1024;
const SOCKET_PATH = /^\/api\/v1\/sessions\/([\w-]+)\/socket\?token=(\d+)\.([0-9a-f]{64})$/;

const signatureOf = ({ store }: Gateway, sessionId: string, expiry: string): string =>
  store.keyring.digest("socket", `${sessionId}.${expiry}`);

/** Its token opens this one session's socket, and nothing else, so it can be handed to a browser. */
export function socketUrl(gateway: Gateway, sessionId: string, requestHost: string): string {
  const base = (gateway.settings.publicUrl ?? `http://${requestHost}`).replace(/^http/, "ws");
  const expiry = String(Date.now() + TOKEN_LIFETIME_MS);
  return `${base}/api/v1/sessions/${sessionId}/socket?token=${expiry}.${signatureOf(gateway, sessionId, expiry)}`;
}

/** Returns a function that closes every open socket. */
export function serveSessionSockets(server: Server, gateway: Gateway): () => void {
  let sockets: WebSocketServer | undefined;
  const accept = async (request: IncomingMessage, connection: Duplex, head: Buffer): Promise<void> => {
    const [, id = "", expiry = "", signature] = SOCKET_PATH.exec(request.url ?? "") ?? [];
    if (
      !signature ||
      Number(expiry) < Date.now() ||
      !timingSafeEqual(Buffer.from(signature), Buffer.from(signatureOf(gateway, id, expiry)))
    ) {
      throw new GatewayError("unauthorized", {
        problem: "The socket's token is wrong or has expired.",
        fix: "Use the socket_url of a new session.",
      });
    }
    const [{ WebSocketServer }, { attachBrowser }] = await Promise.all([
      import("ws"),
      import("../channels/browser.ts"),
    ]);
    const session = await gateway.sessions.get(id);
    if (session.conversation.ended)
      throw new GatewayError("session_ended", { problem: "This session has ended.", fix: "Start a new one." });
    sockets ??= new WebSocketServer({ noServer: true, maxPayload: MAX_FRAME_BYTES });
    sockets.handleUpgrade(request, connection, head, (socket) => {
      session.followers++;
      socket.on("error", () => socket.terminate()).on("close", () => session.followers--);
      attachBrowser(socket, session.conversation);
    });
  };
  server.on("upgrade", (request, connection, head) => {
    connection.on("error", () => connection.destroy());
    accept(request, connection, head).catch((error: unknown) => {
      const { status, body } = errorReply(error);
      connection.end(
        `HTTP/1.1 ${status} Refused\r\ncontent-type: application/json\r\nconnection: close\r\n\r\n${JSON.stringify(body)}`,
      );
    });
  });
  return () => {
    for (const socket of sockets?.clients ?? []) socket.terminate();
  };
}
