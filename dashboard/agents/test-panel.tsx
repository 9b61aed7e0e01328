import { ArrowUp, Keyboard, MessageCircle, Mic, MicOff, Square } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { LONGEST_MESSAGE } from "../../src/sdk/web/client.ts";
import type { Mode } from "../../src/sdk/web/index.ts";
import { useGet } from "../api/queries.ts";
import type { Agent, SessionRecord, Values } from "../api/types.ts";
import { CallCard } from "../calls/call-card.tsx";
import { Line } from "../calls/line.tsx";
import type { Opened } from "../drafts/draft-page.tsx";
import { refuseUnparsed } from "../forms/unparsed.ts";
import { useParameters } from "../location.ts";
import { CallerFields } from "../tools/tool-runner.tsx";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { counted, inWords } from "../ui/format.ts";
import { Disclosure } from "../ui/page.tsx";
import { Empty, Failure, Notice } from "../ui/states.tsx";
import { type Conversation, useConversation } from "./use-conversation.ts";

const NEAR_END_PX = 80;

function Log({ conversation, record }: { conversation: Conversation; record: SessionRecord | undefined }): ReactNode {
  const { items, isAnswering, endReason } = conversation;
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
      {endReason && <p className="aside-note">{inWords(endReason)}</p>}
    </div>
  );
}

function Composer({ conversation }: { conversation: Conversation }): ReactNode {
  const { mode, muted, send, setMode, setMuted } = conversation;
  const [text, setText] = useState("");
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus({ preventScroll: true }), []);
  return (
    <form
      className="composer"
      onSubmit={(event) => {
        event.preventDefault();
        if (text.trim()) send(text.trim());
        setText("");
      }}
    >
      <input
        ref={input}
        aria-label="Message"
        placeholder={mode === "voice" && !muted ? "Listening, or type" : "Type a message"}
        autoComplete="off"
        maxLength={LONGEST_MESSAGE}
        value={text}
        onChange={({ target }) => setText(target.value)}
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

export function TestPanel({ saved, editor, isAhead }: Opened<Agent>): ReactNode {
  const conversation = useConversation();
  const { sessionId, isOn, state, error } = conversation;
  const record = useGet<SessionRecord>(sessionId && `/sessions/${sessionId}`).data?.data;
  const [caller, setCaller] = useState<Values>({});
  const version = saved.published_version;
  const start = (mode: Mode): void =>
    conversation.start(mode, () => {
      refuseUnparsed(caller);
      return { ...caller, assistant_id: saved.id };
    });

  const [parameters, setParameters] = useParameters();
  const startAsAsked = useEffectEvent(() => {
    setParameters({ start: undefined });
    start("text");
  });
  useEffect(() => {
    if (parameters.start) startAsAsked();
  }, [parameters.start]);

  const variables = Object.keys(record?.variables ?? {}).length;
  const needsCaller = Boolean(saved.caller_identity?.enabled || saved.required_variables?.length);
  return (
    <>
      <div className="tester-head">
        <h2>Test</h2>
        {isOn && (
          <Badge tone={state === "connected" ? "live" : "warn"}>
            {state === "connected" ? "Live" : inWords(state ?? "")}
          </Badge>
        )}
        {sessionId && (
          <a href={`#/calls/${sessionId}`} target={isOn ? "_blank" : undefined} rel="noreferrer">
            Open the record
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
        <Empty icon={MessageCircle} title={version ? `Talk to version ${version}` : "Publish to talk to it"}>
          Its tools really run, and each call is shown as it happens.
        </Empty>
      )}
      <div className="tester-foot stack">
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
        {isAhead && version && (
          <Notice
            level="warning"
            actions={
              <Button busy={editor.isBusy} onClick={() => editor.perform("publish")}>
                Publish now
              </Button>
            }
          >
            Your changes are not in version {version}.
          </Notice>
        )}
        {!isAhead && isOn && record && record.assistant_version_id !== saved.published_version_id && (
          <Notice actions={<Button onClick={() => start(conversation.mode ?? "text")}>Start again</Button>}>
            This conversation began before version {version}.
          </Notice>
        )}
        {isOn ? (
          <Composer conversation={conversation} />
        ) : (
          <>
            <Disclosure summary={<strong>Caller and variables</strong>} needsAttention={needsCaller && !sessionId}>
              <CallerFields identity={saved.caller_identity} value={caller} onChange={setCaller} />
            </Disclosure>
            <div className="starters">
              <Button icon={Mic} disabled={!version} onClick={() => start("voice")}>
                Start by voice
              </Button>
              <Button tone="primary" icon={Keyboard} disabled={!version} onClick={() => start("text")}>
                Start by text
              </Button>
            </div>
          </>
        )}
      </div>
    </>
  );
}
