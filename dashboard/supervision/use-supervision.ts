import { useEffect, useRef, useState } from "react";
import type { SupervisionState, SupervisorFrame } from "../../src/channels/supervision/supervision-frames.ts";
import { readSoon } from "../calls/use-live-record.ts";
import { Link, type Role } from "./link.ts";

interface Progress {
  role?: Role;
  /** While the socket is open. */
  state?: SupervisionState;
  /** What the caller is in the middle of saying. */
  caption?: string;
  isJoining?: boolean;
  error?: Error;
}

export interface Supervising extends Progress {
  join(role: Role): void;
  leave(): void;
  setMuted(muted: boolean): void;
}

function after(before: Progress, frame: SupervisorFrame): Progress {
  if (frame.type === "supervision") return { ...before, state: frame };
  if (frame.type === "error") return { ...before, error: new Error(frame.message) };
  return frame.type === "transcript" ? { ...before, caption: frame.final ? undefined : frame.text } : before;
}

/** One link to a session at a time. Leaving the page closes it, which gives the conversation back to the agent. */
export function useSupervision(path: string): Supervising {
  const [progress, setProgress] = useState<Progress>({});
  const links = useRef<{ open?: Link; joining?: Link }>({}).current;
  const close = (): void => {
    links.open?.close();
    links.joining?.close();
  };
  // biome-ignore lint/correctness/useExhaustiveDependencies: it reads only the ref.
  useEffect(() => close, []);

  const join = async (role: Role): Promise<void> => {
    let hasEnded = false;
    setProgress((before) => ({ ...before, isJoining: true, error: undefined }));
    try {
      const link = new Link(role, {
        onFrame(frame) {
          hasEnded ||= frame.type === "session_end";
          // The session's events do not tell of a supervisor's lines.
          if (frame.type === "line") readSoon(path);
          setProgress((before) => after(before, frame));
        },
        onClose(wasLost) {
          const outcome = role === "listen" ? "" : " The agent has the conversation again.";
          setProgress({ error: wasLost ? new Error(`The connection was lost.${outcome}`) : undefined });
          if (role !== "listen" && !wasLost && !hasEnded) void join("listen");
        },
      });
      links.joining = link;
      await link.open(path);
      links.open?.close();
      Object.assign(links, { open: link, joining: undefined });
      setProgress(({ state }) => ({ role, state }));
    } catch (error) {
      links.joining?.close();
      setProgress((before) => ({ ...before, isJoining: false, error: error as Error }));
    }
  };

  return {
    ...progress,
    join: (role) => void join(role),
    leave() {
      close();
      setProgress({});
    },
    setMuted: (muted) => links.open?.setMuted(muted),
  };
}
