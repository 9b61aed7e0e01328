import { Headphones, Keyboard, Mic, MicOff, Undo2 } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { SupervisionState } from "../../src/channels/supervision/supervision-frames.ts";
import { request } from "../api/client.ts";
import { useAction, useGet } from "../api/queries.ts";
import { useIsAtLeast } from "../people/roles.ts";
import { Button, type ButtonProps } from "../ui/button.tsx";
import { Card } from "../ui/page.tsx";
import { Failure } from "../ui/states.tsx";
import { toast } from "../ui/toast.tsx";
import type { Role } from "./link.ts";
import { useSupervision } from "./use-supervision.ts";

const POLL_MS = 5000;
const LONGEST_LINE = 32_000;

function statusOf(role: Role | undefined, { audio, takeover }: Partial<SupervisionState>): string {
  if (role === "voice") return "You have taken over. The caller hears your microphone, and the agent is silent.";
  if (role === "text")
    return `You have taken over. ${audio === "none" ? "The caller gets what you type." : "The agent's voice reads out what you type."}`;
  const holder = takeover ? `${takeover.by} has taken over.` : "The agent has this conversation.";
  if (!role) return `${holder} The caller is not told when you join.`;
  if (audio === "private") return `${holder} The recording is paused, so you get nothing until it goes on.`;
  return `${holder} You are ${audio === "on" ? "listening" : "watching"}.`;
}

interface ComposerProps extends Pick<ButtonProps, "icon" | "tone"> {
  label: string;
  verb: string;
  mayBeEmpty?: boolean;
  takesFocus?: boolean;
  send(text: string): Promise<unknown>;
}

/** What could not be sent is put back. */
function Composer({ label, verb, mayBeEmpty, takesFocus, send, ...look }: ComposerProps): ReactNode {
  const [text, setText] = useState("");
  const action = useAction(send);
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (takesFocus) input.current?.focus({ preventScroll: true });
  }, [takesFocus]);
  return (
    <>
      <form
        className="composer"
        onSubmit={(event) => {
          event.preventDefault();
          if (!mayBeEmpty && !text.trim()) return;
          action.mutate(text.trim(), { onError: () => setText((typed) => typed || text) });
          setText("");
        }}
      >
        <input
          ref={input}
          aria-label={label}
          placeholder={label}
          autoComplete="off"
          maxLength={LONGEST_LINE}
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
        <Button type="submit" {...look}>
          {verb}
        </Button>
      </form>
      <Failure error={action.error} />
    </>
  );
}

/** The controls on a live conversation's page. */
export default function SupervisionPanel({ path }: { path: string }): ReactNode {
  const mayAct = useIsAtLeast("editor");
  const { role, state: live, caption, isJoining, error, join, leave, setMuted } = useSupervision(path);
  const polled = useGet<SupervisionState>(live ? undefined : `${path}/supervision`, { refetchInterval: POLL_MS });
  const state = live ?? polled.data?.data;
  const hasTakenOver = role === "voice" || role === "text";
  const hasAudio = state !== undefined && state.audio !== "none";
  const [isMuted, setIsMuted] = useState(false);
  const post = (route: string, body: object): Promise<unknown> => request("POST", `${path}/${route}`, body);
  const toggle = useRef<HTMLButtonElement>(null);
  // A hand-back removes the control that had the focus.
  useEffect(() => {
    if (!hasTakenOver) return undefined;
    return () => {
      setIsMuted(false);
      requestAnimationFrame(() => document.activeElement === document.body && toggle.current?.focus());
    };
  }, [hasTakenOver]);
  const mute = (): void => {
    setMuted(!isMuted);
    setIsMuted(!isMuted);
  };

  const actions = hasTakenOver ? (
    role === "voice" && (
      <Button icon={isMuted ? MicOff : Mic} aria-pressed={isMuted} onClick={mute}>
        Mute
      </Button>
    )
  ) : (
    <>
      <Button ref={toggle} icon={Headphones} busy={isJoining} onClick={role ? leave : () => join("listen")}>
        {role ? "Stop" : hasAudio ? "Listen" : "Watch"}
      </Button>
      {mayAct && !state?.takeover && (
        <>
          {hasAudio && (
            <Button icon={Mic} busy={isJoining} onClick={() => join("voice")}>
              Take over by voice
            </Button>
          )}
          <Button icon={Keyboard} busy={isJoining} onClick={() => join("text")}>
            Take over by text
          </Button>
        </>
      )}
    </>
  );
  return (
    <Card title="Supervise" about={<span role="status">{statusOf(role, state ?? {})}</span>} actions={actions}>
      {(caption || mayAct || error) && (
        <>
          <Failure error={error} />
          {caption && (
            <p className="faint" dir="auto">
              The caller is saying: {caption}
            </p>
          )}
          {hasTakenOver && (
            <Composer
              label="Say to the caller"
              verb="Send"
              tone="primary"
              takesFocus
              send={(text) => post("say", { text })}
            />
          )}
          {mayAct && (hasTakenOver || state?.takeover) ? (
            <Composer
              key="note"
              label="Note for the agent"
              verb="Hand back"
              icon={Undo2}
              mayBeEmpty
              send={(note) => post("hand-back", { note: note || undefined })}
            />
          ) : (
            mayAct && (
              <Composer
                key="whisper"
                label="Whisper to the agent"
                verb="Whisper"
                send={(text) => post("whisper", { text }).then(() => toast("The agent has it for its next answer"))}
              />
            )
          )}
        </>
      )}
    </Card>
  );
}
