import { Check, CircleAlert } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import type { Setup, SetupStep } from "../../src/doctor/report.ts";
import { request } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { usePlainWords } from "../workspace/providers.ts";
import { countDone, isDone, useHidden, useSetup } from "./progress.tsx";
import { StepActions } from "./step-actions.tsx";

/** Often enough to tick the last step while the caller is still on the line. */
const REFRESH_MS = 5000;

const TITLES: Record<SetupStep["name"], string> = {
  model: "Connect a model",
  speech: "Connect speech",
  agent: "Make an agent",
  test: "Have a test conversation",
  publish: "Publish it",
  address: "Give the gateway a public address",
  number: "Connect a phone number",
  phone_call: "Make a first phone call",
};
const STATUSES: Record<SetupStep["status"], string> = {
  done: "Done",
  to_do: "To do",
  unchecked: "Not checked",
  failed: "Not working",
};

function Checklist({ setup }: { setup: Setup }): ReactNode {
  const plain = usePlainWords();
  const next = setup.steps.find(({ status }) => status !== "done");
  // This check asks only the gateway itself, so it costs nothing.
  const hasAddress = setup.steps.some(({ topics }) => topics?.includes("public_url"));
  const { mutate: checkAddress } = useAction(() => request("POST", "/doctor", { only: "public_url" }));
  useEffect(() => {
    if (hasAddress) checkAddress();
  }, [hasAddress, checkAddress]);
  return (
    <ol className="list checklist">
      {setup.steps.map((step, at) => (
        <li key={step.name} className={step.status} aria-current={step === next ? "step" : undefined}>
          <span className="mark" role="img" aria-label={STATUSES[step.status]}>
            {step.status === "done" ? <Check /> : step.status === "failed" ? <CircleAlert /> : at + 1}
          </span>
          <div>
            <h2>{TITLES[step.name]}</h2>
            <p className={step.status === "failed" ? "alarming" : "faint"}>{plain(step.message)}</p>
          </div>
          <div className="row">
            <StepActions
              {...{ step, setup }}
              tone={step === next ? "primary" : step.status === "done" ? "quiet" : undefined}
            />
          </div>
        </li>
      ))}
    </ol>
  );
}

export function StartPage(): ReactNode {
  const query = useSetup(REFRESH_MS);
  const setup = query.data?.data;
  const [isHidden, setHidden] = useHidden();
  const progress = setup && (
    <>
      <progress aria-label="Steps done" max={setup.steps.length} value={countDone(setup)} />
      <span className="faint">
        {countDone(setup)} of {setup.steps.length} done
      </span>
    </>
  );
  return (
    <div className="narrow">
      <Page title="Get started" about="From no keys to an agent that answers the phone." actions={progress}>
        {setup && isDone(setup) && <Notice>Your agent is on the phone. This list stays under Settings.</Notice>}
        <Loaded query={query}>{(loaded) => <Checklist setup={loaded} />}</Loaded>
        {setup && !isDone(setup) && (
          <p className="row faint">
            {isHidden ? "This list is under Settings." : "No need for a phone?"}
            <Button onClick={() => setHidden(!isHidden)}>
              {isHidden ? "Show it in the menu" : "Move this list to Settings"}
            </Button>
          </p>
        )}
      </Page>
    </div>
  );
}
