import type { LanguageModel } from "../../conversation/model-port.ts";
import { GatewayError } from "../../definitions/errors.ts";
import type { Finding } from "../../definitions/finding.ts";
import { type ModelDefinition, type Sampling, samplingSchema } from "../../definitions/model.ts";
import type { Egress } from "../../egress/egress.ts";
import { AnthropicWire } from "./anthropic-request.ts";
import { resolveChoices, type Settings } from "./choice.ts";
import { CustomApiWire, keepingHistory } from "./custom-api.ts";
import { FallbackList } from "./fallback-list.ts";
import { HostedModel } from "./hosted-model.ts";
import { OpenAiWire } from "./openai-request.ts";

export interface ModelEnvironment {
  env: Settings;
  egress: Egress;
  /** Renders an agent's api_key template. */
  revealKey(template: string): Promise<string>;
  localModel(name: string | undefined): LanguageModel;
}

const TIMEOUT_SECONDS = 30;
const TIMEOUT_BEFORE_FALLBACK_SECONDS = 10;
const samplingOfChoice = samplingSchema.strip();

function withSampling(model: LanguageModel, sampling: Sampling): LanguageModel {
  if (Object.keys(sampling).length === 0) return model;
  return {
    isSmall: model.isSmall,
    generate: (request, listener, signal) =>
      model.generate({ ...request, sampling: { ...sampling, ...request.sampling } }, listener, signal),
  };
}

/** Call it once per published version: the model keeps its encodings, and what it has learnt about each endpoint. */
export function createLanguageModel(
  definition: ModelDefinition | undefined,
  environment: ModelEnvironment,
): LanguageModel {
  const choices = resolveChoices(definition, environment.env);
  const usable = choices.filter((resolved) => resolved.kind !== "unusable");
  if (usable.length === 0) {
    const reasons = choices.flatMap((each) => (each.kind === "unusable" ? `${each.problem} ${each.fix}` : []));
    throw new GatewayError("provider_not_configured", { problem: [...new Set(reasons)].join(" "), fix: "" });
  }
  const models = usable.map((resolved, position): LanguageModel => {
    const { api_key, timeout_seconds } = resolved.choice;
    const sampling = samplingOfChoice.parse({ ...definition, ...resolved.choice });
    if (resolved.kind === "local") return withSampling(environment.localModel(resolved.name), sampling);
    const { endpoint } = resolved;
    const isLast = position === usable.length - 1;
    const runsOwnAgent = endpoint.provider === "customapi";
    const VendorWire = endpoint.provider === "anthropic" ? AnthropicWire : OpenAiWire;
    const model = new HostedModel({
      endpoint,
      wire: runsOwnAgent
        ? new CustomApiWire(resolved.choice.payload ?? {}, environment.revealKey)
        : new VendorWire(endpoint, sampling),
      egress: environment.egress,
      revealKey: api_key === undefined ? undefined : () => environment.revealKey(api_key),
      timeoutSeconds: timeout_seconds ?? (isLast ? TIMEOUT_SECONDS : TIMEOUT_BEFORE_FALLBACK_SECONDS),
    });
    return runsOwnAgent ? keepingHistory(model, endpoint) : model;
  });
  return new FallbackList(models);
}

export function modelFindings(definition: ModelDefinition | undefined, env: Settings): Finding[] {
  return resolveChoices(definition, env).flatMap((resolved): Finding[] => {
    const { path, choice } = resolved;
    if (resolved.kind === "unusable") {
      const { level, field, problem, fix } = resolved;
      return [{ level, path: `${path}.${field}`, message: `${problem} ${fix}` }];
    }
    if (choice.payload && choice.provider !== "customapi")
      return [{ level: "warning", path: `${path}.payload`, message: "Ignored: only customapi takes a payload." }];
    const used = resolved.kind === "local" ? resolved.name : resolved.endpoint.model;
    if (choice.name === undefined || choice.name === used) return [];
    const message = `No provider is named, so ${used ?? "the local model"} answers instead of "${choice.name}". Set ${path}.provider.`;
    return [{ level: "warning", path: `${path}.name`, message }];
  });
}

/** True also when the local model is only a fallback. */
export function usesLocalModel(definition: ModelDefinition | undefined, env: Settings): boolean {
  return resolveChoices(definition, env).some(({ kind }) => kind === "local");
}
