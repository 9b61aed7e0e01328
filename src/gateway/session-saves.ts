import { LRUCache } from "lru-cache";
import type { Changes } from "../definitions/record.ts";
import type { Cluster } from "../store/cluster/cluster.ts";
import { storeUnavailable } from "../store/faults.ts";
import type { Journal, JournalStep } from "../store/journal.ts";
import { closeSession, forgetOwnSecrets, type SessionRow } from "../store/session-records.ts";
import type { LiveSession, Saver } from "./live-session.ts";

/** Adds work to the transaction that saves a conversation's changes. `event` marks its first and its closing save. */
export type SaveObserver = (
  session: LiveSession,
  changes: Changes,
  event: "started" | "ended" | undefined,
) => JournalStep | undefined;

/** Longer than any work that a session can have in flight. */
const WITHDRAWN_FOR_MS = 3_600_000;
const RETRY_MS = 500;

/** Saves sessions' changes with whatever must commit together with them, and catches up after an outage. */
export class SessionSaves {
  readonly #journal: Journal;
  readonly #cluster: Cluster;
  readonly #observers: readonly SaveObserver[];
  readonly #onClosed: (session: LiveSession) => void;
  readonly #withdrawn = new LRUCache<string, true>({ ttl: WITHDRAWN_FOR_MS, ttlAutopurge: true });
  /** Their latest save failed. */
  readonly #behind = new Set<LiveSession>();
  #retry: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(
    journal: Journal,
    cluster: Cluster,
    observers: readonly SaveObserver[],
    onClosed: (session: LiveSession) => void,
  ) {
    this.#journal = journal;
    this.#cluster = cluster;
    this.#observers = observers;
    this.#onClosed = onClosed;
  }

  /** `nodeId` is who this node was when it claimed the session. */
  saverFor(row: SessionRow, isNew: boolean, nodeId: string = this.#cluster.nodeId): Saver {
    let stage: "new" | "open" | "closed" = isNew ? "new" : row.status === "ended" ? "closed" : "open";
    return async (session, changes, ownSteps) => {
      if (nodeId !== this.#cluster.nodeId) {
        this.#behind.delete(session);
        throw storeUnavailable("The conversation could not be recorded", "another node has taken it over");
      }
      if (this.#withdrawn.has(row.id)) return void this.#behind.delete(session);
      const reason = changes.state.value.end_reason;
      const before = stage;
      const event = stage === "new" ? "started" : stage === "open" && reason !== undefined ? "ended" : undefined;
      if (event) stage = event === "started" ? "open" : "closed";
      const steps = [...ownSteps];
      for (const observe of this.#observers) {
        const step = observe(session, changes, event);
        if (step) steps.push(step);
      }
      if (event === "ended") steps.push(closeSession(row.id, reason ?? ""));
      else if (stage === "closed") steps.push(forgetOwnSecrets(row.id));
      try {
        await this.#journal.save(row, changes, steps);
      } catch (error) {
        if (event) stage = before;
        // A session that could not be started has been refused, and has nothing to catch up on.
        if (before !== "new") this.#catchUpLater(session);
        throw error;
      }
      if (stage === "closed") setImmediate(() => this.#onClosed(session));
    };
  }

  isBehind(session: LiveSession): boolean {
    return this.#behind.has(session);
  }

  isWithdrawn(id: string): boolean {
    return this.#withdrawn.has(id);
  }

  withdraw(ids: readonly string[]): void {
    for (const id of ids) this.#withdrawn.set(id, true);
  }

  readmit(ids: readonly string[]): void {
    for (const id of ids) this.#withdrawn.delete(id);
  }

  /** Makes a last attempt for those that are behind. */
  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#retry);
    await this.#catchUp();
    await this.#journal.settled();
  }

  #catchUpLater(session: LiveSession): void {
    this.#behind.add(session);
    if (this.#retry || this.#isClosed) return;
    this.#retry = setTimeout(() => {
      this.#retry = undefined;
      void this.#catchUp();
    }, RETRY_MS).unref();
  }

  #catchUp(): Promise<unknown> {
    return Promise.allSettled(
      [...this.#behind].map((session) => session.conversation.save().then(() => this.#behind.delete(session))),
    );
  }
}
