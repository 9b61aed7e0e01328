import { CHANNELS, type Channel, isSpoken } from "../definitions/caller.ts";
import { closeSession } from "../store/session-records.ts";
import { endedBefore, idleSince } from "../store/session-removal.ts";
import { discardLog } from "../store/sqlite.ts";
import { removeSessions, SESSIONS_IN_SLICE } from "./erasure.ts";
import type { Gateway } from "./gateway.ts";
import { textLine } from "./live-session.ts";

/** How long a browser has to open a session's socket. */
export const JOIN_WINDOW_MS = 15 * 60_000;
const INTERVAL_MS = 30_000;

type Services = Pick<Gateway, "settings" | "store" | "journal" | "sessions" | "log">;

/** Ends the sessions that were left, and deletes the records that are past retention, a slice at a time. */
export class Upkeep {
  readonly #services: Services;
  #timer: NodeJS.Timeout | undefined;
  #running: Promise<void> = Promise.resolve();
  #isClosed = false;

  constructor(services: Services) {
    this.#services = services;
  }

  start(): void {
    void this.run().then(() => {
      if (!this.#isClosed) this.#timer = setTimeout(() => this.start(), INTERVAL_MS).unref();
    });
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
    const { idleChatMs, retentionMs } = this.#services.settings;
    await this.#endIdle("web", new Date(nowMs - JOIN_WINDOW_MS), "not_joined");
    for (const channel of CHANNELS.filter((channel) => !isSpoken(channel)))
      await this.#endIdle(channel, new Date(nowMs - idleChatMs), "idle_timeout");
    if (retentionMs !== undefined) await this.#expire(new Date(nowMs - retentionMs));
  }

  async #endIdle(channel: Channel, cutoff: Date, reason: string): Promise<void> {
    const { store } = this.#services;
    for (let after: string | undefined = ""; after !== undefined && !this.#isClosed; ) {
      const ids = await idleSince(store.database, channel, cutoff, { after, limit: SESSIONS_IN_SLICE });
      await Promise.all(ids.map((id) => this.#end(id, reason)));
      after = ids.at(-1);
      await new Promise(setImmediate);
    }
  }

  async #end(id: string, reason: string): Promise<void> {
    const { sessions, journal, log } = this.#services;
    const session = await Promise.resolve(sessions.get(id)).catch(async (err: unknown) => {
      // Left open, it would be tried for ever and never reach retention.
      log.warn({ err, session_id: id }, "An idle session could not be resumed, and is closed as it stands.");
      await journal.run(closeSession(id, reason));
    });
    if (!session || session.conversation.isBusy) return;
    const isOnCall = isSpoken(session.caller.channel) && session.line !== textLine;
    if (!isOnCall) await session.conversation.end(reason);
  }

  async #expire(cutoff: Date): Promise<void> {
    const { store } = this.#services;
    let removed = 0;
    while (!this.#isClosed) {
      const ids = await endedBefore(store.database, cutoff, SESSIONS_IN_SLICE);
      if (ids.length === 0) break;
      await removeSessions(this.#services, ids);
      removed += ids.length;
    }
    if (removed > 0) await discardLog(store.database);
  }
}
