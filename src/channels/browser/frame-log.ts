import type { HeldCall } from "../../definitions/record.ts";
import type { GatewayFrame } from "./browser-frames.ts";
import type { Resumption } from "./resumption.ts";

/** About as many words. Beyond it the oldest tenth is forgotten. */
const MOST_FRAMES = 20_000;
/** These ask the page to do something, so they are never sent to it a second time. */
const ORDERS = ["client_tool", "client_event", "error"];

type Numbered = GatewayFrame & { seq: number };

/** What one client has been sent and has sent, so that neither is lost nor doubled when its socket drops. */
export class FrameLog {
  /** No socket with another token may read it. */
  readonly token: string;
  readonly #frames: Numbered[] = [];
  readonly #messageIds = new Set<string>();
  /** When each held call was first read back. */
  readonly #askedAt = new WeakMap<HeldCall, number>();
  #seq = 0;

  constructor(token: string) {
    this.token = token;
  }

  get seq(): number {
    return this.#seq;
  }

  get length(): number {
    return this.#frames.length;
  }

  /** Gives the frame with its number, unless it is of no use later. */
  add(frame: GatewayFrame, held: HeldCall | undefined): GatewayFrame {
    if (frame.type === "transcript" && !frame.final) return frame;
    const numbered = { ...frame, seq: ++this.#seq };
    if (this.#frames.push(numbered) > MOST_FRAMES) this.#frames.splice(0, MOST_FRAMES / 10);
    if (frame.type === "confirmation_requested" && held && !this.#askedAt.has(held)) this.#askedAt.set(held, this.#seq);
    return numbered;
  }

  /** False if a message with this id has come before. */
  claim(messageId: string): boolean {
    return this.#messageIds.size < this.#messageIds.add(messageId).size;
  }

  /** The client wrote something when it had seen up to `seen`. True if that was before it was asked about `held`. */
  isBeforeQuestion(seen: number, held: HeldCall): boolean {
    return seen < (this.#askedAt.get(held) ?? 0);
  }

  /** The pieces of each answer are joined. A client tool's call is among them only while it `isAwaited`. */
  missedBy({ seen, after }: Resumption, isAwaited: (callId: string) => boolean): GatewayFrame[] {
    const missed: Numbered[] = [];
    for (const frame of this.#frames) {
      if (frame.seq <= seen && (after !== "reload" || ORDERS.includes(frame.type))) continue;
      if (frame.type === "client_tool" && !isAwaited(frame.id)) continue;
      const last = missed.at(-1);
      if (frame.type === "text" && last?.type === "text")
        missed.splice(-1, 1, { ...frame, text: last.text + frame.text });
      else missed.push(frame);
    }
    return missed;
  }
}
