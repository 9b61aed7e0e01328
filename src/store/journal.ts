import { LRUCache } from "lru-cache";
import type { Changes, Row } from "../definitions/record.ts";
import { type Series, seriesOf } from "./call-series.ts";
import { sessionClaim } from "./cluster/claims.ts";
import { storeUnavailable } from "./faults.ts";
import type { Store } from "./store.ts";
import type { Database, Tables } from "./tables.ts";
import { Upsert } from "./upsert.ts";

/** Work that commits, or fails, together with a conversation's changes. */
export type JournalStep = (transaction: Database) => Promise<unknown>;

const DEADLOCK = "40P01";

const waitingForCommit = new WeakMap<Database, (() => void)[]>();

/** For a step: runs `callback` once its transaction has committed. */
export function afterCommit(transaction: Database, callback: () => void): void {
  const callbacks = waitingForCommit.get(transaction);
  if (callbacks) callbacks.push(callback);
  else setImmediate(callback);
}

const upserts = {
  sessions: new Upsert("sessions", ["id"], ["status"]),
  states: new Upsert("session_states", ["session_id"], ["updated_at", "body", "sealed"]),
  entries: new Upsert("entries", ["session_id", "seq"], ["body", "sealed"]),
  calls: new Upsert("tool_calls", ["session_id", "seq"], ["entry", "series", "status", "latency_ms", "body", "sealed"]),
  series: new Upsert("call_series", ["id"], []),
  settings: new Upsert("settings", ["name"], ["value"]),
  claims: new Upsert("claims", ["name"], []),
};

class Batch {
  readonly sessions: Tables["sessions"][] = [];
  readonly states = new Map<string, Tables["session_states"]>();
  readonly entries = new Map<string, Tables["entries"]>();
  readonly calls = new Map<string, Tables["tool_calls"]>();
  /** Those that are not known to be stored. */
  readonly newSeries = new Map<string, { key: string; series: Series }>();
  readonly steps: JournalStep[] = [];
  readonly committed: Promise<void>;
  /** Who the node was when the batch was opened. */
  readonly nodeId: string;

  constructor(nodeId: string, commit: (batch: Batch) => Promise<void>) {
    this.nodeId = nodeId;
    this.committed = commit(this);
  }
}

/** Writes the changes of all conversations, one transaction for all that arrive in one pass of the event loop. */
export class Journal {
  readonly #store: Store;
  readonly #storedSeries = new LRUCache<string, string>({ max: 2000 });
  #open: Batch | undefined;
  #hasFailed = false;
  #latest: Promise<void> = Promise.resolve();

  constructor(store: Store) {
    this.#store = store;
  }

  /** The row, and this node's claim on it, commit with the session's first `save`. */
  openSession(row: Tables["sessions"]): void {
    this.#batch().sessions.push(row);
  }

  save(
    { id: session_id, assistant_id, channel }: Tables["sessions"],
    { state, entries, calls }: Changes,
    steps: readonly JournalStep[] = [],
  ): Promise<void> {
    const batch = this.#batch();
    const canResume = state.value.end_reason === undefined;
    const encode = <T>({ value, masked }: Row<T>): { body: string; sealed: string | null } => ({
      body: JSON.stringify(masked ?? value),
      sealed: masked && canResume ? this.#store.keyring.seal(JSON.stringify(value)) : null,
    });
    batch.states.set(session_id, { session_id, updated_at: new Date().toISOString(), ...encode(state) });
    for (const row of entries)
      batch.entries.set(`${row.value.seq}${session_id}`, { session_id, seq: row.value.seq, ...encode(row) });
    for (const row of calls) {
      const { seq, entry, name, status, started_at, latency_ms, repeat_of } = row.value;
      batch.calls.set(`${seq}${session_id}`, {
        session_id,
        seq,
        entry,
        series: this.#seriesId(batch, { assistant_id, tool: name, status, channel }),
        status,
        started_at,
        // The column feeds the percentiles, and a repeat never ran.
        latency_ms: repeat_of === undefined ? latency_ms : null,
        ...encode(row),
      });
    }
    batch.steps.push(...steps);
    return batch.committed;
  }

  /** Commits a step that belongs to no save, after all that was passed so far. */
  run(step: JournalStep): Promise<void> {
    const batch = this.#batch();
    batch.steps.push(step);
    return batch.committed;
  }

  /** Resolves once all that was passed so far has been written, or has failed. */
  settled(): Promise<void> {
    return this.#latest;
  }

  /** After a failure it tries a write of its own, since a node that is not ready is sent no other. */
  async isWritable(): Promise<boolean> {
    const probe = (transaction: Database): Promise<void> =>
      upserts.settings.run(transaction, [{ name: "probed_at", value: new Date().toISOString() }]);
    if (this.#hasFailed) await this.run(probe).catch(() => {});
    return !this.#hasFailed;
  }

  #seriesId(batch: Batch, fields: Omit<Series, "id">): string {
    const key = `${fields.assistant_id} ${fields.status} ${fields.channel} ${fields.tool}`;
    const stored = this.#storedSeries.get(key);
    if (stored) return stored;
    const series = seriesOf(fields);
    batch.newSeries.set(series.id, { key, series });
    return series.id;
  }

  #batch(): Batch {
    if (this.#open) return this.#open;
    const previous = this.#latest;
    this.#open = new Batch(this.#store.cluster.nodeId, async (batch) => {
      await new Promise(setImmediate);
      await previous;
      this.#open = undefined;
      await this.#commit(batch);
    });
    this.#latest = this.#open.committed.catch(() => {});
    return this.#open;
  }

  async #commit(batch: Batch, mayRetry: boolean = true): Promise<void> {
    const { sessions, states, entries, calls, newSeries, steps, nodeId } = batch;
    const { database, cluster } = this.#store;
    const callbacks: (() => void)[] = [];
    try {
      // A session has one owner, so the journals of different nodes need not take turns.
      await database
        .transaction()
        .setIsolationLevel("read committed")
        .execute(async (transaction) => {
          if (cluster.fence) {
            await cluster.fence(transaction, nodeId);
            await upserts.claims.run(
              transaction,
              sessions.map(({ id }) => ({ name: sessionClaim(id), node_id: nodeId })),
            );
          }
          await upserts.sessions.run(transaction, sessions);
          await upserts.states.run(transaction, [...states.values()]);
          await upserts.entries.run(transaction, [...entries.values()]);
          await upserts.calls.run(transaction, [...calls.values()]);
          for (const [, { series }] of [...newSeries].sort()) await upserts.series.run(transaction, [series]);
          if (steps.length > 0) waitingForCommit.set(transaction, callbacks);
          for (const step of steps) await step(transaction);
        });
    } catch (cause) {
      if (mayRetry && Object(cause).code === DEADLOCK) return this.#commit(batch, false);
      this.#hasFailed = true;
      throw storeUnavailable("The conversation could not be recorded", cause);
    }
    this.#hasFailed = false;
    for (const [id, { key }] of newSeries) this.#storedSeries.set(key, id);
    for (const callback of callbacks) callback();
  }
}
