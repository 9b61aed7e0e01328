import type { Logger } from "pino";
import type { Party } from "../agents/party.ts";
import type { Runnable, Versions } from "../agents/versions.ts";
import type { Costs } from "../cost/costs.ts";
import type { SessionMeter } from "../cost/session-meter.ts";
import type { AgentDefinition } from "../definitions/agent.ts";
import type { CallOperation, ControlResult } from "../definitions/call-control.ts";
import { type Caller, isSpoken } from "../definitions/caller.ts";
import type { CallClient } from "../definitions/event.ts";
import type { Changes, Snapshot } from "../definitions/record.ts";
import type { SecretValues } from "../definitions/secrets/inline-secrets.ts";
import type { Egress } from "../egress/egress.ts";
import type { ToolContract } from "../engine/agent.ts";
import { Conversation } from "../engine/conversation.ts";
import type { Ports, Speaker, Successor } from "../engine/ports.ts";
import { textSpeaker } from "../engine/speech-queue.ts";
import { ToolError } from "../engine/tools/outcomes.ts";
import type { Vault } from "../secrets/vault.ts";
import type { JournalStep } from "../store/journal.ts";
import { callerOf, type SessionRow } from "../store/sessions/session-records.ts";
import type { Store } from "../store/store.ts";
import type { Monitor } from "../telemetry/monitor.ts";
import { SessionWatch } from "../telemetry/session-watch.ts";
import type { CompiledTool } from "../tools/compile-tool.ts";
import type { Sandboxes } from "../tools/sandbox/sandboxes.ts";
import type { KnowledgeSearch, Secrets, ToolServices } from "../tools/tool-kind.ts";
import type { VoiceCall } from "../voice/voice-call.ts";

/** Carries out transfers, texts and the like, on whatever channel the session has. */
export interface CallControl {
  control(session: LiveSession, operation: CallOperation): Promise<ControlResult>;
  /** Why the operation would not be done, where that is known without trying. */
  obstacleTo(session: LiveSession, operation: CallOperation): Promise<ControlResult | undefined>;
}

export interface SessionServices {
  store: Store;
  egress: Egress;
  vault: Pick<Vault, "open">;
  versions: Versions;
  voices: { assertSetUp(definition: AgentDefinition): Promise<void> };
  phones: CallControl;
  knowledge: KnowledgeSearch;
  sandboxes: Sandboxes;
  costs: Costs;
  log: Logger;
  monitor: Monitor;
  /** The step that queues the report of an agent which a script is replacing. */
  reportHandover(session: LiveSession): JournalStep | undefined;
  /** For a scenario: the session runs on the ports that this returns, and warms no connection. */
  rehearse?(ports: Ports, toolServices: ToolServices): Ports;
}

/** `steps` commit together with the changes. */
export type Saver = (session: LiveSession, changes: Changes, steps: readonly JournalStep[]) => Promise<void>;

/** What a channel gives a conversation. */
export interface Line {
  speaker: Speaker;
  control(operation: CallOperation): Promise<ControlResult>;
  /** Only where a browser can be on the line. */
  callClient?: CallClient;
  /** Only while it carries audio. */
  voice?: VoiceCall;
  /** How much was recorded of earlier voice calls on this line. */
  earlierRecordedMs?: number;
  /** Only where the caller's socket can drop and come back. */
  isConnected?: boolean;
}

export const textLine: Line = { speaker: textSpeaker, control: async () => ({ status: "not_applicable" }) };

export interface SessionStart {
  row: SessionRow;
  runnable: Runnable;
  secrets: Secrets;
  ownSecrets: SecretValues;
  snapshot: Snapshot;
  meter: SessionMeter;
}

interface Resource {
  close(): Promise<void>;
}

/** One conversation in memory, with its agent, its line and whatever its tools hold open. */
export class LiveSession {
  readonly id: string;
  readonly agentId: string;
  readonly versionId: string;
  readonly isInExperiment: boolean;
  readonly caller: Caller;
  readonly conversation: Conversation;
  readonly watch: SessionWatch;
  readonly meter: SessionMeter;
  runnable: Runnable;
  readonly secrets: Secrets;
  /** The secrets that came with its fetched documents. `secrets` sees what is added here. */
  readonly ownSecrets: SecretValues;
  /** Work that is to commit with the conversation's next changes. */
  readonly unsavedSteps: JournalStep[] = [];
  /** Opens the connections that its tools will need. */
  readonly warmUp: () => void;
  line: Line = textLine;
  /** The agent's end of a phone call. It is not stored, as no call outlives its process. */
  ownNumber?: string;
  /** Sockets and streams that follow the session, and so keep it in memory. */
  followers = 0;
  /** Those of the followers who only look on, so nothing reaches the caller through them. */
  onlookers = 0;
  /** Told of each voice call that is opened, while someone supervises. */
  onVoiceCall: ((call: VoiceCall) => void) | undefined;
  lastUsedAt = Date.now();
  /** Until then, in epoch milliseconds, a stopping node waits for the line of a call that has just begun. */
  joinsBy = 0;
  /** It stays in this node's memory until it ends. */
  isPinned = false;
  /** The agents that a handoff tool has made ready, by target. */
  preparedHandoffs: Map<string, Successor> | undefined;
  /** The agent before the last handoff, whose writes may still be running. */
  #previous: Runnable | undefined;
  #resources: Map<string, Resource> | undefined;

  constructor(
    { row, runnable, secrets, ownSecrets, snapshot, meter }: SessionStart,
    monitor: Monitor,
    connect: (session: LiveSession) => { ports: Ports; warmUp(): void },
  ) {
    this.id = row.id;
    this.versionId = row.version_id;
    this.isInExperiment = Boolean(row.experiment_id);
    this.agentId = row.assistant_id;
    this.caller = snapshot.state.caller ?? callerOf(row);
    this.meter = meter;
    this.runnable = runnable;
    this.secrets = secrets;
    this.ownSecrets = ownSecrets;
    this.watch = new SessionWatch(monitor, this);
    const { ports, warmUp } = connect(this);
    this.warmUp = warmUp;
    this.conversation = new Conversation(runnable.compiled.agent, this, snapshot, ports);
    this.conversation.subscribe((event) => this.watch.hear(event));
  }

  get isOnCall(): boolean {
    return this.line !== textLine && isSpoken(this.caller.channel) && !this.conversation.ended;
  }

  get isJoining(): boolean {
    return this.line === textLine && Date.now() < this.joinsBy && !this.conversation.ended;
  }

  get party(): Party {
    const { variables, set_by_tools } = this.conversation.state;
    return { caller: this.caller, variables, set_by_tools };
  }

  /** Its tools hold something open, which would be lost if the session left memory. */
  get hasOpenResources(): boolean {
    return this.#resources !== undefined;
  }

  /** Opens a resource once for each key. */
  resource<Kind extends Resource>(key: string, open: () => Kind): Kind {
    this.#resources ??= new Map();
    const resource = (this.#resources.get(key) as Kind | undefined) ?? open();
    this.#resources.set(key, resource);
    return resource;
  }

  async release(): Promise<void> {
    const resources = [...(this.#resources?.values() ?? [])];
    this.#resources = undefined;
    await Promise.allSettled(resources.map((resource) => resource.close()));
  }

  compiledTool(tool: ToolContract): CompiledTool {
    const { name } = tool.offer;
    const previous = this.#previous?.compiled.tools.get(name);
    const compiled = previous?.tool === tool ? previous : this.runnable.compiled.tools.get(name);
    if (!compiled) throw new ToolError("unknown_tool", `There is no tool "${name}".`, "not_found");
    return compiled;
  }

  switchAgent(next: Runnable): void {
    this.#previous = this.runnable;
    this.preparedHandoffs = undefined;
    this.runnable = next;
    this.warmUp();
  }
}
