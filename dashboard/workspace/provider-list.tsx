import { Cpu, Pencil, Plus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { Provider } from "../../src/doctor/report.ts";
import { request } from "../api/client.ts";
import { useIsAtLeast } from "../people/roles.ts";
import { Badge } from "../ui/badge.tsx";
import { ActionButton } from "../ui/button.tsx";
import { ConfirmButton, DialogButton } from "../ui/dialog.tsx";
import { inWords } from "../ui/format.ts";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Column, Table, Time } from "../ui/table.tsx";
import { ProviderChoice, ProviderForm } from "./provider-form.tsx";
import { servicesInWords, useProviders, withLabels } from "./providers.ts";

const faultsOf = ({ last_check }: Provider): string[] => [
  ...new Set(
    last_check?.checks
      .filter(({ status }) => status === "failed" || status === "warning")
      .map(({ message }) => message),
  ),
];

function Standing({ last_check }: Provider): ReactNode {
  const has = (status: string): boolean => last_check?.checks.some((check) => check.status === status) === true;
  if (has("failed")) return <Badge tone="bad">{has("passed") ? "Partly working" : "Not working"}</Badge>;
  if (has("warning")) return <Badge tone="warn">Needs a look</Badge>;
  return has("passed") ? <Badge tone="good">Working</Badge> : <Badge>Not checked</Badge>;
}

function Actions(provider: Provider): ReactNode {
  const { name, label, own_variables } = provider;
  const provider_keys = Object.fromEntries(own_variables.map((variable) => [variable, null]));
  const heading = `Replace the key of ${label}`;
  return (
    <>
      <ActionButton aria-label={`Check ${label}`} run={() => request("POST", "/doctor", { only: name })}>
        Check
      </ActionButton>
      <DialogButton
        needs="owner"
        tone="quiet"
        icon={Pencil}
        label={heading}
        heading={heading}
        content={(close) => <ProviderForm {...{ provider, close }} />}
      />
      {own_variables.length > 0 && (
        <ConfirmButton
          needs="owner"
          tone="quiet"
          icon={Trash2}
          verb="Remove"
          subject={`the key of ${label}`}
          consequence={`Agents that choose ${label} stop working, unless the gateway has a key of its own for them. Conversations under way go on.`}
          run={() => request("PATCH", "/workspace", { provider_keys })}
        />
      )}
    </>
  );
}

const COLUMNS: Column<Provider>[] = [
  {
    name: "Provider",
    cell: (provider) => (
      <div className="explanation">
        <p className="row">
          <strong>{provider.label}</strong>
          <Standing {...provider} />
        </p>
        <p className="faint">
          {provider.default_for.length > 0
            ? `The default ${servicesInWords(provider.default_for)}`
            : `${inWords(servicesInWords(provider.offers))}, for agents that choose it`}
        </p>
        {faultsOf(provider).map((fault) => (
          <p key={fault}>{withLabels(fault, provider.source === "workspace" ? [provider] : [])}</p>
        ))}
      </div>
    ),
  },
  {
    name: "Key from",
    kind: "minor",
    cell: ({ source }) => (source === "workspace" ? "This page" : "Environment"),
  },
  { name: "Last checked", kind: "minor", cell: ({ last_check }) => last_check && <Time of={last_check.checked_at} /> },
  { name: "Actions", kind: "actions", cell: (provider) => <Actions {...provider} /> },
];

export function ProviderList(): ReactNode {
  const add = (
    <DialogButton
      needs="owner"
      tone="primary"
      icon={Plus}
      wide
      heading="Add a provider"
      content={(close) => <ProviderChoice close={close} />}
    >
      Add a provider
    </DialogButton>
  );
  const none = (
    <Empty icon={Cpu} title="No providers yet">
      {useIsAtLeast("owner") ? "Paste a key" : "An owner can paste a key"} of OpenAI, Anthropic, Deepgram, ElevenLabs or
      another. It works at once.
    </Empty>
  );
  return (
    <Page title="Providers" about="The services with which your agents think, hear and speak." actions={add}>
      <div className="list wordy">
        <Loaded query={useProviders()}>
          {(all) => {
            const items = all.filter(({ source }) => source);
            return items.length > 0 ? <Table {...{ items }} columns={COLUMNS} keyOf={({ name }) => name} /> : none;
          }}
        </Loaded>
      </div>
    </Page>
  );
}
