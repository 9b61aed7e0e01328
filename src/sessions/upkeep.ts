import type { Logger } from "pino";
import { CHANNELS, type Channel, channelTraits, isSpoken } from "../definitions/caller.ts";
import { GatewayError, unlessElsewhere } from "../lib/errors.ts";
import { DAY_MS } from "../lib/time-units.ts";
import { yieldIfDue } from "../lib/yield.ts";
import type { Settings } from "../settings.ts";
import { checkpointWal } from "../store/database/sqlite.ts";
import { deleteExpiredRequests } from "../store/requests.ts";
import { closeSession } from "../store/sessions/session-records.ts";
import { endedBefore, idleSince, nextRetention, type OwnedSession } from "../store/sessions/session-removal.ts";
import type { Store } from "../store/store.ts";
import { workspacesToRecover, workspacesWith } from "../store/workspaces.ts";
import type { Workspaces } from "../workspaces/workspaces.ts";
import { type ErasureServices, removeSessions, SESSIONS_IN_SLICE } from "./erasure.ts";
import type { Intake } from "./intake.ts";

/** How long a browser has to open a session's socket. */
export const JOIN_WINDOW_MS = 15 * 60_000;
const INTERVAL_MS = 30_000;

interface Services {
  settings: Pick<Settings, "idleChatMs" | "retentionMs">;
  /** The host's. */
  store: Store;
  workspaces: Workspaces;
  open(workspaceId: string): Promise<ErasureServices & { outbox: { recover(): Promise<void> } }>;
  intake: Pick<Intake, "isClosed">;
  log: Logger;
}

/** Ends the sessions that were left, and deletes the records that are past retention, a slice at a time. */
export class Upkeep {
  /** Other periodic work, which one node does for all. */
  readonly tasks: ((nowMs: number) => Promise<unknown>)[] = [];
  readonly #services: Services;
  #timer: NodeJS.Timeout | undefined;
  #running: Promise<void> = Promise.resolve();
  #isClosed = false;

  constructor(services: Services) {
    this.#services = services;
  }

  start(): void {
    const { cluster } = this.#services.store;
    for (const event of ["node_gone", "rejoined"] as const) cluster.on(event, () => this.#takeUpOrphans());
    this.#repeat();
  }

  #repeat(): void {
    void this.run().then(() => {
      if (!this.#isClosed) this.#timer = setTimeout(() => this.#repeat(), INTERVAL_MS).unref();
    });
  }

  /** Opens the workspaces that have work which no request would bring, and resolves to those with some to recover. */
  async openBusyWorkspaces(): Promise<string[]> {
    const { database } = this.#services.store;
    const unsettled = await workspacesToRecover(database, CHANNELS.filter(isSpoken));
    // A number may have a trunk to register with, or a campaign to dial.
    for (const id of new Set([...unsettled, ...(await workspacesWith(database, "numbers"))])) {
      await this.#open(id);
      await yieldIfDue();
    }
    return unsettled;
  }

  async #takeUpOrphans(): Promise<void> {
    if (this.#isClosed) return;
    const recover = async (id: string): Promise<unknown> => {
      const own = await this.#open(id);
      return Promise.all([own?.outbox.recover(), own?.sessions.recover()]);
    };
    await Promise.all((await this.openBusyWorkspaces()).map(recover));
    if (!this.#isClosed) await this.#services.store.cluster.dropOrphans();
  }

  /** Undefined for a workspace that is being deleted. */
  #open(id: string): ReturnType<Services["open"]> | undefined {
    return this.#services.workspaces.find(id) && !this.#isClosed ? this.#services.open(id) : undefined;
  }

  /** Does what is due at `nowMs`. Never rejects. */
  run(nowMs: number = Date.now()): Promise<void> {
    this.#running = this.#running
      .then(() => this.#work(nowMs))
      .catch((err: unknown) => this.#services.log.error({ err }, "Old sessions could not be cleared up."));
    return this.#running;
  }

  close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    return this.#running;
  }

  async #work(nowMs: number): Promise<void> {
    const { cluster } = this.#services.store;
    if (this.#services.intake.isClosed && cluster.somePeer()) return;
    // A node may have died while nobody could take up its work.
    if (cluster.isShared) await this.#takeUpOrphans();
    if (!(await cluster.claim("upkeep").catch(unlessElsewhere))) return;
    await this.#clearUp(nowMs).finally(() => cluster.release("upkeep"));
  }

  async #clearUp(nowMs: number): Promise<void> {
    const { idleChatMs, retentionMs } = this.#services.settings;
    const limitsMs = { not_joined: JOIN_WINDOW_MS, idle_timeout: idleChatMs };
    for (const channel of CHANNELS) {
      const reason = channelTraits[channel].idleEnd;
      if (reason) await this.#endIdle(channel, new Date(nowMs - limitsMs[reason]), reason);
    }
    if (retentionMs !== undefined) await this.#expire(new Date(nowMs - retentionMs));
    const { log } = this.#services;
    const { database } = this.#services.store;
    const daysAgo = (days: number): Date => new Date(Math.max(0, nowMs - days * DAY_MS));
    for (let days = await nextRetention(database, 0); days; days = await nextRetention(database, days))
      await this.#expire(daysAgo(days), { retention_days: days });
    for (const { id, retention_days: days } of this.#services.workspaces.all) {
      if (days) await this.#expire(daysAgo(days), { workspace_id: id });
      await yieldIfDue();
    }
    await deleteExpiredRequests(database, nowMs);
    for (const task of this.tasks)
      if (!this.#isClosed) await task(nowMs).catch((err: unknown) => log.error({ err }, "Periodic work failed."));
  }

  async #endIdle(channel: Channel, cutoff: Date, reason: string): Promise<void> {
    const { store } = this.#services;
    for (let after: string | undefined = ""; after !== undefined && !this.#isClosed; ) {
      const idle = await idleSince(store.database, channel, cutoff, { after, limit: SESSIONS_IN_SLICE });
      await Promise.all(idle.map((session) => this.#end(session, reason)));
      after = idle.at(-1)?.id;
      await new Promise(setImmediate);
    }
  }

  async #end({ id, workspace_id }: OwnedSession, reason: string): Promise<void> {
    const own = await this.#open(workspace_id);
    if (!own) return;
    const { sessions, journal } = own;
    const { log } = this.#services;
    const session = await sessions.fetch(id).catch(async (err: unknown) => {
      if (err instanceof GatewayError && err.retryable) return;
      // Left open, it would be tried for ever and never reach retention.
      log.warn({ err, session_id: id }, "An idle session could not be resumed, and is closed as it stands.");
      await journal.run(closeSession(id, reason));
    });
    if (!session || session.conversation.isBusy) return;
    if (!session.isOnCall) await session.conversation.end(reason);
  }

  async #expire(cutoff: Date, only?: Parameters<typeof endedBefore>[3]): Promise<void> {
    const { store } = this.#services;
    let removed = 0;
    while (!this.#isClosed) {
      const due = await endedBefore(store.database, cutoff, SESSIONS_IN_SLICE, only);
      const before = removed;
      for (const workspaceId of new Set(due.map(({ workspace_id }) => workspace_id))) {
        const own = await this.#open(workspaceId);
        const ids = due.flatMap(({ id, workspace_id }) => (own && workspace_id === workspaceId ? id : []));
        if (own) await removeSessions(own, ids);
        removed += ids.length;
      }
      if (removed === before) break;
    }
    if (removed > 0) await checkpointWal(store.database);
  }
}
