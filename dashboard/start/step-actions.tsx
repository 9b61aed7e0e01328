import { lazy, type ReactNode } from "react";
import type { Setup, SetupStep } from "../../src/doctor/report.ts";
import { NewAgentButton } from "../agents/new-agent.tsx";
import { request } from "../api/client.ts";
import { useIsAtLeast, useIsOperator } from "../people/roles.ts";
import { ActionButton, type ButtonProps } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { DialogButton } from "../ui/dialog.tsx";

// This may be the first screen, which does without the forms.
const CallForm = lazy(async () => ({ default: (await import("./call-form.tsx")).CallForm }));
const ProviderChoice = lazy(async () => ({ default: (await import("../workspace/provider-form.tsx")).ProviderChoice }));

interface StepProps extends Pick<ButtonProps, "tone"> {
  step: SetupStep;
  setup: Setup;
}

function Go({ to, tone, children }: Pick<ButtonProps, "tone" | "children"> & { to: string }): ReactNode {
  return (
    <a className={`button ${tone ?? ""}`} href={`#${to}`}>
      {children}
    </a>
  );
}

function AddressHelp(): ReactNode {
  if (!useIsOperator()) return <p>Only whoever runs this gateway can set its address. Ask them for one.</p>;
  const isPublic = location.protocol === "https:";
  const address = isPublic ? new URL(".", location.href).href.replace(/\/$/, "") : "https://the-address-that-it-prints";
  return (
    <>
      <p>
        A carrier sends each phone call to an HTTPS address. On a server, that is your proxy's. On your own computer, a
        tunnel gives you one.
      </p>
      {!isPublic && <Code label="Start a tunnel, such as ngrok's" value={`ngrok http ${location.port || 80}`} />}
      <Code label="Set this, and start the gateway again" value={`CALLWRIGHT_PUBLIC_URL=${address}`} />
      <p className="faint">This page then checks that the address leads here. A SIP trunk needs none.</p>
    </>
  );
}

/** What leads to the fix. */
function Fix({ step: { name, status }, setup, tone }: StepProps): ReactNode {
  const isOwner = useIsAtLeast("owner");
  const isDone = status === "done";
  const agent = setup.assistant_id && `/agents/${setup.assistant_id}`;
  if (!agent && (name === "test" || name === "publish"))
    return (
      <Go to="/agents" tone="quiet">
        Make an agent first
      </Go>
    );
  if (!setup.number && name === "phone_call" && !isDone)
    return (
      <Go to="/numbers" tone="quiet">
        Add a number first
      </Go>
    );
  switch (name) {
    case "model":
    case "speech":
      if (!isOwner) return !isDone && <span className="faint">Only an owner can add a key.</span>;
      return (
        <DialogButton
          tone={tone}
          wide
          heading={name === "model" ? "Connect a model" : "Connect speech"}
          content={(close) => (
            <ProviderChoice offering={name === "model" ? ["model"] : ["transcriber", "voice"]} close={close} />
          )}
        >
          {status === "to_do" ? "Add a key" : "Change"}
        </DialogButton>
      );
    case "agent":
      return agent ? (
        <Go to={agent} tone={tone}>
          Open it
        </Go>
      ) : (
        <NewAgentButton tone={tone} />
      );
    case "test":
      return (
        agent && (
          <Go to={`${agent}/test?start=text`} tone={tone}>
            Talk to it
          </Go>
        )
      );
    case "publish":
      return (
        agent &&
        !isDone && (
          <Go to={agent} tone={tone}>
            Review and publish
          </Go>
        )
      );
    case "address":
      return (
        !isDone && (
          <DialogButton tone={tone} heading="A public address" content={() => <AddressHelp />}>
            Show me how
          </DialogButton>
        )
      );
    case "number":
      return (
        <Go to="/numbers" tone={tone}>
          {setup.number ? "Numbers" : "Add a number"}
        </Go>
      );
    case "phone_call":
      if (isDone)
        return (
          <Go to="/calls" tone={tone}>
            Conversations
          </Go>
        );
      return (
        setup.number && (
          <>
            <a className="button" href={`tel:${setup.number}`}>
              Ring {setup.number}
            </a>
            <DialogButton
              tone={tone}
              heading="Have it ring you"
              content={(close) => <CallForm {...{ setup, close }} />}
            >
              Have it ring you
            </DialogButton>
          </>
        )
      );
  }
}

export function StepActions({ step, setup, tone }: StepProps): ReactNode {
  const { status, topics = [] } = step;
  const isUnchecked = status === "unchecked";
  const check = (): Promise<unknown> => Promise.all(topics.map((only) => request("POST", "/doctor", { only })));
  return (
    <>
      <Fix {...{ step, setup }} tone={isUnchecked ? "quiet" : tone} />
      {status !== "done" && topics.length > 0 && (
        <ActionButton tone={isUnchecked ? tone : undefined} run={check}>
          {isUnchecked ? "Check it" : "Check again"}
        </ActionButton>
      )}
    </>
  );
}
