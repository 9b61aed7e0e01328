import type { Sampling } from "../../definitions/model.ts";
import type { Endpoint } from "./choice.ts";

const PENALTIES = ["presence_penalty", "frequency_penalty"];
const RANDOMNESS = ["temperature", "top_p"];
const OPENAI_REASONING = /^(ft:)?(o\d|gpt-([5-9]|\d\d(?!-turbo)))/;
const CLAUDE_WITH_TEMPERATURE = /claude-(3|[a-z]+-4(-[0-6]\b|-\d{8}|$))/;
const ANTHROPIC_MAX_TOKENS = 4096;

const UNSUPPORTED = /unsupported|not support|unrecognized|unknown|not permitted|not allowed|deprecated|cannot both/i;
const TOKEN_CEILING = /max_\w*tokens.*?(?:at most (\d+) completion|> (\d+), which is the max|or equal to `?(\d+))/;

/** The least reasoning that a model takes, since a caller is waiting. */
function reasoningEffort({ provider, model }: Endpoint): string | undefined {
  if (provider === "groq") return model.includes("gpt-oss") ? "low" : model.includes("qwen3") ? "none" : undefined;
  // From GPT-5.4 on, Chat Completions refuses tools at any other effort.
  return provider === "openai" && /^gpt-5\.\d+(?!.*-(chat|pro|codex))/.test(model) ? "none" : undefined;
}

function refusedByFamily({ provider, model }: Endpoint): string[] {
  if (provider === "groq") return [...PENALTIES, "stream_options"];
  if (provider !== "anthropic") return OPENAI_REASONING.test(model) ? [...PENALTIES, ...RANDOMNESS] : [];
  const fixedRandomness = model.includes("claude") && !CLAUDE_WITH_TEMPERATURE.test(model);
  return [...PENALTIES, "stream_options", ...(fixedRandomness ? RANDOMNESS : [])];
}

/** The fields of a request that do not depend on the conversation, as one model accepts them. */
export class SamplingFields {
  readonly #endpoint: Endpoint;
  readonly #own: Sampling;
  readonly #refused: Set<string>;
  #limitField: string;
  #effort: string | undefined;
  #tokenCeiling = Number.POSITIVE_INFINITY;
  #encoded: string | undefined;

  constructor(endpoint: Endpoint, own: Sampling) {
    const { provider, model, url } = endpoint;
    this.#endpoint = endpoint;
    this.#own = own;
    this.#refused = new Set(refusedByFamily(endpoint));
    this.#effort = reasoningEffort(endpoint);
    // Compatible servers may ignore the newer name in silence; those that want it say so.
    const takesNewName = provider === "groq" || url.hostname === "api.openai.com" || OPENAI_REASONING.test(model);
    this.#limitField = takesNewName && provider !== "anthropic" ? "max_completion_tokens" : "max_tokens";
  }

  /** The start of the body: a JSON object that is not yet closed. */
  opening(overrides: Sampling | undefined): string {
    if (overrides) return this.#encode({ ...this.#own, ...overrides });
    this.#encoded ??= this.#encode(this.#own);
    return this.#encoded;
  }

  learn(complaint: string): boolean {
    this.#encoded = undefined;
    const ceiling = Number(TOKEN_CEILING.exec(complaint)?.slice(1).join(""));
    if (ceiling > 0 && ceiling < this.#tokenCeiling) {
      this.#tokenCeiling = ceiling;
      return true;
    }
    if (/set reasoning_effort to 'none'/.test(complaint) && this.#effort !== "none") {
      this.#effort = "none";
      return true;
    }
    if (!UNSUPPORTED.test(complaint)) return false;
    if (complaint.includes(this.#limitField) && this.#endpoint.provider !== "anthropic") {
      this.#limitField = this.#limitField === "max_tokens" ? "max_completion_tokens" : "max_tokens";
      return true;
    }
    const named = [...RANDOMNESS, ...PENALTIES, "stream_options", "reasoning_effort"].filter(
      (field) => complaint.includes(field) && !this.#refused.has(field),
    );
    for (const field of named) this.#refused.add(field);
    return named.length > 0;
  }

  #encode({ max_tokens, ...sampling }: Sampling): string {
    const { provider, model } = this.#endpoint;
    const limit = max_tokens ?? (provider === "anthropic" ? ANTHROPIC_MAX_TOKENS : undefined);
    if (provider === "anthropic" && sampling.temperature !== undefined) {
      sampling.temperature = Math.min(sampling.temperature, 1);
      sampling.top_p = undefined;
    }
    const fields = Object.entries({
      model,
      stream: true,
      stream_options: { include_usage: true },
      reasoning_effort: this.#effort,
      [this.#limitField]: limit && Math.min(limit, this.#tokenCeiling),
      ...sampling,
    });
    return JSON.stringify(Object.fromEntries(fields.filter(([field]) => !this.#refused.has(field)))).slice(0, -1);
  }
}
