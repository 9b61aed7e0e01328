import { isNamed, memberDefinition } from "../agents/squad.ts";
import { startingState } from "../agents/starting-state.ts";
import type { HandoffTarget } from "../definitions/action.ts";
import type { AgentDefinition } from "../definitions/agent.ts";
import { isPhoneCall } from "../definitions/caller.ts";
import type { StartingValues } from "../definitions/record.ts";
import type { SecretValues } from "../definitions/secrets/inline-secrets.ts";
import type { Successor } from "../engine/ports.ts";
import { exceedsCeiling } from "../engine/tools/policy.ts";
import { invalid, notFound } from "../lib/errors.ts";
import { isDraftVersion } from "../store/agent-versions.ts";
import { storeNextAgent, storeOwnSecrets } from "../store/sessions/session-records.ts";
import type { LiveSession, SessionServices } from "./live-session.ts";
import { withOwnToolsOf } from "./own-tools.ts";

export async function addSecrets(
  { store }: SessionServices,
  session: LiveSession,
  values: SecretValues,
): Promise<void> {
  Object.assign(session.ownSecrets, values);
  session.unsavedSteps.push(storeOwnSecrets(session.id, store.keyring.seal(JSON.stringify(session.ownSecrets))));
  await learnSecrets(session, Object.keys(values));
}

/** Revealing a secret is what teaches the redactor its value. One that is not set fails the tool that needs it. */
async function learnSecrets({ secrets }: LiveSession, names: readonly string[]): Promise<void> {
  await Promise.allSettled(names.map((name) => secrets.reveal(name)));
}

/** Does all that can fail before another agent takes a session over. */
export async function prepareAgent(
  services: SessionServices,
  session: LiveSession,
  definition: AgentDefinition,
  brought: SecretValues = {},
): Promise<Pick<Successor, "agent" | "activate"> & { start: StartingValues; notes: string[] }> {
  const { versions, voices } = services;
  const assembled = await versions.assemble(definition, { ...session.ownSecrets, ...brought }, session.party);
  const { fetched, loaded, notes } = assembled;
  assembled.runnable.model();
  const runnable = withOwnToolsOf(session.runnable, assembled.runnable);
  const { agent, secretNames } = runnable.compiled;
  if (isPhoneCall(session.caller.channel) || session.line.voice) await voices.assertSetUp(agent.definition);
  await addSecrets(services, session, fetched.secrets);
  await learnSecrets(session, secretNames);
  const { state: start } = await startingState(
    { ...agent.definition, required_variables: [] },
    loaded,
    session.secrets,
  );
  const activate = (): void => {
    session.unsavedSteps.push(storeNextAgent(session.id, fetched.hash, JSON.stringify(agent.definition)));
    session.switchAgent(runnable);
  };
  return { agent, start, notes, activate };
}

/** Finds the agent that a handoff names, and readies it. */
export async function prepareSuccessor(
  services: SessionServices,
  session: LiveSession,
  { assistant: name = "", assistant_id }: HandoffTarget,
): Promise<Successor> {
  const { versions } = services;
  const { conversation } = session;
  const current = conversation.state.squad_version ?? session.versionId;
  const versionOf = async (id: string): Promise<string> =>
    id === session.agentId && (session.isInExperiment || isDraftVersion(session.versionId))
      ? session.versionId
      : (await versions.published(id)).versionId;
  const versionId = assistant_id ? await versionOf(assistant_id) : current;
  const runnable = await versions.stored(versionId, null);
  const stored = runnable.compiled.agent.definition;
  const isStoredMember = !assistant_id && !isNamed(stored, name) && stored.squad?.some((one) => isNamed(one, name));
  // A squad may also be in what the leader's URL serves, where the leader has a name of its own.
  const served = isStoredMember ? { definition: stored, secrets: {} } : await versions.served(stored, session.party);
  const leader = served.definition;
  const isLeader =
    Boolean(assistant_id) || isNamed(leader, name) || isNamed({ name: served.servedName ?? leader.name }, name);
  const member = isLeader ? undefined : leader.squad?.find((one) => isNamed(one, name));
  if (!isLeader && !member) throw notFound("agent in the squad called", name);

  const checked = member && memberDefinition(leader, member);
  if (checked && !checked.value) throw invalid("The next agent", checked.findings);
  const next = { definition: checked?.value ?? leader, secrets: served.secrets };
  const first =
    versionId === session.versionId
      ? leader
      : (await versions.stored(session.versionId, null)).compiled.agent.definition;
  const { notes, ...prepared } = await prepareAgent(
    services,
    session,
    underRulesOf(first, next.definition),
    next.secrets,
  );
  return {
    ...prepared,
    isReturning: !member && (!assistant_id || assistant_id === session.agentId),
    squadVersion: leader.squad ? versionId : current,
    activate() {
      prepared.activate();
      for (const note of notes) conversation.note(note);
    },
  };
}

/** No handoff lifts the risk ceiling of the agent that answered, or unmasks its sensitive variables. */
function underRulesOf(first: AgentDefinition, { squad, ...next }: AgentDefinition): AgentDefinition {
  const own = next.max_risk_level;
  const max_risk_level = own && !exceedsCeiling(own, first.max_risk_level) ? own : first.max_risk_level;
  const sensitive = [...new Set([...(first.sensitive_variables ?? []), ...(next.sensitive_variables ?? [])])];
  return { ...next, max_risk_level, ...(sensitive.length > 0 && { sensitive_variables: sensitive }) };
}
