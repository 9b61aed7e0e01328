import type { Gateway } from "../app.ts";
import type { ModelDefinition } from "../definitions/model.ts";
import type { CallAudio, LanguageModel, ModelRequest } from "../engine/model-port.ts";
import { ProviderFailure } from "../providers/failure.ts";
import { otherDefaults, type ResolvedChoice, resolveChoices, unnamedVendorAdvice } from "../providers/llm/choice.ts";
import { type ModelEnvironment, openChoice } from "../providers/llm/language-model.ts";
import { LLM_VENDORS } from "../providers/llm/registry.ts";
import { firstVoiceOf } from "../providers/speech/index.ts";
import { isSetUp } from "../providers/vendor.ts";
import { type Check, excused, failed, known, passed, skipped, type Verdict, warned } from "./check.ts";
import { FORMAT } from "./speech-probes.ts";
import { type Member, placeOf } from "./subject.ts";

const NOT_LOADED = "It runs on this machine, and is not loaded for this.";
const NO_VENDOR = `${NOT_LOADED} For a hosted model, set a key such as OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY.`;

const REQUEST: ModelRequest = {
  system: "This is a test of the connection. Call no tool.",
  messages: [{ role: "user", text: "Say the one word: ready" }],
  tools: [
    {
      name: "find_order",
      description: "Looks up an order by its number.",
      parameters: { type: "object", properties: { number: { type: "string" } }, required: ["number"] },
    },
  ],
  toolChoice: "auto",
  sampling: { max_tokens: 32 },
};

/** The default model of each vendor that the operator has set up, under any of its variables. */
export function defaultModelChecks(gateway: Gateway): Check[] {
  const { env } = gateway.settings;
  const unnamed = resolveChoices({}, env);
  const defaults = [...unnamed, ...otherDefaults(unnamed, env)];
  const checks = LLM_VENDORS.flatMap((vendor): Check | [] => {
    const definition = { provider: vendor.name };
    const [resolved] = resolveChoices(definition, env);
    if (!resolved || (resolved.kind !== "hosted" && !isSetUp(vendor, env))) return [];
    const check = checkOf(gateway, resolved, definition);
    // One vendor's variables may be set for its other services, and such a vendor serves only agents that name it.
    if (resolved.kind === "unusable")
      return resolved.isUnset ? { ...check, ...known(skipped(`${resolved.problem} ${resolved.fix}`)) } : check;
    if (defaults.some((each) => each.kind === "hosted" && each.endpoint.provider === vendor)) return check;
    const hasKey = isSetUp(vendor, env) || (resolved.kind === "hosted" && resolved.endpoint.key !== undefined);
    const excuse = (error: unknown): Verdict => {
      if (!(error instanceof ProviderFailure) || (hasKey && error.kind !== "unavailable")) throw error;
      return excused(`${error.message} It matters only to an agent that names this provider and no model.`);
    };
    return { ...check, identity: "default", run: (signal) => check.run(signal).catch(excuse) };
  });
  const local = unnamed.filter(({ kind }) => kind === "local");
  return [...checks, ...local.map((resolved) => checkOf(gateway, resolved, undefined))];
}

export function modelChecks(gateway: Gateway, member: Member): Check[] {
  const { model } = member.definition;
  return resolveChoices(model, gateway.settings.env).map((resolved) => ({
    ...checkOf(gateway, resolved, model, member),
    usedBy: placeOf(member, resolved.path),
  }));
}

function checkOf(
  { settings, egress, models }: Gateway,
  resolved: ResolvedChoice,
  definition: ModelDefinition | undefined,
  member?: Member,
): Check {
  const { choice, path } = resolved;
  if (resolved.kind === "local") {
    const advice = unnamedVendorAdvice(resolved, settings.env);
    const verdict = advice && member ? warned(advice) : skipped(advice ?? (choice.provider ? NOT_LOADED : NO_VENDOR));
    return { kind: "model", name: "local", ...known(verdict) };
  }
  if (resolved.kind === "unusable") {
    const name = [choice.provider, choice.name].filter(Boolean).join(" ") || "default";
    return { kind: "model", name, ...known(failed(`${resolved.problem} ${resolved.fix}`)) };
  }
  const { provider, model, url, urlSetting } = resolved.endpoint;
  const about = { kind: "model", name: `${provider.name} ${model}`, vendor: url.host, suspect: urlSetting } as const;
  if (provider.runsOwnAgent)
    return { ...about, ...known(skipped("It runs an agent of its own, so a request could have effects.")) };
  const environment: ModelEnvironment = {
    env: settings.env,
    egress,
    renderSecrets: (template) => models.renderSecrets(template, member?.secrets),
    localModel: () => models.create({ provider: "local" }),
  };
  const replaced = choice.name !== undefined && choice.name !== model ? choice.name : undefined;
  const voice = provider.isSpeechToSpeech && member ? firstVoiceOf(member.definition, settings.env) : undefined;
  const { fallbacks, ...first } = definition ?? {};
  return {
    ...about,
    identity: [url, { ...first, ...choice, provider: undefined, name: replaced }, voice],
    async run(signal) {
      const opened = openChoice(resolved, definition, environment, true);
      const verdict = provider.isSpeechToSpeech
        ? await askForSpeech(opened, { format: FORMAT, voice, closed: signal, audioOf: () => undefined }, path)
        : await askForText(opened, path, signal);
      return verdict.status === "passed" && replaced
        ? warned(`It answers in place of "${replaced}", for which no provider is named. Set ${path}.provider.`)
        : verdict;
    },
  };
}

async function askForText(model: LanguageModel, path: string, signal: AbortSignal): Promise<Verdict> {
  let text = "";
  const { calls, truncated } = await model.generate(REQUEST, { onText: (more) => (text += more) }, signal);
  if (text.trim() || calls.length > 0) return passed("It answered, with a tool on offer.");
  return truncated
    ? warned(`It spent its few tokens on reasoning, which a caller would wait for. Choose another ${path}.name.`)
    : failed(`It answered with no words and no tool call. Check ${path}.name and the provider's base URL.`);
}

/** In a session set up as a call's is, with the agent's voice. Audio counts as tokens, so a word needs more of them. */
async function askForSpeech(model: LanguageModel, call: CallAudio, path: string): Promise<Verdict> {
  let bytes = 0;
  const listener = { onText() {}, onAudio: (audio: Uint8Array) => (bytes += audio.length) };
  await model.generate({ ...REQUEST, sampling: { max_tokens: 512 }, call }, listener, call.closed);
  return bytes > 0
    ? passed("It answered aloud, with a tool on offer.")
    : failed(`It answered with no speech. Check ${path}.name and the provider's base URL.`);
}
