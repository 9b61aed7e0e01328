import type { Gateway } from "../app.ts";
import { languagesOf } from "../definitions/agent.ts";
import type { SpeechChoice, SpeechService } from "../definitions/speech.ts";
import { messageOf } from "../lib/errors.ts";
import { joinPath } from "../lib/path.ts";
import { ProviderFailure } from "../providers/failure.ts";
import { resolveRole } from "../providers/speech/choice.ts";
import { registryFor } from "../providers/speech/model-defaults.ts";
import { openerWithOwnKey } from "../providers/speech/own-key.ts";
import type { SpeechRegistry } from "../providers/speech/provider.ts";
import { STT } from "../providers/stt/registry.ts";
import { TTS } from "../providers/tts/registry.ts";
import { choicesOf, isSetUp } from "../providers/vendor.ts";
import { type Check, excused, failed, known, skipped, warned } from "./check.ts";
import { hearHello, type Probe, sayHello } from "./speech-probes.ts";
import { type Member, placeOf } from "./subject.ts";

interface Use {
  definition: SpeechService | undefined;
  /** The first is the one that is tried. */
  languages: string[];
  member?: Member;
  /** Where the definition is in the member, if not at its top. */
  under?: string;
}

/** The default transcriber and voice of each vendor that the operator has set up. */
export function defaultSpeechChecks(gateway: Gateway): Check[] {
  const defaultsOf = <T>(registry: SpeechRegistry<T>, probe: Probe<T>): Check[] => {
    const { env } = gateway.settings;
    // One that must be named is checked with the agents that name it.
    const offered = registry.providers.filter((vendor) => vendor.isOffered?.(env) !== false);
    // Some have more variables than their key and their base URL.
    const vendors = offered.filter(
      (vendor) =>
        isSetUp(vendor, env) || resolveRole(registry, { provider: vendor.name }, env).resolutions[0]?.kind === "hosted",
    );
    const definitions = vendors.length > 0 ? vendors.map(({ name }) => ({ provider: name })) : [{}];
    return definitions.flatMap((definition) =>
      checksOf(gateway, registry, probe, { definition, languages: ["en-US"] }),
    );
  };
  return [...defaultsOf(STT, hearHello), ...defaultsOf(TTS, sayHello)];
}

export function speechChecks(gateway: Gateway, member: Member): Check[] {
  const { model, transcriber, voice, languages: listed = [] } = member.definition;
  const languages = languagesOf(member.definition).map(({ language }) => language);
  const voices = registryFor(TTS, model);
  const ofLanguages = listed.flatMap((own, index) => {
    if (typeof own === "string" || !own.voice) return [];
    const use = { definition: own.voice, languages: [own.language], member, under: `languages[${index}]` };
    return checksOf(gateway, voices, sayHello, use);
  });
  return [
    ...checksOf(gateway, registryFor(STT, model), hearHello, { definition: transcriber, languages, member }),
    ...checksOf(gateway, voices, sayHello, { definition: voice, languages, member }),
    ...ofLanguages,
  ];
}

function checksOf<T>(gateway: Gateway, registry: SpeechRegistry<T>, probe: Probe<T>, use: Use): Check[] {
  const { role: kind } = registry;
  const { definition = {}, languages, member, under = "" } = use;
  const { resolutions, findings } = resolveRole(registry, definition, gateway.settings.env);
  return choicesOf<SpeechChoice>(kind, definition).flatMap(([choice, field], index): Check | [] => {
    const resolution = resolutions[index];
    if (!resolution) return [];
    const path = joinPath([under, field]);
    const own = findings.filter((finding) => finding.path.replace(/\.\w+$/, "") === field);
    const notes = own.map((finding) => `${joinPath([under, finding.path])}: ${finding.message}`).join(" ");
    const about = { kind, usedBy: member && placeOf(member, path) };
    const used = resolution.kind === "hosted" ? resolution.service : resolution;
    // A call would go on with the default, which is not what the agent asks for.
    const isReplaced =
      own.some((finding) => finding.path === `${field}.provider`) ||
      (own.some((finding) => finding.path === `${field}.name`) && !Object(used).name);
    if (resolution.kind === "unusable" || isReplaced)
      return { ...about, name: nameOf(choice.provider, choice), ...known(failed(notes)) };
    if (resolution.kind === "local")
      return { ...about, name: "local", ...known(skipped("It runs on this machine, and is not loaded for this.")) };

    const { provider, service } = resolution;
    const isOptional = provider.mayLackAudio && !service.isOfficial && !(member && (choice.provider || choice.name));
    return {
      ...about,
      name: nameOf(provider.name, service),
      vendor: provider.name,
      identity: [{ ...service, vendor: undefined }, languages, notes, isOptional],
      suspect: service.urlSetting,
      async run(signal) {
        const notices: string[] = [];
        const context = { egress: gateway.egress, languages, notify: (line: string) => void notices.push(line) };
        try {
          const renderSecrets = (template: string): Promise<string> =>
            gateway.models.renderSecrets(template, member?.secrets);
          const opened = await (service.ownKey
            ? openerWithOwnKey(provider, service, { ...context, renderSecrets })()
            : provider.open(service, context));
          const verdict = await probe(opened, { service, path, language: languages[0] ?? "en-US", signal });
          const remarks = [notes, ...notices].filter(Boolean).join(" ");
          return verdict.status === "passed" && remarks ? warned(`${verdict.message} ${remarks}`) : verdict;
        } catch (error) {
          if (!isOptional || !(error instanceof ProviderFailure) || error.kind !== "unavailable") throw error;
          return excused(`${messageOf(error)} If that server has no audio routes, conversations use another ${kind}.`);
        }
      },
    };
  });
}

function nameOf(provider: string | undefined, { name, model }: Pick<SpeechChoice, "name" | "model">): string {
  return [provider, name ?? "default", model !== name && model].filter(Boolean).join(" ");
}
