import { nobody } from "../agents/party.ts";
import { agentsOf } from "../agents/squad.ts";
import type { Gateway } from "../app.ts";
import { messageOf } from "../lib/errors.ts";
import { Redactor } from "../lib/redactor.ts";
import { settingOf } from "../providers/vendor.ts";
import { readVersion } from "../store/agent-versions.ts";
import { readRows } from "../store/rows.ts";
import { carrierCheck, numbersOf, storedConnectionChecks, toolConnectionChecks } from "./accounts.ts";
import { type Check, failed, known, runChecks } from "./check.ts";
import { rememberer, topicOf } from "./last-checks.ts";
import { defaultModelChecks, modelChecks } from "./models.ts";
import { publicUrlChecks } from "./public-url.ts";
import { type DoctorReport, reportSchema } from "./report.ts";
import { signInChecks } from "./sign-in.ts";
import { defaultSpeechChecks, speechChecks } from "./speech.ts";
import type { Subject } from "./subject.ts";

const DEADLINE_MS = 20_000;
const KINDS = reportSchema.shape.checks.element.shape.kind.options;
const SECRET_VARIABLE = /(?:KEY|KEY_ID|SECRET|TOKEN|PASSWORD)$|^CALLWRIGHT_CREDENTIAL_/;

export interface DoctorOptions {
  /** Absent: all that the operator has set up, and every published agent. */
  agent?: Subject;
  /** One topic alone, and no agent: a provider's name, `carrier`, `public_url` or `sign_in`. */
  only?: string;
  /** This process is the server, and not a command beside it. */
  isServing: boolean;
  /** The settings are not stored ones, so the results are not kept. */
  isTrial?: boolean;
  deadlineMs?: number;
}

/** Makes one real request to each service, through the adapter that a call would use and with no fallback. */
export async function runDoctor(gateway: Gateway, options: DoctorOptions): Promise<DoctorReport> {
  const { agent, only, isServing, deadlineMs = DEADLINE_MS } = options;
  const agents = agent ? [agent] : only ? [] : await publishedAgents(gateway);
  const allNumbers = await numbersOf(gateway, isServing);
  try {
    const numbers = allNumbers.filter(({ settings }) => !agent || settings.assistant_id === agent.id);
    const hasWebhooks = numbers.some(({ carrier }) => carrier.usesWebhooks);
    const general = [
      ...(agent ? [] : [...defaultModelChecks(gateway), ...defaultSpeechChecks(gateway), ...signInChecks(gateway)]),
      ...numbers.map(carrierCheck),
      ...publicUrlChecks(gateway, isServing, hasWebhooks),
    ].filter((check) => !only || topicOf(check) === only);
    const checks = [
      ...general,
      ...(await Promise.all(agents.map((each) => agentChecks(gateway, each)))).flat(),
      ...(only || (agent && !agent.id) ? [] : await storedConnectionChecks(gateway, agent?.id)),
    ].toSorted((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
    const remember = isServing && !agent && !options.isTrial ? await rememberer(gateway, general) : undefined;
    const redactor = redactorFor(gateway, agents);
    const results = (await runChecks(checks, deadlineMs)).map((each) => ({
      ...each,
      message: redactor.text(each.message),
    }));
    await remember?.(results);
    return { ok: results.every(({ status }) => status !== "failed"), checks: results };
  } finally {
    if (!isServing) await Promise.all(allNumbers.map(({ connection }) => connection?.close()));
  }
}

async function publishedAgents({ store: { database } }: Gateway): Promise<Subject[]> {
  const agents: Subject[] = [];
  // `chat` and `tool` store what they try, and no caller reaches that.
  for (const { id, published_version_id: versionId, origin } of await readRows(database, "assistants"))
    if (versionId && !origin?.startsWith("trial:"))
      agents.push({ id, definition: await readVersion(database, versionId), secrets: {} });
  return agents;
}

async function agentChecks(gateway: Gateway, own: Subject): Promise<Check[]> {
  return (await serviceChecks(gateway, own)).map((check) => ({ ...check, agentId: own.id }));
}

async function serviceChecks(gateway: Gateway, own: Subject): Promise<Check[]> {
  const served = await gateway.versions.served(own.definition, nobody(), own.secrets).catch(messageOf);
  if (typeof served === "string") return [{ kind: "agent", name: own.definition.name, ...known(failed(served)) }];
  const { definition: leader } = served;
  const secrets = { ...own.secrets, ...served.secrets };
  const ofServices = agentsOf(leader).flatMap(([path, definition]) => {
    const member = { definition, secrets, path, leader };
    return [...modelChecks(gateway, member), ...speechChecks(gateway, member)];
  });
  return [...ofServices, ...(await toolConnectionChecks(gateway, { definition: leader, secrets }))];
}

/** Each adapter hides its own key. This is for a server that echoes another. */
function redactorFor({ settings }: Gateway, agents: readonly Subject[]): Redactor {
  const redactor = new Redactor();
  // A short one is a placeholder, such as "ollama", and would blot out ordinary words.
  for (const name of Object.keys(settings.env)) {
    const value = settingOf(settings.env, name) ?? "";
    if (value.length >= 8 && SECRET_VARIABLE.test(name)) redactor.add(value);
  }
  for (const value of agents.flatMap(({ secrets }) => Object.values(secrets))) redactor.add(value);
  return redactor;
}
