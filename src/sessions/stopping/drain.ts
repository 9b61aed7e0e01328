import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "../../store/cluster/cluster.ts";
import type { Intake } from "../intake.ts";
import type { LiveSession } from "../live-session.ts";
import type { Sessions } from "../sessions.ts";
import type { Connections } from "./connections.ts";

const POLL_MS = 50;
const ASK_PEERS_EVERY_MS = 500;
/** Long enough for a balancer that checks each second to see that the node is not ready. */
const BALANCER_NOTICE_MS = 3000;
/** With no request for this long, none is likely to be on its way. */
const QUIET_MS = 1000;
const GOODBYE_MS = 5000;
const LAST_REQUESTS_MS = 25_000;
const IN_USE_TOPIC = "sessions in use";

interface Node {
  settings: { drainMs: number };
  store: { cluster: Cluster };
  intake: Intake;
  gateways(): {
    sessions: Sessions;
    campaigns: { stop(): Promise<void> };
    outbox: { handOver(): void };
    phones: { hasBridgedCalls(): Promise<boolean> };
  }[];
}

const sessionsOf = (node: Node): LiveSession[] => node.gateways().flatMap(({ sessions }) => sessions.inMemory);

/** Tells a stopping node whether the connections that it relays to this one are still needed. */
export function answerStoppingPeers(node: Node): void {
  node.store.cluster.answer(IN_USE_TOPIC, (ids: string[]) => {
    const asked = new Set(ids);
    return sessionsOf(node).some(
      ({ id, isOnCall, conversation }) => asked.has(id) && (isOnCall || conversation.isBusy),
    );
  });
}

/**
 * Hands over what can move, and waits for the calls and turns that this node has or relays. Once `hurry` aborts or
 * `drainMs` has passed, the agents say goodbye. The gateway is to be closed afterwards.
 */
export async function drain(node: Node, connections: Connections, hurry: AbortSignal): Promise<void> {
  const { intake, settings } = node;
  const { cluster } = node.store;
  const startedAt = Date.now();
  const hasTime = (): boolean => !hurry.aborted && Date.now() - startedAt < settings.drainMs;
  // A request that is on its way as the listener closes would be lost.
  const expectsRequests = (): boolean =>
    cluster.somePeer() !== undefined &&
    Date.now() < Math.min(startedAt + BALANCER_NOTICE_MS, connections.lastRequestAt + QUIET_MS);

  await Promise.all([intake.close(), handOver(node, connections)]);
  // It listens throughout: carriers call back about live calls, and browsers and supervisors connect to them.
  while (hasTime()) {
    if (!(await isBusy(node)) && !expectsRequests()) break;
    await sleep(POLL_MS);
    await handOver(node, connections);
  }
  await sayGoodbye(node);
  connections.stopListening();

  while (hasTime() && intake.openRequests > 0 && (await relaysConversation(cluster, connections)))
    await sleep(ASK_PEERS_EVERY_MS);
  const own = new Set(sessionsOf(node).map(({ id }) => id));
  connections.cut(connections.sessionIds.filter((id) => !own.has(id)));
  const deadline = Date.now() + LAST_REQUESTS_MS;
  while (hasTime() && intake.openRequests > 0 && Date.now() < deadline) await sleep(POLL_MS);
}

async function isBusy(node: Node): Promise<boolean> {
  for (const { sessions, phones } of node.gateways())
    if (sessions.areBusy || (await phones.hasBridgedCalls())) return true;
  return false;
}

/** Repeated, as turns end, other nodes come and go, and a request may open another workspace. */
async function handOver(node: Node, connections: Connections): Promise<void> {
  const hasPeer = node.store.cluster.somePeer() !== undefined;
  const hasCalls = sessionsOf(node).some(({ isOnCall }) => isOnCall);
  // A chat that has nowhere to go is served for as long as calls keep the node up, but does not keep it up itself.
  const mayLeave = ({ isPinned }: LiveSession): boolean => !hasCalls || (hasPeer && !isPinned);
  const resting = sessionsOf(node).filter(
    ({ isOnCall, isJoining, conversation }) => !(isOnCall || isJoining || conversation.isBusy || conversation.ended),
  );
  connections.cut(resting.filter(mayLeave).map(({ id }) => id));
  for (const { sessions, outbox } of node.gateways()) {
    sessions.releaseIdle();
    outbox.handOver();
  }
  await Promise.all(node.gateways().map(({ campaigns }) => campaigns.stop()));
}

async function relaysConversation(cluster: Cluster, connections: Connections): Promise<boolean> {
  if (connections.hasPhoneAudio) return true;
  const ids = connections.sessionIds;
  // While the others cannot be asked, it may be a call.
  return ids.length > 0 && (await cluster.askAll(IN_USE_TOPIC, ids).catch(() => [true])).includes(true);
}

/** Closing the gateway then ends the calls that this leaves. */
async function sayGoodbye(node: Node): Promise<void> {
  // The others are ringing, have dropped, or are with a person or on their way to one.
  const calls = sessionsOf(node).filter(
    ({ isOnCall, line, conversation }) =>
      isOnCall &&
      line.isConnected !== false &&
      conversation.state.turns > 0 &&
      conversation.isInterruptible &&
      !conversation.isTakenOver,
  );
  const goodbyes = calls.map(({ conversation }) => {
    conversation.interrupt();
    return conversation.closeWith(conversation.agent.lines.goodbye, "gateway_stopped");
  });
  await Promise.race([Promise.allSettled(goodbyes), sleep(GOODBYE_MS, undefined, { ref: false })]);
}
