import { Download } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import type { Workspace } from "../../src/definitions/workspace.ts";
import { apiUrl } from "../api/client.ts";
import { useAll, useGet } from "../api/queries.ts";
import { type Agent, textIn } from "../api/types.ts";
import { useIsAtLeast, useIsOperator } from "../people/roles.ts";
import { Code } from "../ui/code.tsx";
import { DialogButton, type DialogButtonProps } from "../ui/dialog.tsx";
import { count, counted } from "../ui/format.ts";
import { Card, Disclosure, Facts } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { SettingsPage } from "./settings-page.tsx";
import { LIMITS, WorkspaceForm } from "./workspace-form.tsx";

const PATH = "/workspace";
const PRIVACY: Record<string, string> = {
  full: "Keeps everything",
  redacted: "Removes personal data",
  none: "Keeps no content",
};

function Change({
  heading,
  ...form
}: Pick<DialogButtonProps, "heading"> & Pick<ComponentProps<typeof WorkspaceForm>, "existing" | "parts">): ReactNode {
  return (
    <DialogButton
      needs="owner"
      heading={heading}
      aria-label={heading}
      content={(close) => <WorkspaceForm {...form} path={PATH} close={close} />}
    >
      Change
    </DialogButton>
  );
}

function AgentPrivacy(): ReactNode {
  return (
    <Loaded query={useAll<Agent>("/assistants")}>
      {(agents) => (
        <dl className="facts">
          {agents.length === 0 && <div>There are no agents yet.</div>}
          {agents.map(({ id, name, privacy, retention_days, has_unpublished_changes }) => (
            <div key={id}>
              <dt>
                <a href={`#/agents/${id}/settings`}>{name}</a>
              </dt>
              <dd>
                {PRIVACY[textIn(privacy) || "full"]}
                {typeof retention_days === "number" && `, for ${counted(retention_days, "day")} at most`}
                {has_unpublished_changes && <span className="faint"> (in its draft)</span>}
              </dd>
            </div>
          ))}
        </dl>
      )}
    </Loaded>
  );
}

function SignInCard(): ReactNode {
  const methods = useGet<{ password: boolean; sso_url: string | null }>("/sign-in-methods").data?.data;
  const isOperator = useIsOperator();
  if (!methods) return null;
  const variables = ["ISSUER=https://accounts.google.com", "CLIENT_ID=…", "CLIENT_SECRET=…"];
  return (
    <Card title="Signing in" about="Whoever runs the gateway sets this, for everyone on it.">
      <Facts of={{ Passwords: methods.password ? "On" : "Off", "Single sign-on": methods.sso_url ? "On" : "Off" }} />
      {isOperator && !methods.sso_url && (
        <Disclosure summary={<strong>Turn single sign-on on</strong>}>
          <Code
            label="Register a web application at your OpenID Connect provider, with this redirect URI"
            value={apiUrl("/sso-callback")}
          />
          <Code
            label="Set these, and start the gateway again"
            value={variables.map((line) => `CALLWRIGHT_OIDC_${line}`).join("\n")}
          />
        </Disclosure>
      )}
    </Card>
  );
}

function Cards({ existing }: { existing: Workspace }): ReactNode {
  const { id, name, retention_days, limits, values } = existing;
  const [isOwner, isOperator] = [useIsAtLeast("owner"), useIsOperator()];
  const shownLimits = Object.entries(limits).map(([limit, most]) => [
    LIMITS[limit as keyof typeof LIMITS],
    most === null ? "No limit" : count(most),
  ]);
  const download = (
    <a className="button" href={apiUrl(`${PATH}/export`)} download>
      <Download />
      Export
    </a>
  );
  return (
    <>
      <Card
        title="Name"
        about={name}
        actions={<Change heading="Change the name" parts={["name"]} existing={existing} />}
      />
      <Card
        title="Retention and privacy"
        about={
          retention_days
            ? `Conversations are deleted ${counted(retention_days, "day")} after they end, or sooner if their agent or the gateway says so.`
            : "Conversations are kept, unless their agent or the gateway sets a limit."
        }
        actions={<Change heading="Change the retention" parts={["retention_days"]} existing={existing} />}
      >
        <Disclosure summary={<strong>What each agent keeps</strong>}>
          <AgentPrivacy />
        </Disclosure>
      </Card>
      <Card
        title="Limits"
        about={`Past one, new conversations or requests are refused.${isOperator ? "" : " Whoever runs the gateway sets them."}`}
        actions={isOperator && <Change heading="Change the limits" parts={["limits"]} existing={existing} />}
      >
        <Facts of={Object.fromEntries(shownLimits)} />
      </Card>
      <SignInCard />
      <Card
        title="Values for agents in git"
        about="What differs between staging and production, such as a backend's address."
        actions={<Change heading="Change the values" parts={["values"]} existing={existing} />}
      >
        {Object.keys(values).length > 0 && <Facts of={values} />}
      </Card>
      {isOwner && (
        <Card
          title="Your data"
          about={`One file with every agent, conversation and recording, and no secret.${id === "default" ? "" : " To have it all deleted, ask whoever runs the gateway."}`}
          actions={download}
        />
      )}
    </>
  );
}

export function GeneralPage(): ReactNode {
  return (
    <SettingsPage title="Settings" about="What holds for all your agents and people.">
      <Loaded query={useGet<Workspace>(PATH)}>{(existing) => <Cards existing={existing} />}</Loaded>
    </SettingsPage>
  );
}
