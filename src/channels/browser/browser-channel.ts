import type { WebSocket } from "ws";
import { namesService } from "../../agents/voice-findings.ts";
import { hasSocket, isSpoken } from "../../definitions/caller.ts";
import { GatewayError } from "../../lib/errors.ts";
import { realtimeVendorOf } from "../../providers/realtime/registry.ts";
import type { Line, LiveSession } from "../../sessions/live-session.ts";
import { ChannelModule, type ChannelServices } from "../channel-module.ts";
import type { ClientProtocol, ProtocolDetector } from "./browser-socket.ts";

export interface SocketRequest {
  token: string;
  mode: "voice" | "text" | undefined;
  showsToolData: boolean;
  /** Given if the client may have been written for another platform. */
  detectProtocol: ProtocolDetector | undefined;
  /** The session was made with an API key, not by a public page. */
  isKeyed: boolean;
}

/** A session's WebSocket, for voice or text. */
export class BrowserChannel extends ChannelModule<Pick<ChannelServices, "log" | "voices">> {
  /** What each line's latest socket was opened with. */
  readonly #requests = new WeakMap<Line, SocketRequest>();

  /** A call may outlast its token, and must still be able to reconnect. */
  isReconnecting(session: LiveSession, token: string): boolean {
    return this.#requests.get(session.line)?.token === token;
  }

  /** A dashboard's socket with this token would take the place of someone else, who is there or may come back. */
  hasOtherCaller({ line, caller }: LiveSession, token: string): boolean {
    const latest = this.#requests.get(line);
    if (!latest) return !hasSocket(caller.channel);
    return latest.token !== token && (line.isConnected === true || !latest.showsToolData);
  }

  /** Rejects if the socket is refused, and otherwise resolves to the function that takes it. */
  async admit(session: LiveSession, request: SocketRequest): Promise<(socket: WebSocket) => void> {
    const { mode, showsToolData, detectProtocol, isKeyed } = request;
    const { log, voices } = this.services;
    const { channel } = session.caller;
    if (!hasSocket(channel)) {
      throw new GatewayError("conflict", {
        problem: `This session's caller is on the channel ${channel}, so it has no socket.`,
        fix: `To listen to it, use POST /api/v1/sessions/${session.id}/listen.`,
      });
    }
    const { BrowserLine } = await import("./browser-line.ts");
    const calls = isSpoken(channel) && mode !== "text" ? await voices.calls() : undefined;
    if (session.conversation.ended)
      throw new GatewayError("session_ended", { problem: "This session has ended.", fix: "Start a new one." });
    const { model, voice, transcriber } = session.runnable.compiled.agent.definition;
    const attach = (socket: WebSocket, protocol?: ClientProtocol): void => {
      if (session.conversation.ended) {
        socket.close(1000);
        return;
      }
      const wantsAudio = mode === "voice" || protocol !== undefined;
      const line = session.line instanceof BrowserLine ? session.line : new BrowserLine(session, isKeyed, log);
      this.#requests.set(line, request);
      line.attach(socket, {
        showsToolData,
        protocol,
        voice: calls && {
          starts: wantsAudio || voice || transcriber || realtimeVendorOf(model) ? "now" : "first_audio",
          listensAtOnce: wantsAudio || transcriber !== undefined,
          open(transport) {
            // A session that began in text has not been checked, and can go on in text.
            const { definition } = session.runnable.compiled.agent;
            if (mode === "voice" && namesService(definition)) calls.servicesOf(definition);
            return calls.open(session, transport);
          },
        },
      });
    };
    // Only a client that knows the gateway's own frames asks for a mode.
    return detectProtocol && !mode ? (socket) => detectProtocol(socket, (found) => attach(socket, found)) : attach;
  }
}
