import type { FastifyReply, FastifyRequest } from "fastify";
import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import type { WebSocket } from "ws";
import { BrowserLine } from "../../channels/browser/browser-line.ts";
import { meters } from "../../channels/browser/browser-socket.ts";
import type { PublicPage } from "../../definitions/public-page.ts";
import { GatewayError } from "../../lib/errors.ts";
import { DAY_MS } from "../../lib/time-units.ts";
import { TokenBucket } from "../../lib/token-bucket.ts";
import type { LiveSession } from "../../sessions/live-session.ts";
import { type Limits, type Release, secondsUntilFree } from "../../store/cluster/limits.ts";
import { tooMany } from "../admission.ts";
import { AddressBudget, ConversationBudget, PAGE_TURNS_PER_DAY } from "./budgets.ts";
import { visitorOf } from "./visitor.ts";

const REQUESTS_PER_MINUTE = 300;
const STARTS_PER_MINUTE = 10;
const SESSIONS_OF_A_VISITOR = 5;
const SESSIONS_OF_A_PAGE = 50;
const MAX_VISITORS = 10_000;
const BUSY_RETRY_SECONDS = 30;
/** A browser that never connects, or a chat left open in a tab, must not hold a slot. */
const CONNECT_WITHIN_MS = 30_000;
const IDLE_MS = 15 * 60_000;
/** A visitor who is reloading keeps their place, however many others want it. */
const PLACE_HELD_MS = 10_000;

interface Visit {
  session: LiveSession;
  visitor: string;
  end(reason: string): Promise<void>;
}

const budgets = new WeakMap<LiveSession, ConversationBudget>();

/** Returns a function that meters a visitor's socket. Budgets are in one node's memory, and a visit needs one. */
export function meterOf(session: LiveSession): (socket: WebSocket) => void {
  const budget = budgets.get(session);
  if (budget) return (socket) => meters.set(socket, budget);
  throw new GatewayError("session_ended", { problem: "This session has ended.", fix: "Start a new one." });
}

/** Bounds what people without a key can make a gateway spend. */
export class Visits {
  readonly #log: Logger;
  readonly #limits: Limits;
  readonly #buckets = new LRUCache<string, Record<"requests" | "starts", TokenBucket> & { budget: AddressBudget }>({
    maxSize: MAX_VISITORS,
    sizeCalculation: () => 1,
    memoMethod: () => ({
      requests: new TokenBucket(REQUESTS_PER_MINUTE),
      starts: new TokenBucket(STARTS_PER_MINUTE),
      budget: new AddressBudget(),
    }),
  });
  /** Open sessions, by visitor. */
  readonly #open = new Map<string, number>();
  readonly #visits = new Set<Visit>();

  constructor(log: Logger, limits: Limits) {
    this.#log = log;
    this.#limits = limits;
  }

  /** Throws `rate_limited`. */
  spend(what: "requests" | "starts", request: FastifyRequest, reply: FastifyReply): void {
    const seconds = this.#buckets.memo(visitorOf(request))[what].spend();
    if (seconds > 0) throw tooMany(reply, seconds, "Too many requests have come from this address.");
  }

  /** Starts a session if there is a free slot, or throws `rate_limited`. */
  async admit(
    page: PublicPage & { agentId: string },
    request: FastifyRequest,
    reply: FastifyReply,
    start: () => Promise<LiveSession>,
  ): Promise<LiveSession> {
    const visitor = visitorOf(request);
    this.spend("starts", request, reply);
    const isAtLimit = (): boolean => (this.#open.get(visitor) ?? 0) >= SESSIONS_OF_A_VISITOR;
    if (isAtLimit()) await this.#makeRoom((visit) => visit.visitor === visitor, 0);
    if (isAtLimit()) throw tooMany(reply, BUSY_RETRY_SECONDS, "Too many conversations are open from this address.");
    const { budget } = this.#buckets.memo(visitor);
    if (budget.waitSeconds() > 0)
      throw tooMany(reply, budget.waitSeconds(), "This address has used up its budget for the day.");
    const count = (change: number): void => {
      const open = (this.#open.get(visitor) ?? 0) + change;
      if (open > 0) this.#open.set(visitor, open);
      else this.#open.delete(visitor);
    };
    let release: Release | undefined;
    const leave = (): void => {
      count(-1);
      release?.();
    };
    count(1);
    try {
      const takeSlot = (): Promise<Release | undefined> =>
        this.#limits.takeSlot(`visits of ${page.agentId}`, page.max_sessions ?? SESSIONS_OF_A_PAGE);
      release = await takeSlot();
      if (!release && (await this.#makeRoom(({ session }) => session.agentId === page.agentId, PLACE_HELD_MS)))
        release = await takeSlot();
      if (!release) throw tooMany(reply, BUSY_RETRY_SECONDS, "All lines are busy.");
      const turns = this.#limits.rate(`turns of ${page.agentId}`, page.max_turns_per_day ?? PAGE_TURNS_PER_DAY, DAY_MS);
      const seconds = await secondsUntilFree(turns);
      if (seconds > 0) throw tooMany(reply, seconds, "This page has used up its budget for the day.");
      const session = await start();
      this.#watch(session, visitor, (onSpent) => new ConversationBudget(page, turns, budget, onSpent), leave);
      return session;
    } catch (error) {
      leave();
      throw error;
    }
  }

  /** Ends the one of these whose visitor has been away longest, since a closed tab cannot be told from a reload. */
  async #makeRoom(isCandidate: (visit: Visit) => boolean, leastAwayMs: number): Promise<boolean> {
    const [longest] = [...this.#visits]
      .filter(isCandidate)
      .flatMap(({ session: { line }, end }) =>
        line instanceof BrowserLine && line.absence ? { ...line.absence, end } : [],
      )
      .sort((one, other) => one.since - other.since);
    if (!longest || performance.now() - longest.since < leastAwayMs) return false;
    await longest.end(longest.reason);
    return true;
  }

  #watch(
    session: LiveSession,
    visitor: string,
    openBudget: (onSpent: () => void) => ConversationBudget,
    onEnd: () => void,
  ): void {
    const { conversation, id } = session;
    session.isPinned = true;
    const budget = openBudget(() => end("rate_limited"));
    budgets.set(session, budget);
    const release = (): void => {
      if (isReleased) return;
      isReleased = true;
      this.#visits.delete(visit);
      clearTimeout(unconnected);
      clearTimeout(idle);
      onEnd();
    };
    const end = (reason: string): Promise<void> =>
      conversation
        .end(reason)
        .catch((err: unknown) => this.#log.error({ err, session_id: id }, "A visitor's session could not be ended."))
        .finally(release);
    const visit = { session, visitor, end };
    this.#visits.add(visit);
    let isReleased = false;
    const unconnected = setTimeout(() => session.followers === 0 && end("never_connected"), CONNECT_WITHIN_MS).unref();
    const idle = setTimeout(() => end("caller_silent"), IDLE_MS).unref();
    conversation.subscribe(({ type }) => {
      if (type === "session_end") release();
      if (type !== "turn_end" || isReleased) return;
      idle.refresh();
      budget.chargeTurn().catch(() => end("rate_limited"));
    });
  }
}
