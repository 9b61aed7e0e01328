import type { Gateway } from "../app.ts";
import type { BoundNumber } from "../channels/phone/numbers/bound-number.ts";
import type { Channel } from "../definitions/caller.ts";
import { DEFAULT_WORKSPACE } from "../definitions/workspace.ts";
import { findRow, listRows } from "../store/rows.ts";
import { findSession, readRecord } from "../store/sessions/session-records.ts";
import { searchSessions } from "../store/sessions/session-search.ts";
import { numbersOf } from "./accounts.ts";
import { changeNotes, lastCheckOf, type Notes, readNotes } from "./last-checks.ts";
import { providersOf } from "./providers.ts";
import type { CheckResult, Provider, ServiceKind, Setup, SetupStep } from "./report.ts";

type Standing = Omit<SetupStep, "name">;

const AGENTS_READ = 50;
const CONVERSATIONS_READ = 5;
const PHONE: Channel[] = ["phone_inbound", "phone_outbound"];
const WORST_FIRST = ["failed", "to_do", "unchecked", "done"];
const DOES: Record<ServiceKind, string> = { model: "answers", transcriber: "hears callers", voice: "speaks" };

const done = (message: string): Standing => ({ status: "done", message });
const toDo = (message: string): Standing => ({ status: "to_do", message });

/** How far the workspace has come. It reads what is stored and what the doctor last found, and sends no request. */
export async function setupOf(gateway: Gateway): Promise<Setup> {
  const { database } = gateway.store;
  const [notes, providers, numbers, rows] = await Promise.all([
    readNotes(gateway),
    providersOf(gateway),
    numbersOf(gateway, true),
    listRows(database, "assistants", { limit: AGENTS_READ }),
  ]);
  const number = numbers.find(({ fault }) => !fault) ?? numbers[0];
  // `chat` and `tool` store what they try, and no caller reaches that.
  const agents = rows.filter(({ origin }) => !origin?.startsWith("trial:"));
  const answering = number && (await findRow(database, "assistants", { id: number.settings.assistant_id }));
  const agent = answering ?? agents.find((each) => each.published_version) ?? agents[0];
  const standings: Record<SetupStep["name"], Standing> = {
    model: serviceStanding(providers, "model") ?? (await noDefaultModel(gateway, providers)),
    speech: speechStanding(providers),
    agent: agent
      ? done(`You have ${agent.name}.`)
      : toDo("There is no agent yet. Start from an example, or import yours."),
    test: await conversationStanding(gateway, notes, "hasTested"),
    publish: agent?.published_version
      ? done(`Callers get version ${agent.published_version} of ${agent.name}.`)
      : toDo(agent ? `${agent.name} is a draft, which no caller can reach.` : "Callers reach only a published agent."),
    address: await addressStanding(gateway, notes, numbers),
    number: await numberStanding(gateway, notes, number, agent?.name),
    phone_call: await conversationStanding(gateway, notes, "hasPhoned"),
  };
  return {
    steps: Object.entries(standings).map(([name, standing]) => ({ name: name as SetupStep["name"], ...standing })),
    assistant_id: agent?.id ?? null,
    number: number?.settings.number ?? null,
  };
}

/** By the last checks of one topic. */
function checked(topic: string, checks: CheckResult[] | undefined, works: string, untried: string): Standing {
  const fault = checks?.find(({ status, is_excused }) => status === "failed" || is_excused);
  if (fault) return { status: "failed", message: fault.message, topics: [topic] };
  return { ...(checks?.length ? done(works) : { status: "unchecked", message: untried }), topics: [topic] };
}

/** Of the provider that an agent gets if it names none. */
function serviceStanding(providers: Provider[], kind: ServiceKind): Standing | undefined {
  const provider = providers.find(({ default_for }) => default_for.includes(kind));
  if (!provider) return undefined;
  const { name, label, last_check } = provider;
  const checks = last_check?.checks.filter((check) => check.kind === kind);
  return checked(name, checks, `${label} ${DOES[kind]}.`, `${label} is set up, but has not been checked.`);
}

async function noDefaultModel({ host, workspace }: Gateway, providers: Provider[]): Promise<Standing> {
  const named = providers.find(({ last_check }) =>
    last_check?.checks.some(({ kind, status }) => kind === "model" && status === "passed"),
  );
  if (named) return done(`${named.label} answers the agents that choose it.`);
  return toDo(
    (await host.localModels.isDefaultAtHand())
      ? "An agent that names no provider gets a small model on this machine, which is only good for trying things."
      : workspace.id === DEFAULT_WORKSPACE
        ? "Without a provider's key, an agent's first answer waits for a small model to be downloaded, of over 1 GB."
        : "A new agent cannot answer until you add a provider's key.",
  );
}

function speechStanding(providers: Provider[]): Standing {
  const [hearing, speaking] = [serviceStanding(providers, "transcriber"), serviceStanding(providers, "voice")];
  const local = "Without one, small models are downloaded to this machine.";
  if (!hearing && !speaking) return toDo(`No provider hears callers or speaks by default. ${local}`);
  const both = [
    hearing ?? toDo(`No provider hears callers by default. ${local}`),
    speaking ?? toDo(`No provider speaks by default. ${local}`),
  ];
  const status =
    both.map((each) => each.status).sort((a, b) => WORST_FIRST.indexOf(a) - WORST_FIRST.indexOf(b))[0] ?? "done";
  const worst = both.filter((each) => each.status === status);
  return {
    status,
    message: [...new Set(worst.map(({ message }) => message))].join(" "),
    topics: [...new Set(worst.flatMap(({ topics = [] }) => topics))],
  };
}

async function addressStanding(gateway: Gateway, notes: Notes, numbers: BoundNumber[]): Promise<Standing> {
  const { publicUrl } = gateway.settings;
  if (numbers.length > 0 && !numbers.some(({ carrier }) => carrier.usesWebhooks))
    return done("A SIP trunk needs none.");
  if (!publicUrl) return toDo("A carrier has to reach this gateway from the internet, and it has no public address.");
  const last = await lastCheckOf(gateway, notes, "public_url");
  const standing = checked(
    "public_url",
    last?.checks,
    `${publicUrl} reaches this gateway.`,
    `${publicUrl} has not been checked.`,
  );
  if (standing.status !== "done" || !/^(?:localhost|127\.[\d.]+|\[::1\])$/.test(new URL(publicUrl).hostname))
    return standing;
  return toDo(`${publicUrl} reaches this gateway only from its own machine.`);
}

async function numberStanding(
  gateway: Gateway,
  notes: Notes,
  bound: BoundNumber | undefined,
  agentName = "an agent",
): Promise<Standing> {
  if (!bound) return toDo("Bring a number from your carrier, or a SIP trunk.");
  const { number } = bound.settings;
  if (bound.fault) return { status: "failed", message: bound.fault };
  const checks = (await lastCheckOf(gateway, notes, "carrier"))?.checks.filter(({ name }) =>
    name.endsWith(` ${number}`),
  );
  const answers = `${agentName} is set to answer ${number}.`;
  return checked("carrier", checks, answers, `${answers} The carrier's account has not been checked.`);
}

const CONVERSATIONS = {
  hasTested: {
    channel: undefined,
    done: "An agent has answered in a conversation.",
    toDo: "No agent has answered anyone yet.",
  },
  hasPhoned: {
    channel: PHONE,
    done: "An agent has answered on the phone.",
    toDo: "None has been answered yet. For callers to get through, give your carrier the number's answer URL.",
  },
};

/** Done once an agent has answered a caller's words. A greeting alone, or an apology, shows nothing. */
async function conversationStanding(
  gateway: Gateway,
  notes: Notes,
  note: keyof typeof CONVERSATIONS,
): Promise<Standing> {
  const { store } = gateway;
  const { channel, ...words } = CONVERSATIONS[note];
  if (notes[note]) return done(words.done);
  let error: string | undefined;
  for (const { item } of await searchSessions(store.database, { channel }, { limit: CONVERSATIONS_READ })) {
    const session = await findSession(store, item.id);
    const transcript = session ? (await readRecord(store, session)).transcript : [];
    const asked = transcript.findIndex(({ role }) => role === "user");
    const answers =
      asked < 0 ? [] : transcript.slice(asked).filter(({ role, kind }) => role === "assistant" && kind !== "filler");
    if (answers.some((line) => !line.error)) {
      await changeNotes(gateway, (before) => ({ ...before, [note]: true }));
      return done(words.done);
    }
    error ??= answers[0]?.error;
  }
  return error ? { status: "failed", message: `The last try failed. ${error}` } : toDo(words.toDo);
}
