import { capped, failure } from "../../conversation/outcomes.ts";
import type { ToolOutcome } from "../../conversation/ports.ts";
import type { Action } from "../../definitions/action.ts";
import { isTrue } from "../../definitions/flag.ts";
import { asText, isJsonObject, type Json, parseJson } from "../../definitions/json.ts";

type ActionReader = (value: Json, scope: string) => Action | undefined;

const namesIn = (value: Json): string[] => [value].flat().filter((name) => typeof name === "string");

const readers: Record<string, ActionReader> = {
  say: (text) => (typeof text === "string" && text.trim() !== "" ? { type: "say", text } : undefined),
  set_global_data: (values) => (isJsonObject(values) ? { type: "set_variables", values } : undefined),
  unset_global_data: (names) => ({ type: "unset_variables", names: namesIn(names) }),
  set_meta_data: (values, scope) => (isJsonObject(values) ? { type: "set_scoped", scope, values } : undefined),
  unset_meta_data: (names, scope) => ({ type: "unset_scoped", scope, names: namesIn(names) }),
  hangup: (flag) => (isJsonObject(flag) || isTrue(flag) ? { type: "hang_up" } : undefined),
};

export function readSwaigReply(text: string, scope: string): ToolOutcome {
  const reply = text.trim() === "" ? {} : parseJson(text);
  if (!isJsonObject(reply))
    return failure("failed", "bad_reply", `The reply is not a JSON object: ${capped(text, 200)}`);
  const { response, action, post_process, error } = reply;
  if (error && response === undefined && action === undefined) return failure("failed", "backend_error", asText(error));

  const actions: Action[] = [];
  const notes: string[] = [];
  for (const [name, value] of [action ?? []]
    .flat()
    .flatMap((entry) => Object.entries(isJsonObject(entry) ? entry : { "": entry }))) {
    const read = Object.hasOwn(readers, name) ? readers[name]?.(value, scope) : undefined;
    if (read) actions.push(read);
    else notes.push(`The action "${name}" was skipped: it is unknown, or its value is of the wrong kind.`);
  }
  const isSplit = isJsonObject(response) && ("tool_result" in response || "tool_prompt" in response);
  if (isSplit && response.tool_prompt) actions.push({ type: "instruct", text: asText(response.tool_prompt) });
  return {
    status: "succeeded",
    text: asText(isSplit ? response.tool_result : response) || "Done.",
    data: reply,
    actions,
    afterReply: isTrue(post_process),
    notes: notes.length > 0 ? notes : undefined,
  };
}
