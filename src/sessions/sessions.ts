import { setTimeout as sleep } from "node:timers/promises";
import type { CompiledAgent } from "../agents/compile-agent.ts";
import type { Runnable } from "../agents/versions.ts";
import { CHANNELS, type Channel, canReconnect, isSpoken, resolveCaller } from "../definitions/caller.ts";
import { HeldElsewhere, notFound, unlessElsewhere } from "../lib/errors.ts";
import type { JsonObject } from "../lib/json.ts";
import { isDraftVersion, storeFetched } from "../store/agent-versions.ts";
import { sessionClaim } from "../store/cluster/claims.ts";
import type { Journal } from "../store/journal.ts";
import { newSessionId } from "../store/sessions/session-id.ts";
import { privateColumns } from "../store/sessions/session-privacy.ts";
import {
  findSession,
  findUnsettled,
  readRecord,
  type SessionRecord,
  type SessionRow,
} from "../store/sessions/session-records.ts";
import type { Quota } from "../workspaces/quota.ts";
import type { Intake } from "./intake.ts";
import type { LiveSession, SessionServices } from "./live-session.ts";
import { beginSession, resumeSession } from "./open-session.ts";
import { type SaveObserver, SessionSaves } from "./session-saves.ts";
import { askStartWebhook } from "./start-webhook.ts";

export interface SessionRequest {
  agentId: string;
  /** Runs in place of the published version. */
  draft?: CompiledAgent;
  channel: Channel;
  /** The far end's phone number or messaging address. */
  contact?: string;
  /** The agent's end of a phone call. */
  ownNumber?: string;
  identifier?: string;
  variables?: JsonObject;
  /** Speech that is not set up is refused on the socket, which can still carry text. */
  mayLackSpeech?: boolean;
}

const SWEEP_INTERVAL_MS = 15_000;
const IDLE_IN_MEMORY_MS = 120_000;
const IDLE_WITH_CONNECTIONS_MS = 1_800_000;
const RECOVERED_AT_ONCE = 200;
const SAVE_FOR_READER_MS = 750;
const JOINING_MS = 5000;

/** The conversations in memory. Any other is resumed from its record when it is asked for. */
export class Sessions {
  readonly observers: SaveObserver[] = [];
  readonly #services: SessionServices;
  readonly #journal: Journal;
  readonly #live = new Map<string, LiveSession>();
  readonly #resuming = new Map<string, Promise<LiveSession>>();
  /** Those whose claim is being released. */
  readonly #leaving = new Map<string, Promise<void>>();
  readonly #intake: Intake;
  readonly #quota: Quota;
  readonly #saves: SessionSaves;
  readonly #sweeper = setInterval(() => this.#sweep(), SWEEP_INTERVAL_MS).unref();
  #starting = 0;

  constructor(services: SessionServices, journal: Journal, intake: Intake, quota: Quota) {
    this.#quota = quota;
    this.#services = services;
    this.#journal = journal;
    this.#intake = intake;
    const { cluster } = services.store;
    this.#saves = new SessionSaves(journal, services.store, this.observers, (session) => this.#dropIfDone(session));
    cluster.answer("save session", (id: string) => this.#saveTurn(id));
    cluster.answer("give up session", (id: string) => this.#giveUp(id));
    cluster.answer("withdraw sessions", (ids: string[]) => this.#withdrawHere(ids));
    cluster.answer("readmit sessions", (ids: string[]) => this.#saves.readmit(ids));
    cluster.on("expelled", () => this.#abandonAll());
  }

  get liveCount(): number {
    return this.#live.size;
  }

  get inMemory(): LiveSession[] {
    return [...this.#live.values()];
  }

  /** A start, a call, a turn or a write is under way. */
  get areBusy(): boolean {
    const isBusy = ({ isOnCall, isJoining, conversation }: LiveSession): boolean =>
      isOnCall || isJoining || !conversation.isAtRest;
    return this.#starting > 0 || this.inMemory.some(isBusy);
  }

  /** Resolves once the session is recorded. It has said nothing yet. */
  async start(request: SessionRequest): Promise<LiveSession> {
    this.#intake.admit(request.channel);
    this.#starting++;
    try {
      return await this.#beginWithinLimits(request);
    } finally {
      this.#starting--;
    }
  }

  async #beginWithinLimits(request: SessionRequest): Promise<LiveSession> {
    this.#services.costs.budget.admit();
    const release = await this.#quota.admit(request.channel);
    if (!release) return this.#begin(request);
    const session = await this.#begin(request).catch((error: unknown) => {
      release();
      throw error;
    });
    // Its slot is this node's, so it stays here.
    session.isPinned = true;
    session.conversation.subscribe(({ type }) => type === "session_end" && release());
    return session;
  }

  async #begin(request: SessionRequest): Promise<LiveSession> {
    const { store, versions, voices } = this.#services;
    const { channel, contact, identifier, ownNumber } = request;
    const createdAt = new Date();
    const id = newSessionId(createdAt.getTime());
    const caller = resolveCaller(id, channel, { contact, identifier });
    const asked = { agentId: request.agentId, variables: request.variables ?? {} };
    const first = request.draft ? versions.ofDraft(request.draft, id) : await versions.published(asked.agentId, caller);
    const { agentId, variables: given } = await askStartWebhook(this.#services, first, asked, caller, ownNumber);
    const chosen = agentId === asked.agentId ? first : await versions.published(agentId, caller);
    const resolved = await versions.forParty(chosen, { caller, variables: given });
    // A start webhook that the agent's URL names is known only now.
    const { source, start_webhook } = chosen.runnable.compiled.agent.definition;
    const { variables } =
      source && !start_webhook && chosen === first
        ? await askStartWebhook(this.#services, resolved, { agentId, variables: given }, caller, ownNumber)
        : { variables: given };
    const { versionId, fetched } = resolved;
    if (isSpoken(channel) && !request.mayLackSpeech)
      await voices.assertSetUp(resolved.runnable.compiled.agent.definition);
    const row: SessionRow = {
      id,
      assistant_id: agentId,
      version_id: versionId,
      experiment_id: chosen.experimentId ?? null,
      fetched_hash: fetched?.hash ?? null,
      sealed: fetched ? store.keyring.seal(JSON.stringify(fetched.secrets)) : null,
      channel,
      caller_number: caller.number ?? null,
      caller_identifier: caller.identifier ?? null,
      status: "active",
      end_reason: null,
      created_at: createdAt.toISOString(),
      ended_at: null,
      retention_days: resolved.runnable.compiled.agent.definition.retention_days ?? null,
    };
    const session = await beginSession(this.#services, row, resolved, variables, this.#saves.saverFor(row, true));
    session.ownNumber = ownNumber;
    const { privacy } = session.conversation.state;
    this.#journal.openSession(Object.assign(row, privateColumns(store.keyring, { privacy, caller })));
    const keep = (key: string, { compiled }: Runnable): Promise<unknown> =>
      this.#journal.run((transaction) => storeFetched(transaction, key, JSON.stringify(compiled.agent.definition)));
    await Promise.all([
      session.conversation.save(),
      // It was stored when it was compiled, but may since have been deleted with the last session that ran it.
      fetched && keep(fetched.hash, resolved.runnable),
      isDraftVersion(versionId) && keep(versionId, chosen.runnable),
    ]).catch((error: unknown) => {
      // The commit may have gone through unheard, and a claimed call is never closed.
      void this.#drop(id);
      throw error;
    });
    this.#live.set(id, session);
    this.#services.monitor.metrics.sessionsStarted.add(1, channel);
    session.warmUp();
    if (!isSpoken(channel)) return session;
    this.#intake.calls.add(id);
    session.joinsBy = Date.now() + JOINING_MS;
    return session;
  }

  /** Throws `not_found`, or `HeldElsewhere`. The session may have ended. */
  get(id: string): LiveSession | Promise<LiveSession> {
    const live = this.#live.get(id);
    if (live && this.#intake.isClosed && this.#mayLeave(live)) void this.#drop(id);
    else if (live) {
      live.lastUsedAt = Date.now();
      return live;
    }
    const resuming = this.#resuming.get(id) ?? this.#resume(id).finally(() => this.#resuming.delete(id));
    this.#resuming.set(id, resuming);
    return resuming;
  }

  /** As `get`, but a session that another node has, and can spare, moves here. */
  async fetch(id: string): Promise<LiveSession> {
    try {
      return await this.get(id);
    } catch (error) {
      if (!(error instanceof HeldElsewhere) || this.#intake.isClosed) throw error;
      if ((await this.#services.store.cluster.ask(error.nodeId, "give up session", id)) === false) throw error;
      return this.get(id);
    }
  }

  /** The record as it stands, with a turn in progress. */
  async record(id: string): Promise<SessionRecord> {
    const { store } = this.#services;
    const holder = this.#live.has(id) ? undefined : await store.cluster.holderOf(sessionClaim(id));
    const saving = holder ? store.cluster.ask(holder, "save session", id) : this.#saveTurn(id);
    // If its node does not answer, or cannot write, what it last saved is all that there is.
    await Promise.race([saving.catch(() => {}), sleep(SAVE_FOR_READER_MS, null, { ref: false })]);
    return readRecord(store, await this.#row(id));
  }

  /** Ends these sessions unrecorded and has `remove` delete them. Nothing that they had in flight is saved afterwards. */
  async withdraw(ids: readonly string[], remove: () => Promise<void>): Promise<void> {
    const { cluster } = this.#services.store;
    try {
      await Promise.all([this.#withdrawHere(ids), cluster.askAll("withdraw sessions", [...ids])]);
      await remove();
    } catch (error) {
      this.#saves.readmit(ids);
      await cluster.announce("readmit sessions", [...ids]);
      throw error;
    }
  }

  /** Settles what a crash left open: this server's own on SQLite, or any node's on PostgreSQL. */
  async recover(): Promise<void> {
    const { store, log } = this.#services;
    const settle = async ({ id }: SessionRow): Promise<void> => {
      const session = await this.get(id);
      await (store.cluster.isShared ? session.conversation.save() : endIfCall(session));
      if (this.#isIdle(session)) await this.#drop(id);
    };
    const unsettled = await findUnsettled(store, CHANNELS.filter(isSpoken));
    const failed = (id: string) => (err: unknown) =>
      log.error({ err, session_id: id }, "A session could not be recovered.");
    for (let at = 0; at < unsettled.length && !this.#intake.isClosed; at += RECOVERED_AT_ONCE) {
      const slice = unsettled.slice(at, at + RECOVERED_AT_ONCE);
      await Promise.all(slice.map((row) => settle(row).catch(unlessElsewhere).catch(failed(row.id))));
    }
  }

  /** Leaves the sessions that nothing holds here to other nodes, or to the next start. */
  releaseIdle(): void {
    for (const session of this.#live.values()) if (this.#mayLeave(session)) void this.#drop(session.id);
  }

  /** Ends voice calls, and gives turns and writes in flight until the deadline to finish. Chats stay open. */
  async close(deadlineMs: number): Promise<void> {
    clearInterval(this.#sweeper);
    const sessions = [...this.#live.values()];
    // On PostgreSQL, a browser that has yet to connect can do so to another node.
    const isCall = (session: LiveSession): boolean =>
      this.#services.store.cluster.isShared ? session.isOnCall : isSpoken(session.caller.channel);
    await Promise.allSettled(sessions.filter(isCall).map(({ conversation }) => conversation.end("gateway_stopped")));
    const deadline = Date.now() + deadlineMs;
    while (sessions.some(({ conversation }) => !conversation.isAtRest) && Date.now() < deadline) await sleep(20);
    for (const { conversation } of sessions) conversation.interrupt();
    await new Promise(setImmediate);
    await this.#saves.close();
    await Promise.all(
      sessions.map((session) => (session.conversation.isAtRest ? this.#drop(session.id) : session.release())),
    );
  }

  async #row(id: string): Promise<SessionRow> {
    const row = await findSession(this.#services.store, id);
    if (!row || this.#saves.isWithdrawn(id)) throw notFound("session", id);
    return row;
  }

  async #resume(id: string): Promise<LiveSession> {
    const { cluster } = this.#services.store;
    await this.#leaving.get(id);
    // A live call must be reached even when every node is stopping.
    const holder = this.#intake.isClosed && (await cluster.holderOf(sessionClaim(id)));
    if (holder) throw new HeldElsewhere(holder);
    this.#intake.assertOpen();
    // A claim is the node's, so taking and releasing another workspace's would free a live session.
    if (cluster.isShared) await this.#row(id);
    const { nodeId } = cluster;
    const claimed = await cluster.claim(sessionClaim(id));
    let session: LiveSession;
    try {
      await this.#journal.settled(id);
      const row = await this.#row(id);
      session = await resumeSession(this.#services, row, this.#saves.saverFor(row, false, nodeId));
    } catch (error) {
      await cluster.release(sessionClaim(id));
      throw error;
    }
    // Expelled meanwhile, this node has no claim, and could save nothing of the session.
    if (nodeId !== cluster.nodeId) return this.#resume(id);
    this.#live.set(id, session);
    if (isSpoken(session.caller.channel) && !session.conversation.ended) this.#intake.calls.add(id);
    // A line lives in one node's memory. A browser that had not begun may still connect.
    const hasLostLine =
      !canReconnect(session.caller.channel) || (claimed === "inherited" && session.conversation.state.turns > 0);
    if (cluster.isShared && hasLostLine && isSpoken(session.caller.channel)) await endIfCall(session);
    return session;
  }

  async #saveTurn(id: string): Promise<void> {
    const session = this.#live.get(id);
    // A call's cost grows between its turns too.
    if (session && (session.isOnCall || !session.conversation.isAtRest)) await session.conversation.save();
    await this.#journal.settled(id);
  }

  async #withdrawHere(ids: readonly string[]): Promise<void> {
    this.#saves.withdraw(ids);
    await Promise.allSettled(ids.map((id) => this.#resuming.get(id)));
    const live = ids.flatMap((id) => this.#live.get(id) ?? []);
    await Promise.allSettled(live.flatMap(({ id, conversation }) => [this.#drop(id), conversation.end("erased")]));
    await this.#journal.settled();
  }

  /** True unless the session must stay here. */
  async #giveUp(id: string): Promise<boolean> {
    const session = this.#live.get(id);
    const hasState = session?.hasOpenResources && session.conversation.state.turns > 0;
    if (this.#resuming.has(id) || (session && (hasState || session.isPinned || !this.#isIdle(session)))) return false;
    await this.#drop(id);
    return true;
  }

  /** Others have taken over, and nothing of these sessions can be saved from here any more. */
  #abandonAll(): void {
    const sessions = [...this.#live.values()];
    this.#live.clear();
    for (const session of sessions) {
      this.#intake.calls.delete(session.id);
      session.conversation.end("gateway_restarted").catch(() => {});
      void session.release();
    }
  }

  #isIdle(session: LiveSession): boolean {
    return (
      session.followers === 0 && !session.isOnCall && session.conversation.isAtRest && !this.#saves.isBehind(session)
    );
  }

  #mayLeave(session: LiveSession): boolean {
    return this.#isIdle(session) && !session.isJoining && !session.isPinned;
  }

  #drop(id: string): Promise<unknown> | undefined {
    const { cluster } = this.#services.store;
    const session = this.#live.get(id);
    this.#live.delete(id);
    this.#intake.calls.delete(id);
    const closing = session?.hasOpenResources ? session.release() : undefined;
    if (!cluster.isShared) return closing;
    const leaving = this.#journal.settled().then(() => cluster.release(sessionClaim(id)));
    this.#leaving.set(id, leaving);
    void leaving.then(() => this.#leaving.get(id) === leaving && this.#leaving.delete(id));
    return Promise.all([closing, leaving]);
  }

  #dropIfDone(session: LiveSession): void {
    const { id, conversation } = session;
    const isDone = conversation.ended && conversation.isAtRest && !this.#saves.isBehind(session);
    if (isDone && this.#live.get(id) === session) void this.#drop(id);
  }

  #sweep(): void {
    for (const session of this.#live.values()) {
      const idleSince = Date.now() - (session.hasOpenResources ? IDLE_WITH_CONNECTIONS_MS : IDLE_IN_MEMORY_MS);
      if (session.lastUsedAt < idleSince && !session.isPinned && this.#isIdle(session)) void this.#drop(session.id);
      else this.#dropIfDone(session);
    }
  }
}

function endIfCall({ conversation, caller }: LiveSession): Promise<void> {
  return isSpoken(caller.channel) && !conversation.ended ? conversation.end("gateway_restarted") : conversation.save();
}
