import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { CheckResult, Provider, ServiceKind } from "../../src/doctor/report.ts";
import { findingsOf, request } from "../api/client.ts";
import { queryClient } from "../api/queries.ts";
import { FormContext, useFocusOnFault } from "../forms/field.tsx";
import { TextField } from "../people/text-field.tsx";
import { Status } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { inWords } from "../ui/format.ts";
import { Failure, Loaded, Notice } from "../ui/states.tsx";
import { Tile } from "../ui/tile.tsx";
import { SERVICES, servicesInWords, useProviders, withLabels } from "./providers.ts";

interface Trial {
  is_saved: boolean;
  checks: CheckResult[];
}

function Results({ checks, provider }: { checks: CheckResult[]; provider: Provider }): ReactNode {
  return (
    <ul className="results">
      {checks.map(({ kind, status, message }) => (
        <li key={kind}>
          <strong>{SERVICES[kind as ServiceKind]}</strong>
          <Status of={status} />
          <p className="faint">{withLabels(message, [provider])}</p>
        </li>
      ))}
    </ul>
  );
}

/** Unlike `Form`, it keeps nothing that was typed once it is closed. */
export function ProviderForm({ provider, close }: { provider: Provider; close(): void }): ReactNode {
  const { name, label, variables, source } = provider;
  const [values, setValues] = useState<Record<string, string>>({});
  const given = Object.fromEntries(Object.entries(values).filter(([, value]) => value.trim()));
  const save = useMutation({
    mutationFn: (even_if_failing: boolean) =>
      request<Trial>("POST", "/providers", { provider: name, variables: given, even_if_failing }),
    onSuccess: () => void queryClient.invalidateQueries(),
    gcTime: 0,
  });
  useFocusOnFault(save.error);
  const trial = save.data?.data;
  const findings = findingsOf(save.error).map((finding) => ({
    ...finding,
    path: finding.path.replace("provider_keys.", ""),
  }));
  const isPlaced = findings.some(({ path }) => variables.some((variable) => variable.name === path));
  if (trial?.is_saved) return <Saved {...{ trial, provider, close }} />;
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (!save.isPending) save.mutate(false);
      }}
    >
      <FormContext value={{ subject: "", findings }}>
        {variables.map((variable, at) => (
          <TextField
            key={variable.name}
            {...variable}
            type={variable.name.endsWith("_KEY") ? "password" : "text"}
            autoComplete={variable.name.endsWith("_KEY") ? "new-password" : "off"}
            autoFocus={at === 0}
            help={
              variable.name.endsWith("_BASE_URL") &&
              `Leave it empty, unless you reach ${label} through a proxy or use a compatible server.`
            }
            value={values[variable.name] ?? ""}
            onChange={({ target }) => {
              setValues({ ...values, [variable.name]: target.value });
              if (!save.isPending) save.reset();
            }}
          />
        ))}
      </FormContext>
      <p className="faint">
        Each service gets one small request, which {label} may bill. The key is stored encrypted, and never shown again.
        {source === "workspace" && " It replaces all that is set now."}
        {source === "gateway" && ` It takes the place of all the gateway's own settings for ${label}.`}
      </p>
      {!isPlaced && <Failure error={save.error && findings.length > 0 ? new Error("Paste the key.") : save.error} />}
      {trial && <Notice level="error">It did not work, so nothing was saved.</Notice>}
      {trial && <Results checks={trial.checks} provider={provider} />}
      <div className="dialog-foot">
        <Button onClick={close}>Cancel</Button>
        {trial && <Button onClick={() => save.mutate(true)}>Save it anyway</Button>}
        <Button tone="primary" type="submit" busy={save.isPending}>
          {save.isPending ? "Checking…" : "Check and save"}
        </Button>
      </div>
    </form>
  );
}

function Saved({ trial, provider, close }: { trial: Trial; provider: Provider; close(): void }): ReactNode {
  const { data, isFetching } = useProviders();
  const usual = isFetching ? undefined : data?.data.find(({ name }) => name === provider.name)?.default_for;
  return (
    <>
      <p>
        Saved.{" "}
        {usual &&
          (usual.length > 0
            ? `${provider.label} is the default ${servicesInWords(usual)}.`
            : `An agent uses ${provider.label} once you choose it in that agent.`)}
      </p>
      <Results checks={trial.checks} provider={provider} />
      <div className="dialog-foot">
        <Button tone="primary" autoFocus onClick={close}>
          Done
        </Button>
      </div>
    </>
  );
}

/** Picks a provider that offers one of these services, and then takes its key. */
export function ProviderChoice({ offering, close }: { offering?: ServiceKind[]; close(): void }): ReactNode {
  const query = useProviders();
  const [chosen, setChosen] = useState<Provider>();
  if (chosen)
    return (
      <>
        <h3>{chosen.label}</h3>
        <ProviderForm provider={chosen} close={close} />
      </>
    );
  const fits = ({ offers }: Provider): boolean => !offering || offers.some((kind) => offering.includes(kind));
  return (
    <Loaded query={query}>
      {(providers) => (
        <>
          <p className="faint">Whose key do you have? One key of OpenAI's is enough for a whole phone agent.</p>
          <div className="tiles small">
            {providers.filter(fits).map((provider) => (
              <Tile
                key={provider.name}
                title={provider.label}
                about={inWords(servicesInWords(provider.offers))}
                onClick={() => setChosen(provider)}
              />
            ))}
          </div>
        </>
      )}
    </Loaded>
  );
}
