import type { Logger } from "pino";
import type { Egress } from "../egress/egress.ts";
import { messageOf, unlessElsewhere } from "../lib/errors.ts";
import { untilAborted } from "../lib/until-aborted.ts";
import { afterCommit, type Journal, type JournalStep } from "../store/journal.ts";
import { type JobAttempt, type JobRow, jobClaim, nextJobs, waitingReceivers } from "../store/outbox-jobs.ts";
import { findRow, insertIfNew, updateRows } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import { backoffMs, type Delivery, MAX_ATTEMPTS, type Outcome, send } from "./outbox-attempt.ts";

export type { Delivery, Outcome };

export interface NewJob {
  /** Stable: a job whose id is known already is ignored. */
  id: string;
  kind: string;
  /** The job is erased with this session. */
  sessionId?: string;
  /** Where it goes, without secrets. Concurrency is limited for each receiver. Defaults to `kind`. */
  receiver?: string;
  /** Stored as JSON, encrypted. */
  payload: unknown;
}

export interface Job<Payload> {
  id: string;
  sessionId: string | undefined;
  payload: Payload;
  /** 1 on the first. */
  attempt: number;
  /** Aborts when the shutdown's grace period ends. A handler sets its own deadlines. */
  signal: AbortSignal;
  /** Later attempts get this payload instead, so that costly preparation is done once. */
  replacePayload(payload: Payload): Promise<void>;
}

export interface OutboxServices {
  store: Store;
  journal: Journal;
  egress: Egress;
  log: Logger;
}

interface Receiver {
  /** None of its jobs is due before this, in epoch milliseconds. */
  dueAt: number;
  inFlight: number;
  /** Its latest attempt got no reply. */
  isUnresponsive: boolean;
  isSlow: boolean;
}

const MAX_IN_FLIGHT = 256;
const MAX_SLOW_IN_FLIGHT = 128;
const MAX_PER_RECEIVER = 16;
const MAX_PER_UNRESPONSIVE_RECEIVER = 2;
const ATTEMPTS_LOGGED = 20;
const STORE_RETRY_MS = 1000;
const MAX_SERVER_DRAIN_MS = 3000;
const TAKE_UP_JOBS = "take up jobs";

/** Jobs that commit with a conversation's changes, and are then tried until they succeed: at least once each. */
export class Outbox {
  /** Jobs of these kinds may hang for minutes, so together they get only some of the capacity. */
  readonly slowKinds = new Set<string>();
  readonly #services: OutboxServices;
  readonly #handlers = new Map<string, (row: JobRow, signal: AbortSignal) => Promise<Delivery | Outcome>>();
  readonly #receivers = new Map<string, Receiver>();
  readonly #inFlight = new Map<string, { done: Promise<void>; stop: AbortController }>();
  /** Outside a server: the ids that this process queued, which are the only jobs that it may run. */
  readonly #localJobs: Set<string> | undefined;
  #passes: Promise<void> = Promise.resolve();
  #isPassQueued = false;
  #slowInFlight = 0;
  #timer: NodeJS.Timeout | undefined;
  #stage: "open" | "draining" | "closed" = "open";
  #isHandingOver = false;

  constructor(services: OutboxServices, isServer: boolean) {
    this.#services = services;
    this.#localJobs = isServer ? undefined : new Set();
    services.store.cluster.answer(TAKE_UP_JOBS, (names: string[]) => {
      if (this.#isHandingOver || this.#stage !== "open") return false;
      for (const name of names) this.#wake(name);
      return true;
    });
  }

  /** From now on, jobs that have not begun go to another node, whenever there is one that takes them. */
  handOver(): void {
    if (this.#isHandingOver) return;
    this.#isHandingOver = true;
    void this.#queuePass();
  }

  /** The handler returns the request to send, or the attempt's outcome. A throw is retried. */
  register<Payload>(kind: string, handler: (job: Job<Payload>) => Promise<Delivery | Outcome>): void {
    const { store, journal } = this.#services;
    this.#handlers.set(kind, async ({ id, session_id, sealed, attempts }, signal) =>
      handler({
        id,
        sessionId: session_id ?? undefined,
        payload: JSON.parse(store.keyring.open(sealed)),
        attempt: attempts + 1,
        signal,
        replacePayload: (payload) =>
          journal.run((database) => updateRows(database, "outbox", { id }, { sealed: this.#seal(payload) })),
      }),
    );
  }

  /** Nothing is stored until the step runs. The payloads are copied now. */
  enqueue(...jobs: NewJob[]): JournalStep {
    const now = new Date().toISOString();
    const fresh = { status: "pending", attempts: 0, log: "[]", due_at: now, created_at: now } as const;
    const rows = jobs.map(({ id, kind, sessionId, receiver = kind, payload }) => ({
      id,
      kind,
      session_id: sessionId ?? null,
      receiver,
      sealed: this.#seal(payload),
    }));
    return async (transaction) => {
      for (const row of rows) {
        await insertIfNew(transaction, "outbox", { ...row, ...fresh });
        this.#localJobs?.add(row.id);
        afterCommit(transaction, () => this.#wake(row.receiver));
      }
    };
  }

  /** Sends a job again under the same id, with its attempt count reset. */
  async resend({ id, receiver }: Pick<JobRow, "id" | "receiver">): Promise<void> {
    await this.#inFlight.get(id)?.done;
    const change = { status: "pending", attempts: 0, due_at: new Date().toISOString() } as const;
    await this.#services.journal.run((database) => updateRows(database, "outbox", { id }, change));
    this.#wake(receiver);
  }

  /** Resumes the jobs that an earlier server, or another node, left. Call it once the handlers are registered. */
  async recover(): Promise<void> {
    for (const receiver of await waitingReceivers(this.#services.store.database)) this.#wake(receiver);
  }

  /** A server runs due jobs briefly, and leaves the rest to its next start. Any other process tries each job once. */
  async close(graceMs: number): Promise<void> {
    this.#stage = "draining";
    const stop = (): void => {
      this.#stage = "closed";
      for (const attempt of this.#inFlight.values()) attempt.stop.abort();
    };
    const timer = this.#localJobs ? undefined : setTimeout(stop, Math.min(graceMs, MAX_SERVER_DRAIN_MS));
    for (;;) {
      await this.#services.journal.settled();
      await this.#queuePass();
      if (this.#inFlight.size === 0) break;
      await Promise.race([...this.#inFlight.values()].map(({ done }) => done));
    }
    clearTimeout(timer);
    clearTimeout(this.#timer);
    stop();
  }

  #seal(payload: unknown): string {
    return this.#services.store.keyring.seal(JSON.stringify(payload ?? null));
  }

  #wake(name: string): void {
    const isSlow = this.slowKinds.has(name.split(" ", 1)[0] ?? "");
    const receiver = this.#receivers.get(name) ?? { dueAt: 0, inFlight: 0, isUnresponsive: false, isSlow };
    receiver.dueAt = 0;
    this.#receivers.set(name, receiver);
    void this.#queuePass();
  }

  #queuePass(): Promise<void> {
    if (this.#isPassQueued) return this.#passes;
    this.#isPassQueued = true;
    this.#passes = this.#passes.then(async () => {
      await new Promise(setImmediate);
      this.#isPassQueued = false;
      if (this.#stage !== "closed") await this.#pass();
    });
    return this.#passes;
  }

  /** Starts whatever is due and within the concurrency limits, and sets the timer for the rest. */
  async #pass(): Promise<void> {
    if (this.#isHandingOver) await this.#offerToPeer();
    let soonest = Number.POSITIVE_INFINITY;
    for (const [name, receiver] of [...this.#receivers]) {
      if (receiver.dueAt <= Date.now() && this.#hasCapacity(receiver)) {
        await this.#startDue(name, receiver).catch((err: unknown) => {
          this.#services.log.error({ err }, "The outbox could not be read.");
          receiver.dueAt = Date.now() + STORE_RETRY_MS;
        });
        // Moving it to the end makes receivers round-robin when capacity is short.
        this.#receivers.delete(name);
        if (receiver.inFlight > 0 || Number.isFinite(receiver.dueAt)) this.#receivers.set(name, receiver);
      }
      if (this.#hasCapacity(receiver)) soonest = Math.min(soonest, receiver.dueAt);
    }
    clearTimeout(this.#timer);
    if (this.#stage === "open" && Number.isFinite(soonest))
      this.#timer = setTimeout(() => void this.#queuePass(), Math.min(soonest - Date.now(), 60_000)).unref();
  }

  /** If that node stops too, it passes them on in turn. If it dies, every node looks for jobs. */
  async #offerToPeer(): Promise<void> {
    const { cluster } = this.#services.store;
    const peer = cluster.somePeer();
    const waiting = [...this.#receivers].filter(([, { dueAt }]) => Number.isFinite(dueAt));
    if (!peer || waiting.length === 0) return;
    for (const [, receiver] of waiting) receiver.dueAt = Number.POSITIVE_INFINITY;
    const names = waiting.map(([name]) => name);
    const isTaken = await cluster.ask(peer, TAKE_UP_JOBS, names).catch(() => false);
    if (isTaken !== true) for (const [, receiver] of waiting) receiver.dueAt = 0;
  }

  #hasCapacity({ inFlight, isUnresponsive, isSlow }: Receiver): boolean {
    return (
      this.#inFlight.size < MAX_IN_FLIGHT &&
      (!isSlow || this.#slowInFlight < MAX_SLOW_IN_FLIGHT) &&
      inFlight < (isUnresponsive ? MAX_PER_UNRESPONSIVE_RECEIVER : MAX_PER_RECEIVER)
    );
  }

  async #startDue(name: string, receiver: Receiver): Promise<void> {
    receiver.dueAt = Number.POSITIVE_INFINITY;
    if (this.#localJobs?.size === 0) return;
    const among = this.#localJobs && [...this.#localJobs];
    for (const { id, due_at } of await nextJobs(this.#services.store.database, name, MAX_PER_RECEIVER + 1, among)) {
      if (this.#inFlight.has(id)) continue;
      const dueAt = Date.parse(due_at);
      if (dueAt > Date.now() || !this.#hasCapacity(receiver) || this.#stage === "closed") {
        receiver.dueAt = Math.min(receiver.dueAt, dueAt);
        return;
      }
      this.#start(id, name, receiver);
    }
  }

  #start(id: string, name: string, receiver: Receiver): void {
    const stop = new AbortController();
    receiver.inFlight++;
    if (receiver.isSlow) this.#slowInFlight++;
    const done = this.#attemptIfUnclaimed(id, receiver, stop.signal)
      .catch(async (err: unknown) => {
        this.#services.log.error({ err, job_id: id }, "An attempt of the outbox could not be recorded.");
        // The job is still due, and must not be sent in a loop while the store is down.
        await new Promise((resolve) => setTimeout(resolve, STORE_RETRY_MS));
      })
      .finally(() => {
        receiver.inFlight--;
        if (receiver.isSlow) this.#slowInFlight--;
        this.#inFlight.delete(id);
        if (this.#stage === "draining") this.#localJobs?.delete(id);
        this.#wake(name);
      });
    this.#inFlight.set(id, { done, stop });
  }

  async #attemptIfUnclaimed(id: string, receiver: Receiver, signal: AbortSignal): Promise<void> {
    const { cluster } = this.#services.store;
    if (!(await cluster.claim(jobClaim(id)).catch(unlessElsewhere))) return;
    await this.#attempt(id, receiver, signal).finally(() => cluster.release(jobClaim(id)));
  }

  async #attempt(id: string, receiver: Receiver, signal: AbortSignal): Promise<void> {
    const { store, journal, log } = this.#services;
    const row = await findRow(store.database, "outbox", { id });
    if (!row?.due_at || Date.parse(row.due_at) > Date.now()) return;
    const startedAt = new Date();
    const { outcome, error, responseStatus, retryAfterMs } = await this.#run(row, signal);
    // An attempt that a shutdown aborted stays due for the next start.
    if (signal.aborted && outcome !== "delivered") return;
    if (outcome === "postponed") {
      const due_at = new Date(Date.now() + (retryAfterMs ?? STORE_RETRY_MS)).toISOString();
      return void (await journal.run((database) => updateRows(database, "outbox", { id }, { due_at })));
    }
    receiver.isUnresponsive = outcome === "retry" && responseStatus === undefined;

    const attempts = row.attempts + 1;
    const status = outcome !== "retry" ? outcome : attempts < MAX_ATTEMPTS ? "pending" : "failed";
    const duration_ms = Date.now() - startedAt.getTime();
    const attempt: JobAttempt = { at: startedAt.toISOString(), duration_ms, response_status: responseStatus, error };
    if (status === "failed" || (status === "pending" && attempts === 1)) {
      const problem = status === "failed" ? "A delivery was given up." : "A delivery failed.";
      log.warn({ job_id: id, kind: row.kind, session_id: row.session_id, error }, problem);
    }
    const change = {
      status,
      attempts,
      log: JSON.stringify([...JSON.parse(row.log), attempt].slice(-ATTEMPTS_LOGGED)),
      due_at: status === "pending" ? new Date(Date.now() + backoffMs(attempts, retryAfterMs)).toISOString() : null,
    } as const;
    await journal.run((database) => updateRows(database, "outbox", { id }, change));
  }

  async #run(row: JobRow, signal: AbortSignal): Promise<Outcome> {
    const handler = this.#handlers.get(row.kind);
    if (!handler) return { outcome: "retry", error: `Nothing handles jobs of the kind "${row.kind}".` };
    try {
      const result = await untilAborted(handler(row, signal), signal);
      return "outcome" in result ? result : await send(this.#services.egress, result, signal);
    } catch (error) {
      return { outcome: "retry", error: messageOf(error) };
    }
  }
}
