import { LRUCache } from "lru-cache";
import type { WebSocket } from "ws";
import { namesService } from "../../agents/voice-findings.ts";
import { hasSocket, isSpoken } from "../../definitions/caller.ts";
import { GatewayError } from "../../lib/errors.ts";
import { MINUTE_MS } from "../../lib/time-units.ts";
import { realtimeVendorOf } from "../../providers/realtime/registry.ts";
import type { Line, LiveSession } from "../../sessions/live-session.ts";
import { ChannelModule, type ChannelServices } from "../channel-module.ts";
import type { GatewayFrame } from "./browser-frames.ts";
import type { ClientProtocol, ProtocolDetector } from "./browser-socket.ts";
import type { FrameLog } from "./frame-log.ts";
import { isOvertaken, type Resumption } from "./resumption.ts";

const ENDED_LOGS = { maxSize: 100_000, ttl: 5 * MINUTE_MS, ttlAutopurge: true };
/** Nobody is left to catch up, or nothing may be. */
const ENDS_THAT_KEEP_NO_LOG = ["caller_ended", "erased"];

export interface SocketRequest {
  token: string;
  mode: "voice" | "text" | undefined;
  resumption: Resumption | undefined;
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
  /** By session. It may have ended while its client's socket was dead. */
  readonly #endedLogs = new LRUCache<string, FrameLog>({ ...ENDED_LOGS, sizeCalculation: ({ length }) => length + 1 });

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
    const { token, mode, resumption, showsToolData, detectProtocol, isKeyed } = request;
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
    const keepLog = (frames: FrameLog, reason: string): void => {
      if (!ENDS_THAT_KEEP_NO_LOG.includes(reason)) this.#endedLogs.set(session.id, frames);
    };
    const attach = (socket: WebSocket, protocol?: ClientProtocol): void => {
      if (session.conversation.ended) {
        socket.close(1000);
        return;
      }
      if (isOvertaken(resumption, this.#requests.get(session.line)?.resumption)) {
        socket.close(4000, "Another socket has taken over.");
        return;
      }
      const wantsAudio = mode === "voice" || protocol !== undefined;
      const line = session.line instanceof BrowserLine ? session.line : new BrowserLine(session, isKeyed, log, keepLog);
      this.#requests.set(line, request);
      line.attach(socket, {
        token,
        resumption,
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

  /** For a client that comes back too late. A browser is not told why a socket was refused, so it would keep trying. */
  tellOfEnd(socket: WebSocket, session: LiveSession | undefined, token: string, resumption: Resumption): void {
    const log = session && resumption.after === "drop" ? this.#endedLogs.get(session.id) : undefined;
    const frame: GatewayFrame =
      log?.token === token
        ? { type: "caught_up", seq: log.seq, grace_ms: 0, missed: log.missedBy(resumption, () => false) }
        : {
            type: "session_end",
            reason: session ? (session.conversation.state.end_reason ?? "connection_lost") : "erased",
          };
    socket.send(JSON.stringify(frame));
    socket.close(1000);
  }
}
