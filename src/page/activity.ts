import type { CallwrightClient } from "../sdk/web/index.ts";
import type { Labels } from "./labels/en.ts";

/** Longer than the gap between two clauses, so that the status does not flicker. */
const SPEECH_GAP_MS = 400;

export type Activity = keyof Labels["activity"];

/** Calls back whenever it may have changed. */
export function followActivity(client: CallwrightClient, onChange: (activity: Activity) => void): void {
  let isThinking = false;
  let isSpeaking = false;
  let gap: ReturnType<typeof setTimeout> | undefined;
  const current = (): Activity => {
    if (client.state !== "connected") return client.state;
    if (isSpeaking) return "speaking";
    if (isThinking) return "thinking";
    if (client.mode === "text") return "open";
    return client.muted ? "muted" : "listening";
  };
  const setThinking = (thinking: boolean): void => {
    isThinking = thinking;
    onChange(current());
  };
  const setSpeaking = (speaking: boolean): void => {
    isSpeaking = speaking;
    onChange(current());
  };
  client.on("state", ({ state }) => setThinking(isThinking && state !== "idle"));
  client.on("message", ({ status }) => setThinking(isThinking || status === "delivered"));
  client.on("text", () => setThinking(true));
  client.on("tool-started", () => setThinking(true));
  client.on("transcript", ({ text, final }) => setThinking(final && text !== ""));
  // Whatever cut a turn short begins the next one.
  client.on("turn-end", ({ interrupted }) => setThinking(isThinking && interrupted));
  client.on("speaking", ({ speaking }) => {
    clearTimeout(gap);
    if (speaking) setSpeaking(true);
    else gap = setTimeout(() => setSpeaking(false), SPEECH_GAP_MS);
  });
}
