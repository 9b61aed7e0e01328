import type { JsonObject } from "./json.ts";

/** Changes to the conversation's state. They apply as soon as their call ends, in order. */
export type StateAction =
  | { type: "set_variables"; values: JsonObject }
  | { type: "unset_variables"; names: string[] }
  /** Tools that share a `scope` share a private store, which the model never sees. */
  | { type: "set_scoped"; scope: string; values: JsonObject }
  | { type: "unset_scoped"; scope: string; names: string[] }
  /** A system message for the model, placed after the batch. */
  | { type: "instruct"; text: string };

/** Ends the agent's part in the conversation, once all speech has been heard. One of them wins. */
export type TerminalAction = {
  type: "hang_up";
  /** Spoken last. `true`: if the turn has said nothing, the model is asked for a goodbye. */
  farewell?: string | true;
};

export type Action = StateAction | TerminalAction | { type: "say"; text: string };
