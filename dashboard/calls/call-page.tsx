import { Copy, PhoneOff, RotateCcw, SearchX, Trash2 } from "lucide-react";
import { lazy, type ReactNode, Suspense } from "react";
import type { ExperimentRow } from "../../src/store/schema/management.ts";
import { hasStatus, request, withQuery } from "../api/client.ts";
import { useAll, useGet } from "../api/queries.ts";
import type { Agent, SessionRecord, Version } from "../api/types.ts";
import { returnTo } from "../location.ts";
import { Badge, Status } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { ConfirmButton, DialogButton } from "../ui/dialog.tsx";
import { channelName, dateAndClock } from "../ui/format.ts";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/table.tsx";
import { toast } from "../ui/toast.tsx";
import { useAgentName } from "./columns.tsx";
import { EraseCallerButton } from "./erase-caller.tsx";
import { RecordView } from "./record-view.tsx";
import { Recording } from "./recording.tsx";
import { Replay } from "./replay.tsx";
import { SaveAsTest } from "./save-as-test.tsx";
import { useLiveRecord } from "./use-live-record.ts";
import { callerName, knownCaller } from "./wording.ts";

const SupervisionPanel = lazy(() => import("../supervision/supervision-panel.tsx"));

export const BACK: [string, string] = ["#/calls", "Conversations"];

const leave = (): void => returnTo("/calls");

/** The version that took the conversation, and its side of the experiment that was then running. */
function VersionTaken({ record }: { record: SessionRecord }): ReactNode {
  const { assistant_id, assistant_version_id: id, created_at: at } = record;
  const agent = `/assistants/${assistant_id}`;
  const version = useGet<Version>(`${agent}/versions/${id}`).data?.data.version;
  const experiment = useGet<ExperimentRow[]>(`${agent}/experiments`).data?.data.find(
    ({ created_at, ended_at, candidate_version_id, control_version_id }) =>
      created_at <= at && at <= (ended_at ?? at) && [candidate_version_id, control_version_id].includes(id),
  );
  if (!version) return "–";
  const side = experiment?.candidate_version_id === id ? "the candidate" : "the control";
  return (
    <a href={`#/agents/${assistant_id}/${experiment ? "experiment" : "versions"}`}>
      Version {version}
      {experiment && `, ${side} of an experiment`}
    </a>
  );
}

function CopyId({ id }: { id: string }): ReactNode {
  // A page on plain HTTP has no clipboard.
  const copy = async (): Promise<void> => navigator.clipboard.writeText(id);
  const onClick = (): Promise<void> =>
    copy().then(
      () => toast("Copied"),
      () => toast(`It could not be copied. It is ${id}`, "bad"),
    );
  return <Button tone="quiet" icon={Copy} label="Copy the conversation's ID" onClick={onClick} />;
}

function Actions({ record, hasAgent }: { record: SessionRecord; hasAgent: boolean }): ReactNode {
  const { id, assistant_id, status, privacy } = record;
  const path = `/sessions/${id}`;
  const caller = knownCaller(record);
  const isLive = status === "active";
  return (
    <>
      {isLive && (
        <ConfirmButton
          icon={PhoneOff}
          verb="End"
          subject="this conversation"
          consequence="The caller is cut off. A tool call that is changing something still finishes."
          run={() => request("POST", `${path}/end`)}
        >
          End
        </ConfirmButton>
      )}
      {privacy !== "none" && hasAgent && (
        <DialogButton
          icon={RotateCcw}
          heading="Replay this conversation"
          wide
          content={() => <Replay id={id} agentId={assistant_id} />}
        >
          Replay
        </DialogButton>
      )}
      {privacy !== "none" && <SaveAsTest id={id} />}
      {Object.values(record.caller).some(Boolean) && (
        <EraseCallerButton caller={Object.keys(caller).length > 0 ? caller : undefined} onErased={leave}>
          Erase this caller
        </EraseCallerButton>
      )}
      <ConfirmButton
        tone="quiet"
        icon={Trash2}
        verb="Erase"
        subject="this conversation"
        consequence={`${isLive ? "The caller is cut off. " : ""}Its transcript, tool calls, recording, analysis and webhook deliveries are deleted for good. The caller's other conversations stay.`}
        run={() => request("DELETE", path).then(leave)}
      />
    </>
  );
}

export function CallPage({ id }: { id: string }): ReactNode {
  const path = `/sessions/${id}`;
  const query = useLiveRecord(path);
  const record = query.data?.data;
  const nameOf = useAgentName();
  const hasAgent = useAll<Agent>("/assistants").data?.data.some(({ id }) => id === record?.assistant_id) ?? false;
  if (!record)
    return (
      <Page title="Conversation" back={BACK}>
        {hasStatus(query.error, 404) ? (
          <div className="list">
            <Empty icon={SearchX} title="This conversation is not here">
              It was erased, is older than conversations are kept, or belongs to another workspace.
            </Empty>
          </div>
        ) : (
          <Loaded query={query}>{() => null}</Loaded>
        )}
      </Page>
    );

  const { assistant_id, draft, status } = record;
  const { number, identifier } = knownCaller(record);
  const caller = number ?? identifier;
  const about = (
    <>
      {channelName(record.channel)} with{" "}
      {hasAgent ? <a href={`#/agents/${assistant_id}`}>{nameOf(assistant_id)}</a> : nameOf(assistant_id)} ·{" "}
      <Time of={record.created_at} format={dateAndClock} />
    </>
  );
  const badge = (
    <>
      <Status of={status === "active" ? "live" : "ended"} />
      {draft && <Badge>Draft test</Badge>}
    </>
  );
  return (
    <Page title={callerName(record)} back={BACK} {...{ about, badge }} actions={<Actions {...{ record, hasAgent }} />}>
      <Loaded query={query}>
        {() => (
          <RecordView
            record={record}
            facts={{
              Caller: caller && <a href={withQuery("#/calls", { caller })}>See their history</a>,
              Version: draft ? "The draft, as it then was" : hasAgent && <VersionTaken record={record} />,
            }}
            detailActions={<CopyId id={id} />}
            dock={
              <Suspense>
                <SupervisionPanel path={path} />
              </Suspense>
            }
          >
            <Recording record={record} />
          </RecordView>
        )}
      </Loaded>
    </Page>
  );
}
