import { join } from "node:path";
import type { Writable } from "node:stream";
import type { Logger } from "pino";
import { LocalModels } from "./agents/local-models.ts";
import { type ModelOptions, Models } from "./agents/models.ts";
import { Versions } from "./agents/versions.ts";
import { checkAllAlerts, deliverNotice } from "./alerts/incidents.ts";
import type { Notice } from "./alerts/notice.ts";
import { ApiKeys } from "./auth/api-keys.ts";
import { Members } from "./auth/members.ts";
import { CampaignLoader } from "./campaigns/campaign-loader.ts";
import type { ChannelServices } from "./channels/channel-module.ts";
import { type Channels, createChannels } from "./channels/index.ts";
import { Costs } from "./cost/costs.ts";
import { Prices } from "./cost/prices.ts";
import { DEFAULT_WORKSPACE, type Workspace } from "./definitions/workspace.ts";
import { openDeliveries } from "./deliveries/deliveries.ts";
import type { Hooks } from "./deliveries/webhooks/hooks.ts";
import { Egress } from "./egress/egress.ts";
import { Knowledge } from "./knowledge/knowledge.ts";
import { KnowledgeWorkers } from "./knowledge/workers.ts";
import { systemClock } from "./lib/clock.ts";
import { Vault } from "./secrets/vault.ts";
import { CallIndex, indexWhatIsDue } from "./sessions/call-index.ts";
import { Intake } from "./sessions/intake.ts";
import type { CallControl } from "./sessions/live-session.ts";
import { checkOnEnd } from "./sessions/session-checks.ts";
import { Sessions } from "./sessions/sessions.ts";
import { answerStoppingPeers } from "./sessions/stopping/drain.ts";
import { Upkeep } from "./sessions/upkeep.ts";
import { Voices } from "./sessions/voice/voices.ts";
import { WorkspaceRemoval } from "./sessions/workspace-removal.ts";
import type { Settings } from "./settings.ts";
import { WORKSPACE_TOPIC, type WorkspaceQuestion } from "./store/cluster/workspace-cluster.ts";
import { LOCK_FILE, openStoreOf, prepareDataDirectory } from "./store/data-directory.ts";
import { lockDirectory, walOf } from "./store/database/sqlite.ts";
import { GroupCommit } from "./store/group-commit.ts";
import { Journal } from "./store/journal.ts";
import { closeStore, type Store, workspaceStore } from "./store/store.ts";
import { type PublicReference, workspaceOf } from "./store/workspaces.ts";
import { openLog } from "./telemetry/log.ts";
import { type Monitor, openMonitor } from "./telemetry/monitor.ts";
import { Sandboxes } from "./tools/sandbox/sandboxes.ts";
import { environmentOf } from "./workspaces/environment.ts";
import { OpenWorkspaces } from "./workspaces/open-workspaces.ts";
import { Quota } from "./workspaces/quota.ts";
import { type StoredWorkspace, Workspaces } from "./workspaces/workspaces.ts";

/** What the process has once, for all workspaces. */
export interface Host {
  /** The operator's. */
  settings: Settings;
  log: Logger;
  monitor: Monitor;
  /** It sees every workspace's rows. */
  store: Store;
  commits: GroupCommit;
  intake: Intake;
  localModels: LocalModels;
  knowledgeWorkers: KnowledgeWorkers;
  sandboxes: Sandboxes;
  apiKeys: ApiKeys;
  members: Members;
  prices: Prices;
  workspaces: Workspaces;
  removal: WorkspaceRemoval;
  upkeep: Upkeep;
  /** Rejects with `not_found`. */
  open(workspaceId: string): Promise<Gateway>;
  ifOpen(workspaceId: string): Gateway | undefined;
  /** The gateway of the workspace that has this row, or else the default one's. */
  openFor(reference: PublicReference | undefined): Promise<Gateway>;
  /** Those that are open on this node. */
  gateways(): Gateway[];
}

/** One workspace's running parts, wired together. The API and the CLI are ways into it. */
export interface Gateway extends ChannelServices {
  host: Host;
  readonly workspace: Workspace;
  quota: Quota;
  monitor: Monitor;
  models: Models;
  channels: Channels;
  phones: Channels["phone"];
  campaigns: CampaignLoader;
  knowledge: Knowledge;
  sandboxes: Sandboxes;
  hooks: Hooks;
  callIndex: CallIndex;
  costs: Costs;
  apiKeys: ApiKeys;
}

/** The default workspace's gateway, with the means to stop the whole process. */
export interface MainGateway extends Gateway {
  upkeep: Upkeep;
  /** Waits up to `graceMs` for turns and writes in flight. */
  close(graceMs?: number): Promise<void>;
}

export interface GatewayOptions extends ModelOptions {
  /** A server has the data directory to itself, and settles what the last one left open. */
  isServer: boolean;
  /** Where the log goes, if not to standard error. */
  openLogOutput?(settings: Settings): Writable;
}

interface OpenWorkspace {
  gateway: Gateway;
  /** Takes another node's question. */
  deliver(question: WorkspaceQuestion): unknown;
  apply(changed: StoredWorkspace): void;
  close(graceMs: number): Promise<void>;
}

const DEFAULT_GRACE_MS = 25_000;

export async function openGateway(settings: Settings, options: GatewayOptions): Promise<MainGateway> {
  const { dataDir, databaseUrl } = settings;
  if (dataDir) prepareDataDirectory(dataDir);
  const unlock = dataDir && !databaseUrl && options.isServer ? lockDirectory(join(dataDir, LOCK_FILE)) : undefined;
  const { log, flush: flushLog } = openLog(settings, options.openLogOutput?.(settings) ?? process.stderr, systemClock);
  const monitor = await openMonitor(settings, log, options.isServer);
  const reportFault = (err: unknown): void => log.error({ err }, "A fault in keeping up with the other nodes.");
  const store = await openStoreOf(settings, reportFault).catch((error: unknown) => {
    unlock?.();
    throw error;
  });
  const workspaces = new Workspaces(store);
  const opened = new OpenWorkspaces((id): Promise<OpenWorkspace> => openWorkspace(host, id, options));
  const open = async (id: string): Promise<Gateway> => (await opened.open(id)).gateway;
  const intake = new Intake(settings, store.cluster, monitor.metrics);
  const upkeep = new Upkeep({ settings, store, workspaces, open, intake, log });
  const apiKeys = new ApiKeys(store);
  const commits = new GroupCommit(store);
  const removal = new WorkspaceRemoval({ settings, store, commits, intake, log });
  upkeep.tasks.push((nowMs) => removal.resume(nowMs));
  const host: Host = {
    ...{ settings, log, monitor, store, intake, workspaces, upkeep, open, commits, removal },
    knowledgeWorkers: new KnowledgeWorkers(settings.modelDir),
    localModels: new LocalModels(settings, options.notify),
    sandboxes: new Sandboxes(settings.sandbox),
    apiKeys,
    members: new Members(store, apiKeys),
    prices: new Prices(store),
    ifOpen: (id) => opened.ifReady(id)?.gateway,
    gateways: () => opened.ready.map(({ gateway }) => gateway),
    async openFor(reference) {
      const id = reference && workspaces.count > 1 ? await workspaceOf(store.database, reference) : undefined;
      return open(id && workspaces.find(id) ? id : DEFAULT_WORKSPACE);
    },
  };
  // First, as other tasks read the figures.
  upkeep.tasks.unshift((nowMs) => indexWhatIsDue(host, nowMs));
  workspaces.onChange = async (id) => {
    const [own, changed] = [await opened.ifOpen(id), workspaces.find(id)];
    if (changed) return own?.apply(changed);
    opened.forget(id);
    await host.members.load();
    await own?.close(0);
  };
  store.cluster.answer(
    WORKSPACE_TOPIC,
    async (asked: WorkspaceQuestion) =>
      workspaces.find(asked.workspace) && (await opened.open(asked.workspace)).deliver(asked),
  );

  answerStoppingPeers(host);

  const close = async (graceMs: number = DEFAULT_GRACE_MS): Promise<void> => {
    for (const { channels } of host.gateways()) channels.stop();
    await intake.close();
    await upkeep.close();
    await removal.settled();
    await Promise.all((await opened.stopOpening()).map((own) => own.close(graceMs)));
    await closeStore(store);
    await Promise.all([host.localModels.close(), host.knowledgeWorkers.close(), monitor.tracing?.close()]);
    flushLog();
    unlock?.();
  };
  if (options.isServer) await walOf(store.database)?.checkpointIfNeeded();
  await Promise.all([workspaces.load(), host.prices.load()]);
  upkeep.tasks.push((nowMs) => checkAllAlerts(host, nowMs));
  const main = await open(DEFAULT_WORKSPACE);
  if (options.isServer) {
    await host.members.load();
    await upkeep.openBusyWorkspaces();
    upkeep.start();
    intake.watchLoad();
  }
  return Object.assign(main, { upkeep, close });
}

async function openWorkspace(host: Host, id: string, options: GatewayOptions): Promise<OpenWorkspace> {
  const log = id === DEFAULT_WORKSPACE ? host.log : host.log.child({ workspace_id: id });
  const { monitor, intake, localModels, apiKeys } = host;
  let stored = host.workspaces.get(id);
  const store = workspaceStore(host.store, id);
  // Its parts keep this object, so a change of keys or grants is made in place.
  const env: Record<string, string | undefined> = {};
  const settings = { ...host.settings, env };
  const egress = new Egress([], undefined, host.settings.env);
  const vault = new Vault(store, egress, env);
  const models = new Models(
    { settings, egress, vault, localModels },
    { ...options, isGuest: id !== DEFAULT_WORKSPACE },
  );
  const versions = new Versions({ store, egress, vault, models });
  const apply = (changed: StoredWorkspace): void => {
    stored = changed;
    const own = environmentOf(host.settings, changed);
    for (const name of Object.keys(env)) delete env[name];
    Object.assign(env, own.env);
    Object.assign(egress, { policy: own.policy, trusts: own.trusts });
    vault.forgetAll();
    versions.forgetAll();
  };
  apply(stored);
  const voices = new Voices({ ...options, settings, store, egress, log, models, intake });
  const journal = new Journal(store, host.commits);
  // The channels are built on the sessions, so they do not exist yet.
  const phones: CallControl = {
    control: (session, operation) => channels.phone.control(session, operation),
    obstacleTo: (session, operation) => channels.phone.obstacleTo(session, operation),
  };
  const workspace = (): Workspace => stored.workspace;
  const quota = new Quota(store.cluster.limits, workspace);
  const sandboxes = id === DEFAULT_WORKSPACE ? host.sandboxes : host.sandboxes.share();
  const knowledge = new Knowledge({ settings, store, egress, vault, workspace, workers: host.knowledgeWorkers });
  const costs = new Costs({ store, journal, log }, host.prices);
  await costs.budget.load();
  const base = { costs, settings, log, monitor, store, journal, egress, vault, versions, voices, knowledge, sandboxes };
  const { outbox, hooks, observer, reportHandover } = await openDeliveries(base, options.isServer);
  const sessions = new Sessions({ ...base, phones, reportHandover }, journal, intake, quota);
  sessions.observers.push(costs.observer, checkOnEnd(log), observer);
  const callIndex = new CallIndex(base, id);
  if (options.isServer) sessions.observers.push(callIndex.observer);
  outbox.register<Notice>("alert", (job) => deliverNotice(base, job));
  const services = { ...base, sessions, intake, outbox };
  const channels = createChannels(services);
  const campaigns = new CampaignLoader(services, channels.phone);

  const close = async (graceMs: number): Promise<void> => {
    channels.stop();
    await campaigns.stop();
    await sessions.close(graceMs);
    await Promise.all([channels.close(), campaigns.close()]);
    await outbox.close(graceMs);
    await callIndex.close();
    // Closing the voices stores the last recordings.
    await voices.close();
    await costs.close();
    await Promise.all([egress.close(), knowledge.close()]);
    if (id !== DEFAULT_WORKSPACE) await store.cluster.leave();
  };
  if (options.isServer) {
    await sessions.recover();
    await outbox.recover();
    await channels.start();
  }
  const gateway: Gateway = {
    ...services,
    ...{ host, quota, models, channels, phones: channels.phone, campaigns, hooks, apiKeys },
    callIndex,
    get workspace() {
      return stored.workspace;
    },
  };
  return { gateway, apply, close, deliver: (question) => store.cluster.deliver?.(question) };
}
