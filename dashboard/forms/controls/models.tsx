import type { ReactNode } from "react";
import type { ProviderOffer, Purpose } from "../../../src/api/model-catalogue.ts";
import { useGet } from "../../api/queries.ts";
import { textIn, type Values, valuesIn } from "../../api/types.ts";
import { type Option, Select } from "../../ui/select.tsx";
import { Field, useFindings } from "../field.tsx";
import { withValue } from "../schema.ts";
import { type ControlProps, useAgentAt } from "./control.ts";
import { OpenSelect } from "./open-select.tsx";

export const LEADERS = "The same as the leader's";

interface Chosen {
  offers: ProviderOffer[];
  /** The provider that serves if none is named. */
  usual?: ProviderOffer;
  /** The one that serves. */
  offer?: ProviderOffer;
  /** The leader's choice, for a squad member that has made none. */
  inherited?: Values;
}

/** The providers for the model, voice or transcriber that a field is part of. */
export function useProviders({ path, owner }: ControlProps): Chosen {
  const catalogue = useGet<Record<Purpose, ProviderOffer[]>>("/models", { staleTime: 10_000 }).data?.data;
  const purpose = (/\b(voice|transcriber)\b/.exec(path)?.[1] ?? "model") as Purpose;
  const offers = catalogue?.[purpose] ?? [];
  const agent = useAgentAt(path);
  const modelName = valuesIn(agent.model).name;
  const isLeftOut = /^squad\[\d+\]\.\w+\.\w+$/.test(path) && Object.keys(owner.value).length === 0;
  const inherited = isLeftOut && agent[purpose] ? valuesIn(agent[purpose]) : undefined;
  // A speech-to-speech model brings its vendor's voice and transcriber.
  const speaker = catalogue?.model.find(({ models }) =>
    models.some(({ name, is_speech_to_speech }) => is_speech_to_speech && name === modelName),
  );
  const named = (name: unknown): ProviderOffer | undefined => offers.find(({ provider }) => provider === name);
  const usual = (purpose === "model" ? undefined : named(speaker?.provider)) ?? offers.find((each) => each.is_default);
  const { provider } = inherited ?? owner.value;
  return { offers, usual, inherited, offer: provider ? named(provider) : usual };
}

/** A name that is picked from a provider's list also names that provider, or a new key would change what it means. */
export function choose(
  { path, owner }: ControlProps,
  offer: ProviderOffer | undefined,
  isListed: boolean,
  name?: string,
): void {
  const chosen = withValue(owner.value, path.split(".").at(-1) ?? "", name);
  owner.onChange(isListed && offer ? { ...chosen, provider: offer.provider } : chosen);
}

export function ProviderControl(props: ControlProps): ReactNode {
  const { path, wording, value, owner } = props;
  const { offers, usual, offer, inherited } = useProviders(props);
  const optionOf = ({ provider, label, missing }: ProviderOffer): Option => [
    provider,
    label,
    missing ? "Not set up" : "Ready",
  ];
  const change = (provider: string | undefined): void => {
    // They belong to the last provider, and its key must not go to another.
    const { name, model, api_key, base_url, api, payload, ...kept } = owner.value;
    owner.onChange(withValue(kept, "provider", provider));
  };
  const isSaid = useFindings(path).length > 0;
  const { api_key, base_url, name } = inherited ?? owner.value;
  const automatic = usual && !value && !name ? `Automatic (${usual.label})` : "Automatic";
  const missing = api_key || base_url ? undefined : offer?.missing;
  const help = missing && (
    <>
      {!isSaid && `${offer?.label} is not set up. ${missing} `}
      <a href="#/providers">Open Providers</a>
    </>
  );
  return (
    <Field label={wording.label} path={path} help={help}>
      {(control) => (
        <Select
          {...control}
          value={textIn(value)}
          onChange={change}
          none={inherited ? LEADERS : automatic}
          options={offers.toSorted((one, other) => Number(!!one.missing) - Number(!!other.missing)).map(optionOf)}
        />
      )}
    </Field>
  );
}

export function ModelControl(props: ControlProps): ReactNode {
  const { path, wording, value } = props;
  const { offer, inherited } = useProviders(props);
  const models = offer?.models ?? [];
  const speaking = models.filter(({ is_speech_to_speech }) => is_speech_to_speech);
  const options = [
    ...models.filter((model) => !speaking.includes(model)).map(({ name }): Option => [name, name]),
    ...speaking.map(({ name }): Option => [name, name, "Speech to speech"]),
  ];
  const usual = offer?.default_model ? `Default (${offer.default_model})` : "The provider's default";
  const isSpeaking = speaking.some(({ name }) => name === value);
  return (
    <Field
      label={wording.label}
      path={path}
      help={isSpeaking ? "It hears the caller and speaks for itself." : wording.help}
    >
      {(control) => (
        <OpenSelect
          {...control}
          value={textIn(value)}
          onChange={(name) =>
            choose(
              props,
              offer,
              models.some((model) => model.name === name),
              name,
            )
          }
          none={inherited ? LEADERS : usual}
          example="As the provider spells it"
          options={options}
        />
      )}
    </Field>
  );
}
