import { type LocalModel, openLocalModel } from "../providers/llm/local/local-model.ts";
import type { Settings } from "../settings.ts";

/** The language models that run in this process, which all workspaces and versions share. */
export class LocalModels {
  readonly #settings: Settings;
  readonly #notify: (line: string) => void;
  readonly #models = new Map<string | undefined, LocalModel>();
  #isDefaultWanted = false;

  constructor(settings: Settings, notify: (line: string) => void) {
    this.#settings = settings;
    this.#notify = notify;
  }

  /** Downloads and loads the local models that have been asked for, so that no caller waits for it. */
  async ready(): Promise<string[]> {
    this.#isDefaultWanted ||= this.#models.has(undefined);
    return Promise.all([...this.#models.values()].map(async (model) => (await model.ready()).name));
  }

  /** Whether the default one needs no download that the operator has not asked for. */
  async isDefaultAtHand(): Promise<boolean> {
    const { localModel, modelDir } = this.#settings;
    if (localModel || this.#isDefaultWanted) return true;
    return (await import("../providers/llm/local/model-file.ts")).cachedDefault(modelDir) !== undefined;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#models.values()].map((model) => model.close()));
  }

  get(requested: string | undefined): LocalModel {
    const name = requested ?? this.#settings.localModel;
    const model =
      this.#models.get(name) ??
      openLocalModel({
        model: name,
        cacheDir: this.#settings.modelDir,
        notify: this.#notify,
        progress: process.stderr,
      });
    this.#models.set(name, model);
    return model;
  }
}
