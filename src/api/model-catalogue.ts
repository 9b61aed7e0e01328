import { LIST_PRICES } from "../cost/list-prices.ts";
import { labelOf } from "../providers/labels.ts";
import { resolveChoices } from "../providers/llm/choice.ts";
import { LLM_PROVIDERS, LLM_VENDORS } from "../providers/llm/registry.ts";
import { REALTIME_VENDORS, realtimeVendorOf } from "../providers/realtime/registry.ts";
import { retirementWarning } from "../providers/retirements.ts";
import { resolveRole } from "../providers/speech/choice.ts";
import { DEFAULT_TRANSCRIBERS, DEFAULT_VOICE_MODELS } from "../providers/speech/default-models.ts";
import type { SpeechRegistry } from "../providers/speech/provider.ts";
import { STT } from "../providers/stt/registry.ts";
import { TTS } from "../providers/tts/registry.ts";
import type { Unusable, Vendor } from "../providers/vendor.ts";
import type { Environment } from "../settings.ts";

/** A provider, as an agent may choose it for one purpose. */
export interface ProviderOffer {
  provider: string;
  label: string;
  /** It serves an agent that names none. */
  is_default: boolean;
  /** What the operator has yet to do. Null once it is set up. */
  missing: string | null;
  default_model: string | null;
  models: { name: string; is_speech_to_speech: boolean }[];
}

export type Purpose = "model" | "transcriber" | "voice";

const LOCAL_TRANSCRIBERS = ["moonshine-tiny", "moonshine-base", "whisper-tiny", "whisper-base", "whisper-small"];
/** Patterns, and names that a vendor bills under but does not take. */
const ONLY_BILLED = /\*$|^deepgram\/(aura.*|flux|.*-(general|multilingual))$|^azure\/neural/;

function purposeOf(item: string): Purpose {
  const { characters, minutes } = LIST_PRICES[item] ?? {};
  return characters !== undefined || item.endsWith("-tts") ? "voice" : minutes === undefined ? "model" : "transcriber";
}

/** The default, and those with a list price. One that is retired, or soon will be, is left out. */
function modelsOf(
  purpose: Purpose,
  { name: provider, retirements }: Pick<Vendor, "name" | "retirements">,
  defaults: (string | undefined)[],
): ProviderOffer["models"] {
  const priced = Object.keys(LIST_PRICES)
    .filter((item) => item.startsWith(`${provider}/`) && !ONLY_BILLED.test(item) && purposeOf(item) === purpose)
    .map((item) => item.slice(provider.length + 1));
  return [...new Set([...defaults.filter((name) => name !== undefined), ...priced])]
    .filter((name) => !retirementWarning(name, retirements))
    .map((name) => ({ name, is_speech_to_speech: purpose === "model" && !!realtimeVendorOf({ provider, name }) }));
}

const missingOf = ({ problem, fix, isUnset }: Unusable): string => (isUnset ? fix : `${problem} ${fix}`);

function plainOffer(provider: string, isDefault: boolean, names: string[] = []): ProviderOffer {
  const models = names.map((name) => ({ name, is_speech_to_speech: false }));
  return { provider, label: labelOf(provider), is_default: isDefault, missing: null, default_model: null, models };
}

function languageModels(env: Environment): ProviderOffer[] {
  const [usual] = resolveChoices({}, env);
  const hosted = LLM_VENDORS.map((vendor): ProviderOffer => {
    const [found] = resolveChoices({ provider: vendor.name }, env);
    const model = found?.kind === "hosted" ? found.endpoint.model : vendor.defaultModel;
    const spoken = REALTIME_VENDORS.find(({ name }) => name === vendor.name)?.defaultModel;
    return {
      provider: vendor.name,
      label: labelOf(vendor.name),
      is_default: usual?.kind === "hosted" && usual.endpoint.provider.name === vendor.name,
      missing: found?.kind === "unusable" ? missingOf(found) : null,
      default_model: model,
      models: modelsOf("model", vendor, [model, spoken]),
    };
  });
  const atOwnUrl = LLM_PROVIDERS.filter((each) => !("baseUrl" in each)).map(({ name }) => plainOffer(name, false));
  return [...hosted, ...atOwnUrl, plainOffer("local", usual?.kind === "local")];
}

function speechModels(
  registry: SpeechRegistry<unknown>,
  defaults: Record<string, string>,
  localNames: string[],
  env: Environment,
): ProviderOffer[] {
  const [usual] = resolveRole(registry, {}, env).resolutions;
  const hosted = registry.providers.map((vendor): ProviderOffer => {
    const [found] = resolveRole(registry, { provider: vendor.name }, env).resolutions;
    const models = modelsOf(registry.role, vendor, [defaults[vendor.name]]);
    return {
      provider: vendor.name,
      label: labelOf(vendor.name),
      is_default: usual?.kind === "hosted" && usual.provider.name === vendor.name,
      missing: found?.kind === "unusable" ? missingOf(found) : null,
      default_model: models.find(({ name }) => name === defaults[vendor.name])?.name ?? null,
      models,
    };
  });
  return [...hosted, plainOffer("local", usual?.kind === "local", localNames)];
}

/** What there is to choose from. It asks no provider. */
export function catalogueOf(env: Environment): Record<Purpose, ProviderOffer[]> {
  return {
    model: languageModels(env),
    transcriber: speechModels(STT, DEFAULT_TRANSCRIBERS, LOCAL_TRANSCRIBERS, env),
    voice: speechModels(TTS, DEFAULT_VOICE_MODELS, [], env),
  };
}
