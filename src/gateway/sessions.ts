import { CHANNELS, type Channel, isSpoken, resolveCaller } from "../definitions/caller.ts";
import { notFound } from "../definitions/errors.ts";
import type { JsonObject } from "../definitions/json.ts";
import type { Changes } from "../definitions/record.ts";
import { storeFetched } from "../store/assistant-versions.ts";
import type { Journal, JournalStep } from "../store/journal.ts";
import { newSessionId } from "../store/session-id.ts";
import {
  closeSession,
  findSession,
  findUnsettled,
  forgetOwnSecrets,
  readRecord,
  type SessionRecord,
  type SessionRow,
} from "../store/session-records.ts";
import { LiveSession, type Saver, type SessionServices } from "./live-session.ts";
import { askStartWebhook } from "./start-webhook.ts";

export interface SessionRequest {
  assistantId: string;
  channel: Channel;
  /** The far end's phone number or messaging address. */
  contact?: string;
  /** The assistant's end of a phone call. */
  ownNumber?: string;
  identifier?: string;
  variables?: JsonObject;
  /** Speech that is not set up is refused on the socket, which can still carry text. */
  mayLackSpeech?: boolean;
}

/** Adds work to the transaction that saves a conversation's changes. `event` marks its first and its closing save. */
export type SaveObserver = (
  session: LiveSession,
  changes: Changes,
  event: "started" | "ended" | undefined,
) => JournalStep | undefined;

const SWEEP_INTERVAL_MS = 15_000;
const IDLE_IN_MEMORY_MS = 120_000;
const IDLE_WITH_CONNECTIONS_MS = 1_800_000;
/** Longer than any work that a session can have in flight. */
const WITHDRAWN_FOR_MS = 3_600_000;

/** The conversations in memory. Any other is resumed from its record when it is asked for. */
export class Sessions {
  readonly observers: SaveObserver[] = [];
  readonly #services: SessionServices;
  readonly #journal: Journal;
  readonly #live = new Map<string, LiveSession>();
  readonly #resuming = new Map<string, Promise<LiveSession>>();
  /** When each erased session was withdrawn. */
  readonly #withdrawn = new Map<string, number>();
  readonly #sweeper = setInterval(() => this.#sweep(), SWEEP_INTERVAL_MS).unref();

  constructor(services: SessionServices, journal: Journal) {
    this.#services = services;
    this.#journal = journal;
  }

  get liveCount(): number {
    return this.#live.size;
  }

  /** Resolves once the session is recorded. It has said nothing yet. */
  async start(request: SessionRequest): Promise<LiveSession> {
    const { store, versions, voices } = this.#services;
    const { channel, contact, identifier } = request;
    const createdAt = new Date();
    const id = newSessionId(createdAt.getTime());
    const caller = resolveCaller(id, channel, { contact, identifier });
    const asked = { assistantId: request.assistantId, variables: request.variables ?? {} };
    const { assistantId, variables } = await askStartWebhook(this.#services, asked, caller, request.ownNumber);
    const resolved = await versions.forNewSession(assistantId, caller, variables);
    const { versionId, fetched } = resolved;
    if (isSpoken(channel) && !request.mayLackSpeech)
      await voices.assertSetUp(resolved.runnable.compiled.agent.definition);
    const row: SessionRow = {
      id,
      assistant_id: assistantId,
      version_id: versionId,
      fetched_hash: fetched?.hash ?? null,
      sealed: fetched ? store.keyring.seal(JSON.stringify(fetched.secrets)) : null,
      channel,
      caller_number: caller.number ?? null,
      caller_identifier: caller.identifier ?? null,
      status: "active",
      end_reason: null,
      created_at: createdAt.toISOString(),
      ended_at: null,
    };
    const session = await LiveSession.begin(this.#services, row, resolved, variables, this.#saverFor(row, true));
    session.ownNumber = request.ownNumber;
    this.#journal.openSession(row);
    // It was stored when it was compiled, but may since have been deleted with the last session that ran it.
    const definition = fetched && JSON.stringify(resolved.runnable.compiled.agent.definition);
    await Promise.all([
      session.conversation.save(),
      definition && this.#journal.run((transaction) => storeFetched(transaction, fetched.hash, definition)),
    ]);
    this.#live.set(id, session);
    session.warmUp();
    return session;
  }

  /** Throws `not_found`. The session may have ended. */
  get(id: string): LiveSession | Promise<LiveSession> {
    const live = this.#live.get(id);
    if (live) {
      live.lastUsedAt = Date.now();
      return live;
    }
    const resuming = this.#resuming.get(id) ?? this.#resume(id).finally(() => this.#resuming.delete(id));
    this.#resuming.set(id, resuming);
    return resuming;
  }

  /** The record as it stands, with a turn in progress. */
  async record(id: string): Promise<SessionRecord> {
    const live = this.#live.get(id);
    if (live && !live.conversation.isAtRest) await live.conversation.save();
    const row = await this.#row(id);
    return readRecord(this.#services.store, row);
  }

  /** Ends these sessions unrecorded and has `remove` delete them. Nothing that they had in flight is saved afterwards. */
  async withdraw(ids: readonly string[], remove: () => Promise<void>): Promise<void> {
    for (const id of ids) this.#withdrawn.set(id, Date.now());
    try {
      await Promise.allSettled(ids.map((id) => this.#resuming.get(id)));
      const live = ids.flatMap((id) => this.#live.get(id) ?? []);
      for (const id of ids) this.#drop(id);
      await Promise.allSettled(live.map(({ conversation }) => conversation.end("erased")));
      await remove();
    } catch (error) {
      for (const id of ids) this.#withdrawn.delete(id);
      throw error;
    }
  }

  /** Settles what a crash left open. Only for a process that has the store to itself. */
  async recover(): Promise<void> {
    const { store, log } = this.#services;
    const settle = async ({ id }: SessionRow): Promise<void> => {
      const { conversation, caller } = await this.get(id);
      await (isSpoken(caller.channel) && !conversation.ended
        ? conversation.end("gateway_restarted")
        : conversation.save());
      this.#drop(id);
    };
    const unsettled = await findUnsettled(store, CHANNELS.filter(isSpoken));
    await Promise.all(
      unsettled.map((row) =>
        settle(row).catch((err: unknown) =>
          log.error({ err, session_id: row.id }, "A session could not be recovered."),
        ),
      ),
    );
  }

  /** Ends voice calls, and gives turns and writes in flight until the deadline to finish. Chats stay open. */
  async close(deadlineMs: number): Promise<void> {
    clearInterval(this.#sweeper);
    const sessions = [...this.#live.values()];
    await Promise.allSettled(
      sessions
        .filter(({ caller }) => isSpoken(caller.channel))
        .map(({ conversation }) => conversation.end("gateway_stopped")),
    );
    const deadline = Date.now() + deadlineMs;
    while (sessions.some(({ conversation }) => !conversation.isAtRest) && Date.now() < deadline) {
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
    for (const { conversation } of sessions) conversation.interrupt();
    await new Promise(setImmediate);
    await Promise.all([this.#journal.settled(), ...sessions.map((session) => session.release())]);
  }

  async #row(id: string): Promise<SessionRow> {
    await this.#journal.settled();
    const row = await findSession(this.#services.store, id);
    if (!row || this.#withdrawn.has(id)) throw notFound("session", id);
    return row;
  }

  async #resume(id: string): Promise<LiveSession> {
    const row = await this.#row(id);
    const session = await LiveSession.resume(this.#services, row, this.#saverFor(row, false));
    this.#live.set(id, session);
    return session;
  }

  /** Saves a session's changes, with whatever must commit together with them. */
  #saverFor(row: SessionRow, isNew: boolean): Saver {
    let stage: "new" | "open" | "closed" = isNew ? "new" : row.status === "ended" ? "closed" : "open";
    return async (session, changes, ownSteps) => {
      if (this.#withdrawn.has(row.id)) return;
      const reason = changes.state.value.end_reason;
      const before = stage;
      const event = stage === "new" ? "started" : stage === "open" && reason !== undefined ? "ended" : undefined;
      if (event) stage = event === "started" ? "open" : "closed";
      const steps = [...ownSteps];
      for (const observe of this.observers) {
        const step = observe(session, changes, event);
        if (step) steps.push(step);
      }
      if (event === "ended") steps.push(closeSession(row.id, reason ?? ""));
      else if (stage === "closed") steps.push(forgetOwnSecrets(row.id));
      try {
        await this.#journal.save(row, changes, steps);
      } catch (error) {
        if (event) stage = before;
        throw error;
      }
      if (stage === "closed") setImmediate(() => this.#releaseIfDone(session));
    };
  }

  #drop(id: string): void {
    const session = this.#live.get(id);
    this.#live.delete(id);
    if (session?.keepsThings) void session.release();
  }

  #releaseIfDone({ id, conversation }: LiveSession): void {
    if (conversation.ended && conversation.isAtRest) this.#drop(id);
  }

  #sweep(): void {
    for (const [id, at] of this.#withdrawn) if (at < Date.now() - WITHDRAWN_FOR_MS) this.#withdrawn.delete(id);
    for (const session of this.#live.values()) {
      const { id, conversation, followers, lastUsedAt } = session;
      const idleSince = Date.now() - (session.keepsThings ? IDLE_WITH_CONNECTIONS_MS : IDLE_IN_MEMORY_MS);
      if (followers === 0 && lastUsedAt < idleSince && conversation.isAtRest) this.#drop(id);
      else this.#releaseIfDone(session);
    }
  }
}
