import { useQuery } from "@tanstack/react-query";
import { Circle, CircleCheck, CircleX, LoaderCircle, RotateCw, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Verdict } from "../../src/doctor/check.ts";
import type { NumberReport } from "../../src/doctor/number.ts";
import { request } from "../api/client.ts";
import { inPlainWords } from "../api/messages.ts";
import { useGet } from "../api/queries.ts";
import type { Agent } from "../api/types.ts";
import { DeleteUnused } from "../settings/delete-unused.tsx";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { ConfirmButton, DialogButton } from "../ui/dialog.tsx";
import { Card, Disclosure, Page } from "../ui/page.tsx";
import { EditButton } from "../ui/row-actions.tsx";
import { Failure, Loaded } from "../ui/states.tsx";
import { GUIDES, type PhoneNumber, useCarrierNames } from "./carriers.ts";
import { NumberForm } from "./number-form.tsx";
import { LineStatus, REFRESH_MS } from "./number-list.tsx";
import { TestCall } from "./test-call.tsx";

const MARKS = {
  passed: [CircleCheck, "Done"],
  failed: [CircleX, "Not done"],
  warning: [TriangleAlert, "Partly done"],
  skipped: [Circle, "Not checked"],
  checking: [LoaderCircle, "Checking"],
} as const;

/** Without a verdict, it is still being checked. */
function Step({ title, verdict, children }: { title: string; verdict?: Verdict; children?: ReactNode }): ReactNode {
  const status = verdict?.status ?? "checking";
  const [Icon, label] = MARKS[status];
  return (
    <li className={status}>
      <Icon role="img" aria-label={label} />
      <div className="stack">
        <div>
          <h3>{title}</h3>
          <p className="faint">{verdict ? inPlainWords(verdict.message) : "Checking…"}</p>
        </div>
        {children}
      </div>
    </li>
  );
}

function Instructions({ number }: { number: PhoneNumber }): ReactNode {
  const { steps = [], urls = {} } = GUIDES[number.carrier] ?? {};
  return (
    <>
      <ol className="instructions">
        {steps.map((step) => (
          <li key={step}>{step}</li>
        ))}
      </ol>
      {Object.entries(urls).map(([field, label]) => (
        <Code key={field} label={String(label)} value={Object(number)[field]} />
      ))}
      {number.status_url && <p className="help">The URLs hold a secret, so keep them private.</p>}
    </>
  );
}

function SetUp({ number }: { number: PhoneNumber }): ReactNode {
  const path = `/numbers/${number.id}`;
  const carrier = useCarrierNames()(number.carrier);
  const check = useQuery({
    queryKey: [path, "test"],
    queryFn: () => request<NumberReport>("POST", `${path}/test`),
    refetchOnWindowFocus: false,
  });
  const again = (
    <Button icon={RotateCw} busy={check.isFetching} onClick={() => check.refetch()}>
      Check again
    </Button>
  );
  const { agent, credentials, public_url, pointing } = (!check.isFetching && check.data?.data) || {};
  if (check.error && !check.isFetching) return <Failure error={check.error} actions={again} />;
  const isAccepted = credentials?.status !== "failed";
  const canPoint = number.can_point && isAccepted && public_url?.status === "passed" && pointing?.status === "failed";
  const unasked: Verdict = { status: "skipped", message: `This is checked once ${carrier} accepts the credentials.` };
  return (
    <Card title="Set-up" actions={again}>
      <ol className="set-up" aria-live="polite">
        <Step title="Get the agent ready" verdict={agent}>
          {agent && agent.status !== "passed" && (
            <div className="row">
              <a className="button" href={`#/agents/${number.assistant_id}`}>
                Open the agent
              </a>
              {agent.status === "failed" && (
                <a className="button" href="#/providers">
                  Open Providers
                </a>
              )}
            </div>
          )}
        </Step>
        <Step title={`Connect to ${carrier}`} verdict={credentials}>
          {!isAccepted && (
            <DialogButton
              heading={`Edit ${number.number}`}
              content={(close) => <NumberForm existing={number} close={close} />}
            >
              Change the credentials
            </DialogButton>
          )}
        </Step>
        {number.carrier !== "sip" && (
          <Step title="Give the gateway a public address" verdict={public_url}>
            {public_url?.status === "failed" && (
              <p className="help">
                On your own machine, start a tunnel such as <code>ngrok http {location.port || 8080}</code>, and start
                the gateway again with <code>CALLWRIGHT_PUBLIC_URL</code> set to the tunnel's HTTPS address. The URLs
                below change with it.
              </p>
            )}
          </Step>
        )}
        <Step title={`Point ${carrier} at the gateway`} verdict={isAccepted ? pointing : unasked}>
          {canPoint && (
            <ConfirmButton
              tone="primary"
              verb="Set up"
              subject={`${number.number} at ${carrier}`}
              consequence={`${pointing.message} From now on they will come here.`}
              run={() => request("POST", `${path}/point`)}
            >
              Set it up for me
            </ConfirmButton>
          )}
          {pointing?.status === "passed" || canPoint ? (
            <Disclosure summary={<strong>Set it up by hand</strong>}>
              <Instructions number={number} />
            </Disclosure>
          ) : (
            number.answer_url && <Instructions number={number} />
          )}
        </Step>
      </ol>
    </Card>
  );
}

export function NumberPage({ id }: { id: string }): ReactNode {
  const path = `/numbers/${id}`;
  const query = useGet<PhoneNumber>(path, { refetchInterval: REFRESH_MS });
  const number = query.data?.data;
  const agent = useGet<Agent>(number && `/assistants/${number.assistant_id}`).data?.data;
  const link = agent && <a href={`#/agents/${agent.id}`}>{agent.name}</a>;
  const actions = number && (
    <>
      <EditButton
        heading={`Edit ${number.number}`}
        content={(close) => <NumberForm existing={number} close={close} />}
      />
      <DeleteUnused
        path={path}
        verb="Remove"
        subject={number.number}
        consequence={
          <>{link} stops answering it, and cannot ring or text from it. The number stays yours at the carrier.</>
        }
        remedy="Pause each campaign first."
        leaveTo="/numbers"
      />
    </>
  );
  return (
    <Page
      title={number?.number ?? "Number"}
      about={link && <>Answered by {link}</>}
      back={["#/numbers", "Numbers"]}
      badge={number && <LineStatus of={number} />}
      actions={actions}
    >
      <Loaded query={query}>
        {(shown) => (
          <>
            <SetUp number={shown} />
            {agent?.published_version && <TestCall number={shown} agent={agent} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
