import type { HandOverOptions, Stage } from "../conversation/ports.ts";
import type { TerminalAction } from "../definitions/action.ts";
import { type AssistantDefinition, parseWholeAssistant } from "../definitions/assistant.ts";
import { isSpoken } from "../definitions/caller.ts";
import { invalid } from "../definitions/errors.ts";
import type { Json, JsonObject } from "../definitions/json.ts";
import type { SecretValues } from "../dialects/inline-secrets.ts";
import { storeNextAgent, storeOwnSecrets } from "../store/session-records.ts";
import { runScript } from "../tools/script/run-script.ts";
import type { LiveSession, SessionServices } from "./live-session.ts";
import { reportStep } from "./post-prompt.ts";
import { callObjectOf } from "./signalwire-request.ts";
import { startingState } from "./starting-state.ts";
import { fetchDocument } from "./swml-fetch.ts";

/** Runs a script with what its session has: the guard, the secrets, and the power to change agents. */
export function runSessionScript(
  services: SessionServices,
  session: LiveSession,
  script: Json,
  stage: Stage,
  final: boolean,
): Promise<TerminalAction | undefined> {
  const { caller, secrets } = session;
  const { egress } = services;
  const { definition } = session.runnable.compiled.agent;
  return runScript(script, stage, final, {
    egress,
    secrets,
    definition,
    call: callObjectOf(caller, "answered"),
    addSecrets: (values) => addSecrets(services, session, values),
    fetchDocument: (address, context) =>
      fetchDocument(address, { ...context, caller, signingSecret: definition.signing_secret }, { egress, secrets }),
    handOver: (assistant, to, options) =>
      handOver(services, session, assistant, to, { ...options, hasServed: script !== definition.on_start }),
  });
}

async function addSecrets({ store }: SessionServices, session: LiveSession, values: SecretValues): Promise<void> {
  Object.assign(session.ownSecrets, values);
  session.unsavedSteps.push(storeOwnSecrets(session.id, store.keyring.seal(JSON.stringify(session.ownSecrets))));
  await learnSecrets(session, Object.keys(values));
}

/** Revealing a secret is what teaches the redactor its value. One that is not set fails the tool that needs it. */
async function learnSecrets({ secrets }: LiveSession, names: readonly string[]): Promise<void> {
  await Promise.allSettled(names.map((name) => secrets.reveal(name)));
}

async function handOver(
  services: SessionServices,
  session: LiveSession,
  assistant: JsonObject,
  stage: Stage,
  options: HandOverOptions & { hasServed: boolean },
): Promise<void> {
  const { versions, voices, outbox } = services;
  const published = (await versions.stored(session.versionId, null)).compiled.agent.definition;
  const { value, findings } = parseWholeAssistant({ ...assistant, ...lastingSettings(published) });
  if (!value) throw invalid("The next agent", findings);
  const { runnable, fetched, notes } = await versions.assemble(value, session.ownSecrets);
  const { agent, secretNames } = runnable.compiled;
  runnable.model();
  if (isSpoken(session.caller.channel)) await voices.assertSetUp(agent.definition);
  await addSecrets(services, session, fetched.secrets);
  await learnSecrets(session, secretNames);
  const { state: start } = await startingState({ ...agent.definition, required_variables: [] }, {}, session.secrets);
  if (session.conversation.ended) return;

  const report = options.hasServed && reportStep(outbox, session, "transferred");
  session.unsavedSteps.push(
    storeNextAgent(session.id, fetched.hash, JSON.stringify(agent.definition)),
    ...(report ? [report] : []),
  );
  session.runnable = runnable;
  stage.handOver(agent, start, options);
  for (const note of notes) stage.note(note);
}

/** What the operator has set holds for every agent of the conversation, so that no document can shed it. */
function lastingSettings(published: AssistantDefinition): object {
  const { source, model, voice, transcriber, max_risk_level, sensitive_variables, signing_secret } = published;
  const lasting = { max_risk_level, sensitive_variables, signing_secret, ...(source && { model, voice, transcriber }) };
  return Object.fromEntries(Object.entries(lasting).filter(([, value]) => value !== undefined));
}
