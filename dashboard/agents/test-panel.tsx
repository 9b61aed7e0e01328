import { ArrowUp, Keyboard, MessageCircle, Mic, MicOff, Square } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { LONGEST_MESSAGE } from "../../src/sdk/web/client.ts";
import type { Mode } from "../../src/sdk/web/index.ts";
import { request } from "../api/client.ts";
import { useGet } from "../api/queries.ts";
import type { Agent, SessionRecord, Values } from "../api/types.ts";
import { CallCard } from "../calls/call-card.tsx";
import { Line } from "../calls/line.tsx";
import { endingName } from "../calls/wording.ts";
import type { Opened } from "../drafts/draft-page.tsx";
import { type Position, useSharedPosition } from "../flow/test-position.ts";
import { variablesMentionedBy } from "../forms/controls/offers.ts";
import { refuseUnparsed } from "../forms/unparsed.ts";
import { useParameters } from "../location.ts";
import { useIsAtLeast } from "../people/roles.ts";
import { CallerFields } from "../tools/tool-runner.tsx";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { counted, inWords } from "../ui/format.ts";
import { Disclosure, Segments } from "../ui/page.tsx";
import { Empty, Failure, Notice } from "../ui/states.tsx";
import { type Conversation, useConversation } from "./use-conversation.ts";

const NEAR_END_PX = 80;
const LONG_WAIT_MS = 5000;
const AT_THE_AGENT: Position = {};

function LongWait(): ReactNode {
  const [isLong, setLong] = useState(false);
  useEffect(() => {
    const timer = setTimeout(setLong, LONG_WAIT_MS, true);
    return () => clearTimeout(timer);
  }, []);
  return (
    isLong && (
      <p className="aside-note">
        Still waiting for the model. With no provider's key, a local one is used, which is slow and must first load.
      </p>
    )
  );
}

function Log({ conversation, record }: { conversation: Conversation; record: SessionRecord | undefined }): ReactNode {
  const { items, isAnswering, endReason } = conversation;
  const last = items.at(-1);
  const log = useRef<HTMLDivElement>(null);
  const isFollowing = useRef(true);
  const follow = useEffectEvent(() => {
    if (isFollowing.current) log.current?.scrollTo(0, log.current.scrollHeight);
  });
  useLayoutEffect(() => follow());
  useEffect(() => {
    const watcher = new ResizeObserver(() => follow());
    if (log.current) watcher.observe(log.current);
    return () => watcher.disconnect();
  }, []);
  const onScroll = ({ currentTarget: box }: { currentTarget: HTMLElement }): void => {
    isFollowing.current = box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END_PX;
  };
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <div ref={log} className="log" role="log" aria-label="Conversation" tabIndex={0} onScroll={onScroll}>
      {items.map((item, index) => {
        if ("line" in item) return <Line key={index} line={item.line} />;
        // The record adds the requests and the state changes, once it has caught up.
        const recorded = record?.tool_calls.find(
          ({ id, status }) => id === item.call.id && status === item.call.status,
        );
        return <CallCard key={item.call.id} call={recorded ?? item.call} />;
      })}
      {isAnswering && <i className="typing" role="img" aria-label="The agent is answering" />}
      {isAnswering && last && "line" in last && last.line.role === "user" && <LongWait key={items.length} />}
      {endReason && <p className="aside-note">{endingName(endReason)}</p>}
    </div>
  );
}

function Composer({ conversation }: { conversation: Conversation }): ReactNode {
  const { mode, muted, send, setMode, setMuted } = conversation;
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus({ preventScroll: true }), []);
  return (
    <form
      className="composer"
      onSubmit={(event) => {
        event.preventDefault();
        const text = input.current?.value.trim();
        // Emptied at once, and not by a later render, so a second Enter finds nothing to send.
        event.currentTarget.reset();
        if (text) send(text);
      }}
    >
      <input
        ref={input}
        aria-label="Message"
        placeholder={mode === "voice" && !muted ? "Listening, or type" : "Type a message"}
        autoComplete="off"
        maxLength={LONGEST_MESSAGE}
      />
      {mode === "voice" ? (
        <>
          <Button icon={muted ? MicOff : Mic} label="Mute" aria-pressed={muted} onClick={() => setMuted(!muted)} />
          <Button icon={Keyboard} label="Go on by text" onClick={() => setMode("text")} />
        </>
      ) : (
        <Button icon={Mic} label="Go on by voice" onClick={() => setMode("voice")} />
      )}
      <Button tone="primary" type="submit" icon={ArrowUp} label="Send" />
    </form>
  );
}

function Whereabouts({ agent, position }: { agent: Agent; position: Position }): ReactNode {
  const { context, step } = position;
  const names = [position.agent ?? agent.name, context !== "default" && context, step].filter(Boolean);
  return (
    <p className="aside-note" role="status">
      Now at <a href={`#/agents/${agent.id}/flow`}>{names.join(" › ")}</a>
    </p>
  );
}

export function TestPanel(opened: Opened<Agent>): ReactNode {
  return useIsAtLeast("editor") ? (
    <Tester {...opened} />
  ) : (
    <Empty icon={MessageCircle} title="Your role cannot test">
      A test runs the agent's tools for real, so it takes an editor.
    </Empty>
  );
}

function Tester({ saved, editor, isAhead }: Opened<Agent>): ReactNode {
  const conversation = useConversation();
  const { sessionId, isOn, state, error } = conversation;
  const record = useGet<SessionRecord>(sessionId && `/sessions/${sessionId}`).data?.data;
  const position = isOn ? record && (record.position ?? AT_THE_AGENT) : undefined;
  useSharedPosition(position);
  const [caller, setCaller] = useState<Values>({});
  const version = saved.published_version;
  const [wantsPublished, setWantsPublished] = useState(false);
  const isForDraft = !version || (isAhead && !wantsPublished);
  /** The draft's revision when the conversation began. */
  const [triedRevision, setTriedRevision] = useState<number>();
  const start = (mode: Mode): void =>
    conversation.start(mode, async () => {
      refuseUnparsed(caller);
      const opening = { ...caller, channel: "web", mode };
      setTriedRevision(isForDraft ? await editor.settle() : undefined);
      return isForDraft
        ? request("POST", `${editor.path}/test-session`, opening)
        : request("POST", "/sessions", { ...opening, assistant_id: saved.id });
    });
  const isBehind = record?.draft
    ? editor.isDirty || triedRevision !== saved.revision
    : isForDraft || record?.assistant_version_id !== saved.published_version_id;

  const [parameters, setParameters] = useParameters();
  const startAsAsked = useEffectEvent(() => {
    setParameters({ start: undefined });
    start("text");
  });
  useEffect(() => {
    if (parameters.start) startAsAsked();
  }, [parameters.start]);

  const starter = useRef<HTMLButtonElement>(null);
  // The end of a conversation removes the control that had the focus.
  useEffect(() => {
    if (sessionId && !isOn && document.activeElement === document.body) starter.current?.focus();
  }, [sessionId, isOn]);

  const variables = Object.keys(record?.variables ?? {}).length;
  const needsCaller = Boolean(saved.caller_identity?.enabled || saved.required_variables?.length);
  return (
    <>
      <div className="tester-head">
        <h2>Test</h2>
        {isOn && state !== "connected" ? (
          <Badge tone="warn">{inWords(state ?? "")}</Badge>
        ) : (
          record && <Badge tone={isOn ? "live" : undefined}>{record.draft ? "Draft" : "Published"}</Badge>
        )}
        {sessionId && (
          <a href={`#/calls/${sessionId}`} target={isOn ? "_blank" : undefined} rel="noreferrer">
            View record
          </a>
        )}
        {isOn && (
          <Button icon={Square} onClick={conversation.end}>
            End
          </Button>
        )}
      </div>
      {isOn || conversation.items.length > 0 ? (
        <Log {...{ conversation, record }} />
      ) : (
        <Empty icon={MessageCircle} title={isForDraft ? "Talk to the draft" : `Talk to version ${version}`}>
          {isForDraft &&
            `${editor.isDirty ? "Your edits are saved first. " : ""}Callers do not get it until you publish. `}
          Its tools really run, and each tool call is shown as it happens.
        </Empty>
      )}
      <div className="tester-foot stack">
        {isOn && record?.position && <Whereabouts agent={saved} position={record.position} />}
        <Failure error={error} />
        {variables > 0 && (
          <Disclosure
            summary={
              <>
                <strong>State</strong>
                <span className="faint">{counted(variables, "variable")}</span>
              </>
            }
          >
            <Code label="Variables" value={record?.variables} />
          </Disclosure>
        )}
        {isOn && record && isBehind && (
          <Notice actions={<Button onClick={() => start(conversation.mode ?? "text")}>Start again</Button>}>
            This began before your latest changes.
          </Notice>
        )}
        {isOn ? (
          <Composer conversation={conversation} />
        ) : (
          <>
            <Disclosure summary={<strong>Caller and variables</strong>} needsAttention={needsCaller && !sessionId}>
              <CallerFields
                identity={saved.caller_identity}
                required={saved.required_variables}
                offered={variablesMentionedBy(editor.fields.value)}
                value={caller}
                onChange={setCaller}
              />
            </Disclosure>
            {isAhead && version && (
              <Segments
                label="Talk to"
                names={["Draft", `Version ${version}`]}
                value={isForDraft ? "Draft" : `Version ${version}`}
                onChange={(name) => setWantsPublished(name !== "Draft")}
              />
            )}
            <div className="starters">
              <Button icon={Mic} onClick={() => start("voice")}>
                Start by voice
              </Button>
              <Button ref={starter} tone="primary" icon={Keyboard} onClick={() => start("text")}>
                Start by text
              </Button>
            </div>
          </>
        )}
      </div>
    </>
  );
}
