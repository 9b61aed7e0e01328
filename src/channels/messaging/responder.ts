import { setTimeout as sleep } from "node:timers/promises";
import { isMessagingApp } from "../../definitions/caller.ts";
import { MAX_UTTERANCE_CHARACTERS } from "../../definitions/record.ts";
import type { Outcome } from "../../deliveries/outbox.ts";
import { GatewayError, HeldElsewhere, messageOf } from "../../lib/errors.ts";
import type { Connection } from "../../secrets/connections/connections.ts";
import type { LiveSession } from "../../sessions/live-session.ts";
import { findRow, updateRows } from "../../store/rows.ts";
import {
  deleteOldThreads,
  markAnswered,
  openMessages,
  type ThreadMessageRow,
  type ThreadRow,
  updateMessages,
} from "../../store/threads.ts";
import type { InboundMessage } from "./meta-webhook.ts";
import { sendReply } from "./send-reply.ts";
import { type MessagingServices, RESPOND_HERE, THREAD_RECEIVERS } from "./thread-jobs.ts";

const POLL_MS = 300;
const MAX_WAIT_MS = 60_000;
const SWEEP_INTERVAL_MS = 3_600_000;
/** Meta repeats a webhook for up to seven days. */
const REMEMBERED_MS = 8 * 86_400_000;
/** Meta's timestamps are whole seconds, from another clock. */
const CLOCK_SLACK_MS = 5000;

const FINISHED = { status: "done", sealed: null } as const;
/** It counts as no attempt, or a long stop would put the answer off until long after the restart. */
const LEFT_TO_ANOTHER: Outcome = { outcome: "postponed", retryAfterMs: 1000 };

// It has a status because the outbox backs off all of a receiver's jobs after an attempt with none.
const retryLater = (error: string): Outcome => ({ outcome: "retry", error, responseStatus: 503 });

/** Works through a thread in order: replies that are still to be sent, then a turn left open, then new messages. */
export class Responder {
  readonly #services: MessagingServices;
  readonly #stopping: AbortSignal;
  readonly #running = new Map<string, Promise<Outcome>>();
  #sweptAt = 0;

  constructor(services: MessagingServices, stopping: AbortSignal) {
    this.#services = services;
    this.#stopping = stopping;
  }

  async respond(threadId: string): Promise<Outcome> {
    // A run under way may have looked before this job's message was stored, so success is checked afresh.
    for (let running = this.#running.get(threadId); running; running = this.#running.get(threadId)) {
      const result = await running;
      if (result.outcome === "retry") return result;
    }
    return this.#run(threadId, Date.now() + MAX_WAIT_MS);
  }

  /** Another node has the thread's job, but the session must stay here. That job retries any failure. */
  respondForPeer(threadId: string): void {
    if (!this.#running.has(threadId)) void this.#run(threadId, 0);
  }

  #run(threadId: string, waitUntil: number): Promise<Outcome> {
    const run = this.#runOrDelegate(threadId, waitUntil)
      .catch((error: unknown) => retryLater(messageOf(error)))
      .finally(() => this.#running.delete(threadId));
    this.#running.set(threadId, run);
    return run;
  }

  /** A session that is being followed, or has a sandbox, stays on its node, so the work goes there. */
  async #runOrDelegate(threadId: string, waitUntil: number): Promise<Outcome> {
    await this.#sweep();
    for (;;) {
      try {
        return await this.#runWithClaim(threadId);
      } catch (error) {
        if (!(error instanceof HeldElsewhere) || Date.now() > waitUntil || this.#stopping.aborted) throw error;
        await this.#services.store.cluster.ask(error.nodeId, RESPOND_HERE, threadId);
        await sleep(POLL_MS);
      }
    }
  }

  async #runWithClaim(threadId: string): Promise<Outcome> {
    const { database, cluster } = this.#services.store;
    if ((await openMessages(database, threadId)).length === 0) return { outcome: "delivered" };
    const claim = `thread:${threadId}`;
    await cluster.claim(claim);
    try {
      for (;;) {
        const outcome = await this.#step(threadId);
        if (outcome) return outcome;
      }
    } finally {
      await cluster.release(claim);
    }
  }

  /** Undefined while there may be more to do. */
  async #step(threadId: string): Promise<Outcome | undefined> {
    const { store, vault } = this.#services;
    const thread = await findRow(store.database, "threads", { id: threadId });
    const open = await openMessages(store.database, threadId);
    if (!thread || open.length === 0) return { outcome: "delivered" };
    const connection = await vault.connections.find(thread.connection_id);
    if (!connection) return this.#drop(open, "its connection has been deleted");

    const unsent = open.find(({ status }) => status === "unsent");
    if (unsent) return sendReply(this.#services, connection, unsent);
    if (this.#stopping.aborted || this.#services.intake.isClosed) return LEFT_TO_ANOTHER;
    try {
      return await this.#answer(thread, connection, open);
    } catch (error) {
      if (error instanceof HeldElsewhere) throw error;
      const message = `A message waits for its answer: ${messageOf(error)}`;
      await vault.connections.report(connection.row.id, { code: "not_answered", message });
      throw error;
    }
  }

  async #answer(thread: ThreadRow, connection: Connection, open: ThreadMessageRow[]): Promise<undefined> {
    const { store, journal } = this.#services;
    const batch = this.#nextBatch(open);
    const [first] = batch;
    let session = await this.#sessionOf(thread);
    if (!session && first) {
      session = await this.#start(thread, connection, first.message);
      if (!session) return this.#drop(open, "no assistant takes it");
    }
    if (!session) return void (await markAnswered(store.database, thread.id));

    const { conversation, runnable } = session;
    // A turn whose save failed is in memory already, and must not be heard a second time.
    if (session.unsavedSteps.length > 0) return void (await conversation.save());
    if (runnable.compiled.agent.hasOpening && conversation.state.turns === 0) {
      await conversation.greet(false);
      // An agent that ends as it opens would otherwise be started for ever.
      return conversation.ended ? this.#drop(open, "the assistant ended as it opened") : undefined;
    }
    if (first) {
      const rows = batch.map(({ row }) => row);
      session.unsavedSteps.push((transaction) => updateMessages(transaction, rows, { status: "heard", sealed: null }));
    }
    const text = batch.map(({ message }) => message.text).join("\n");
    // With nothing new, the gateway stopped in the last turn, whose words are in the record but were never answered.
    const turn = await (first
      ? conversation.hear(text, { startedAt: startOf(first, thread) })
      : conversation.isTakenOver
        ? undefined
        : conversation.inject({ respond: true }));
    if (!(turn?.interrupted && this.#stopping.aborted))
      await journal.run((transaction) => markAnswered(transaction, thread.id));
    return undefined;
  }

  /** Messages that came while the last was being answered make one turn. */
  #nextBatch(open: readonly ThreadMessageRow[]): Received[] {
    let characters = 0;
    return open
      .filter(({ status }) => status === "waiting")
      .map((row): Received => ({ row, message: JSON.parse(this.#services.store.keyring.open(row.sealed ?? "")) }))
      .filter(({ message }) => {
        characters += message.text.length + 1;
        return characters <= MAX_UTTERANCE_CHARACTERS;
      });
  }

  async #sessionOf({ session_id }: ThreadRow): Promise<LiveSession | undefined> {
    if (session_id === null) return undefined;
    const session = await this.#services.sessions.fetch(session_id).catch(ignoring("not_found"));
    return session?.conversation.ended ? undefined : session;
  }

  async #start(
    thread: ThreadRow,
    { row }: Connection,
    { contact, name }: InboundMessage,
  ): Promise<LiveSession | undefined> {
    const { sessions, store } = this.#services;
    const { assistant_id: agentId, connector: channel } = row;
    if (agentId === null || !isMessagingApp(channel)) return undefined;
    const request = { agentId, channel, contact, variables: name ? { contact_name: name } : undefined };
    const session = await sessions.start(request).catch(ignoring("session_declined"));
    if (session)
      await updateRows(store.database, "threads", { id: thread.id }, { session_id: session.id, told_seq: -1 });
    return session;
  }

  async #drop(messages: readonly ThreadMessageRow[], cause: string): Promise<undefined> {
    this.#services.log.warn({ count: messages.length }, `A message was not answered: ${cause}.`);
    await updateMessages(this.#services.store.database, messages, FINISHED);
    return undefined;
  }

  async #sweep(): Promise<void> {
    if (Date.now() - this.#sweptAt < SWEEP_INTERVAL_MS) return;
    this.#sweptAt = Date.now();
    const cutoff = new Date(Date.now() - REMEMBERED_MS).toISOString();
    await deleteOldThreads(this.#services.store.database, cutoff, THREAD_RECEIVERS);
  }
}

interface Received {
  row: ThreadMessageRow;
  message: InboundMessage;
}

/** A message written before the last reply reached the contact is no answer to it, so it can confirm nothing. */
function startOf({ row, message }: Received, { replied_at }: ThreadRow): number {
  const receivedAt = Date.parse(row.created_at);
  const writtenAt = Math.min(receivedAt, (message.sentAt ?? receivedAt) + CLOCK_SLACK_MS);
  return replied_at !== null && writtenAt >= Date.parse(replied_at) ? receivedAt : 0;
}

function ignoring(code: GatewayError["code"]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof GatewayError && error.code === code) return undefined;
    throw error;
  };
}
