import { useEffect, useRef, useState } from "react";
import { CallwrightClient, type ClientEvents, type Mode, type ToolActivity } from "../../src/sdk/web/index.ts";
import { gatewayUrl, request } from "../api/client.ts";
import { inPlainWords } from "../api/messages.ts";
import { queryClient } from "../api/queries.ts";
import type { ToolCall, TranscriptLine } from "../api/types.ts";

/** An open line is still being said. */
export type Item = { line: Omit<TranscriptLine, "at">; isOpen?: boolean } | { call: ToolCall };

interface Progress extends Partial<ClientEvents["state"]> {
  items: Item[];
  sessionId?: string;
  isAnswering?: boolean;
  endReason?: string;
  error?: Error;
}

export interface Conversation extends Progress {
  isOn: boolean;
  /** `open` makes the session. */
  start(mode: Mode, open: () => Promise<{ data: { id: string } }>): void;
  send(text: string): void;
  setMode(mode: Mode): void;
  setMuted(muted: boolean): void;
  end(): void;
}

const openIndex = (items: Item[], role: string): number =>
  items.findLastIndex((item) => "line" in item && item.isOpen && item.line.role === role);

export function withAnswer(items: Item[], piece: string, marks?: Pick<TranscriptLine, "kind" | "by">): Item[] {
  const last = items.at(-1);
  if (!last || !("line" in last) || openIndex(items, "assistant") !== items.length - 1)
    return [...items, { line: { role: "assistant", text: piece.trimStart(), ...marks }, isOpen: true }];
  return items.with(-1, { ...last, line: { ...last.line, text: last.line.text + piece } });
}

export function withHeard(items: Item[], { text, final }: ClientEvents["transcript"]): Item[] {
  const index = openIndex(items, "user");
  const others = index < 0 ? items : items.toSpliced(index, 1);
  return text ? [...others, { line: { role: "user", text }, isOpen: !final }] : others;
}

function withCall(items: Item[], activity: ToolActivity): Item[] {
  // A dashboard's socket sends whole calls.
  const call = activity as ToolCall;
  const index = items.findIndex((item) => "call" in item && item.call.id === call.id);
  const before = items[index];
  if (!before) return [...items, { call }];
  // A confirmed call belongs after the caller's yes, where it runs.
  const isReleased = "call" in before && before.call.status === "awaiting_confirmation" && call.status === "running";
  return isReleased ? [...items.toSpliced(index, 1), { call }] : items.with(index, { call });
}

export function withTurnEnded(items: Item[], interrupted: boolean): Item[] {
  const last = openIndex(items, "assistant");
  return items.map((item, index) =>
    "line" in item && item.isOpen && item.line.role === "assistant"
      ? { line: { ...item.line, interrupted: interrupted && index === last } }
      : item,
  );
}

/** A conversation through the Web SDK, on a socket that shows tools' arguments and results. */
export function useConversation(): Conversation {
  const [progress, setProgress] = useState<Progress>({ items: [] });
  const client = useRef<CallwrightClient>(undefined);
  useEffect(() => () => client.current?.end(), []);
  const update = (changes: Partial<Progress>): void => setProgress((before) => ({ ...before, ...changes }));
  const edit = (change: (items: Item[]) => Item[], changes?: Partial<Progress>): void =>
    setProgress((before) => ({ ...before, ...changes, items: change(before.items) }));
  const fail = (error: Error): void => update({ error });

  const start: Conversation["start"] = (mode, open) => {
    if (client.current?.state === "connecting") return;
    client.current?.end();
    setProgress({ items: [] });
    let record = "";
    const readRecord = (): void => void queryClient.invalidateQueries({ queryKey: [record] });
    const next = new CallwrightClient({
      workletUrl: gatewayUrl("/web/worklet.js"),
      async session() {
        const { id } = (await open()).data;
        record = `/sessions/${id}`;
        update({ sessionId: id });
        return request<{ socket_url: string }>("POST", `${record}/socket`, { view: "dashboard" });
      },
    });
    next.on("state", update);
    next.on("error", (error) => {
      fail(new Error(inPlainWords(error.message)));
      // The gateway has no speech for this agent, and goes on in text.
      if (error.code === "provider_not_configured") next.setMode("text").catch(fail);
    });
    next.on("text", ({ text }) => edit((items) => withAnswer(items, text)));
    next.on("filler", ({ text }) => edit((items) => [...items, { line: { role: "assistant", kind: "filler", text } }]));
    next.on("transcript", (heard) => edit((items) => withHeard(items, heard)));
    for (const name of ["tool-started", "tool-finished", "confirmation-requested"] as const)
      next.on(name, (call) => edit((items) => withCall(items, call)));
    next.on("turn-end", ({ interrupted }) =>
      edit((items) => withTurnEnded(items, interrupted), interrupted ? {} : { isAnswering: false }),
    );
    next.on("session-end", ({ reason }) => update({ endReason: reason, isAnswering: false }));
    // A handoff takes effect between two voices, long before a spoken turn ends.
    for (const name of ["tool-finished", "speaking", "turn-end"] as const) next.on(name, readRecord);
    client.current = next;
    next.start({ mode }).catch(fail);
  };

  return {
    ...progress,
    isOn: (progress.state ?? "idle") !== "idle",
    start,
    send(text) {
      client.current?.send(text);
      edit((items) => [...items, { line: { role: "user", text } }], { isAnswering: true, error: undefined });
    },
    setMode: (mode) => void client.current?.setMode(mode).catch(fail),
    setMuted: (muted) => client.current?.setMuted(muted),
    end: () => client.current?.end(),
  };
}
