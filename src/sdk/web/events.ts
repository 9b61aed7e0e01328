import { CallwrightError } from "./errors.ts";

export type Mode = "voice" | "text";
export type State = "idle" | "connecting" | "connected" | "reconnecting";

export interface Frame {
  type: string;
  [field: string]: unknown;
}

export interface Message {
  id: string;
  text: string;
  /** `failed`: the agent did not get it. `unknown`: the line was lost for good before its receipt came. */
  status: "sending" | "delivered" | "failed" | "unknown";
}

export interface ToolActivity {
  id: string;
  name: string;
  status: string;
  latency_ms?: number;
  /** On a dashboard's socket only, as is `result`. */
  arguments?: Record<string, unknown>;
  result?: unknown;
}

export interface ClientToolCall {
  id: string;
  name: string;
  arguments: Record<string, unknown>;
}

export interface ClientEvents {
  /** The state, the mode or the muting has changed. */
  state: { state: State; mode: Mode; muted: boolean };
  /** A typed message is on its way, or has come to its outcome. */
  message: Message;
  /** A piece of the answer. It runs ahead of the audio. */
  text: { text: string };
  filler: { text: string };
  /** Each replaces the last, until one is final. A final one is empty if the words were ignored. */
  transcript: { text: string; final: boolean };
  /** The agent's audio has begun or stopped playing. */
  speaking: { speaking: boolean };
  /** Peak loudness from 0 to 1, fifty times a second in voice mode. */
  level: { microphone: number; agent: number };
  "tool-started": ToolActivity;
  "tool-finished": ToolActivity;
  "confirmation-requested": ToolActivity & { text: string };
  /** The first listener to return something other than undefined answers the call. */
  "client-tool": ClientToolCall;
  "client-event": { event: unknown };
  "turn-end": { interrupted: boolean };
  "session-end": { reason: string };
  error: CallwrightError;
}

export type EventName = keyof ClientEvents;
export type Listener<Name extends EventName> = (event: ClientEvents[Name]) => unknown;

export class Emitter {
  readonly #listeners: { [Name in EventName]: Set<Listener<Name>> } = {
    state: new Set(),
    message: new Set(),
    text: new Set(),
    filler: new Set(),
    transcript: new Set(),
    speaking: new Set(),
    level: new Set(),
    "tool-started": new Set(),
    "tool-finished": new Set(),
    "confirmation-requested": new Set(),
    "client-tool": new Set(),
    "client-event": new Set(),
    "turn-end": new Set(),
    "session-end": new Set(),
    error: new Set(),
  };

  knows(name: string): name is EventName {
    return Object.hasOwn(this.#listeners, name);
  }

  listenersOf<Name extends EventName>(name: Name): Set<Listener<Name>> {
    if (this.knows(name)) return this.#listeners[name];
    const names = Object.keys(this.#listeners).join(", ");
    throw new CallwrightError("bad_call", `There is no event "${name}". Use one of ${names}.`);
  }

  emit<Name extends EventName>(name: Name, event: ClientEvents[Name]): void {
    const listeners = [...this.listenersOf(name)];
    if (name === "error" && listeners.length === 0) console.error(event);
    for (const listener of listeners) {
      try {
        listener(event);
      } catch (error) {
        // A fault in the page must not break the call.
        reportError(error);
      }
    }
  }
}
