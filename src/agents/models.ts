import type { ModelDefinition } from "../definitions/model.ts";
import { secretNamesIn } from "../definitions/secrets/secret-reference.ts";
import { render } from "../definitions/template/render.ts";
import { parseTemplate } from "../definitions/template/template.ts";
import type { Egress } from "../egress/egress.ts";
import type { LanguageModel } from "../engine/model-port.ts";
import { GatewayError } from "../lib/errors.ts";
import { createLanguageModel } from "../providers/llm/language-model.ts";
import { credentialVariable, type Vault } from "../secrets/vault.ts";
import type { Settings } from "../settings.ts";
import type { LocalModels } from "./local-models.ts";

export interface ModelOptions {
  /** An agent whose provider is not set up gets the local model, and a notice, instead of an error. */
  fallBackToLocal?: boolean;
  /** Of a workspace other than the operator's. It downloads no model for an agent that asks for none. */
  isGuest?: boolean;
  notify(line: string): void;
}

interface ModelServices {
  settings: Settings;
  egress: Egress;
  vault: Vault;
  localModels: LocalModels;
}

/** Gives each version its language model. */
export class Models {
  readonly #services: ModelServices;
  readonly #options: ModelOptions;

  constructor(services: ModelServices, options: ModelOptions) {
    this.#services = services;
    this.#options = options;
  }

  /** Throws `provider_not_configured`, naming the setting. */
  create(definition: ModelDefinition | undefined): LanguageModel {
    const { localModels } = this.#services;
    const asksForLocal = [definition, ...(definition?.fallbacks ?? [])].some((choice) => choice?.provider === "local");
    try {
      return createLanguageModel(definition, {
        env: this.#services.settings.env,
        egress: this.#services.egress,
        renderSecrets: (template) => this.renderSecrets(template),
        localModel: (name) => (asksForLocal || !this.#options.isGuest ? localModels.get(name) : this.#localIfAtHand()),
      });
    } catch (error) {
      const isUnconfigured = error instanceof GatewayError && error.code === "provider_not_configured";
      if (!isUnconfigured || !this.#options.fallBackToLocal) throw error;
      this.#options.notify(`${error.message} Using the local model instead.`);
      return localModels.get(undefined);
    }
  }

  #localIfAtHand(): LanguageModel {
    const { localModels } = this.#services;
    const model = localModels.get(undefined);
    return {
      isSmall: model.isSmall,
      async generate(request, listener, signal) {
        if (await localModels.isDefaultAtHand()) return model.generate(request, listener, signal);
        throw new GatewayError("provider_not_configured", {
          problem: "No provider of language models is set up.",
          fix: "Add a key under Providers, or set one such as OPENAI_API_KEY. For a small model on this machine, which is a download of over 1 GB, choose the provider local.",
        });
      },
    };
  }

  /** `unstored` holds the secrets of an agent file that has not been imported. */
  async renderSecrets(template: string, unstored: Record<string, string> = {}): Promise<string> {
    const secret: Record<string, string> = {};
    for (const name of secretNamesIn(template)) {
      const found = Object.hasOwn(unstored, name) ? unstored[name] : await this.#services.vault.find(name);
      if (found === undefined) {
        throw new GatewayError("provider_not_configured", {
          problem: `The credential "${name}" is not set.`,
          fix: `Add it with POST /api/v1/credentials, or set ${credentialVariable(name)}.`,
        });
      }
      secret[name] = typeof found === "string" ? found : await found.tokens.token();
    }
    return render(parseTemplate(template), { secret });
  }
}
