import type { WebSocket } from "ws";
import type { Gateway } from "../app.ts";
import type { ApiKey } from "../auth/api-keys.ts";
import { resumptionIn } from "../channels/browser/resumption.ts";
import { safeEqual } from "../lib/crypto.ts";
import { GatewayError } from "../lib/errors.ts";
import { browserProtocols } from "../platforms/browser-protocols.ts";
import type { LiveSession } from "../sessions/live-session.ts";
import { JOIN_WINDOW_MS } from "../sessions/upkeep.ts";

export type SocketView = "caller" | "dashboard" | "listen" | `takeover-${string}`;

/** Stands in for the key of someone who came through a public page. */
export const VISITOR = { id: "visitor" };

const POLICY_VIOLATION = 1008;
/** Trying again would not help. */
const TOO_LATE = ["session_ended", "not_found", "unauthorized"];
const SOCKET_PATH = /^\/api\/v1\/sessions\/([\w-]+)\/socket$/;
const TOKEN = /^((?:(dashboard|listen|takeover-([\w-]+))\.)?(\d+)(?:\.([\w-]+))?)\.([0-9a-f]{64})$/;

const signatureOf = ({ store }: Gateway, sessionId: string, claims: string): string =>
  store.keyring.sign("socket", `${sessionId}.${claims}`);

/** Its token opens this one session's socket, and nothing else, so it can be handed to a browser. It dies with `key`. */
export function socketUrl(
  gateway: Gateway,
  sessionId: string,
  requestHost: string,
  key?: Pick<ApiKey, "id">,
  view: SocketView = "caller",
): string {
  const base = (gateway.settings.publicUrl ?? `http://${requestHost}`).replace(/^http/, "ws");
  const claims = `${view === "caller" ? "" : `${view}.`}${Date.now() + JOIN_WINDOW_MS}${key ? `.${key.id}` : ""}`;
  return `${base}/api/v1/sessions/${sessionId}/socket?token=${claims}.${signatureOf(gateway, sessionId, claims)}`;
}

function badToken(): GatewayError {
  return new GatewayError("unauthorized", {
    problem: "The socket's token is wrong or has expired.",
    fix: "Use the socket_url of a new session.",
  });
}

/** Rejects if the socket is refused, and otherwise resolves to the function that takes it. */
export async function admitSessionSocket(
  gateway: Gateway,
  path: string,
  query: URLSearchParams,
): Promise<(socket: WebSocket) => void> {
  const id = SOCKET_PATH.exec(path)?.[1];
  const [token, claims = "", view, takeoverId, expiry, opener, signature = ""] =
    TOKEN.exec(query.get("token") ?? "") ?? [];
  if (!id || !token || !safeEqual(signature, signatureOf(gateway, id, claims))) throw badToken();
  const keyId = opener === VISITOR.id ? undefined : opener;
  if (keyId) gateway.apiKeys.assertValid(keyId);
  const mode = query.get("mode") ?? undefined;
  if (mode !== undefined && mode !== "voice" && mode !== "text")
    throw new GatewayError("bad_request", { problem: "The mode is not known.", fix: "Use mode=voice or mode=text." });

  const resumption = resumptionIn(query);

  const { browser, supervision } = gateway.channels;
  const showsToolData = view === "dashboard";
  let session: LiveSession | undefined;
  let meter: ((socket: WebSocket) => void) | undefined;
  const admit = async (): Promise<(socket: WebSocket) => void> => {
    session = await gateway.sessions.fetch(id);
    if (Number(expiry) < Date.now() && !browser.isReconnecting(session, token)) throw badToken();
    if (opener === VISITOR.id) meter = (await import("./pages/visits.ts")).meterOf(session);
    if (takeoverId) return (await supervision.of(session)).admitSupervisor(takeoverId);
    if (view === "listen" || (showsToolData && browser.hasOtherCaller(session, token)))
      return (await supervision.of(session)).admitListener();
    const detectProtocol = await browserProtocols.get(query.get("client"))?.();
    const isKeyed = keyId !== undefined;
    return browser.admit(session, { token, mode, resumption, showsToolData, isKeyed, detectProtocol });
  };
  const attach = await admit().catch((error: unknown) => {
    if (!resumption?.after || !(error instanceof GatewayError) || !TOO_LATE.includes(error.code)) throw error;
    return (socket: WebSocket): void => browser.tellOfEnd(socket, session, token, resumption);
  });
  return (socket) => {
    meter?.(socket);
    attach(socket);
    if (!keyId) return;
    const unwatch = gateway.apiKeys.watch(keyId, ({ message }) => {
      socket.close(POLICY_VIOLATION, message);
      // A client that does not answer the close could go on sending.
      socket.terminate();
    });
    socket.once("close", unwatch);
  };
}
