import { CallwrightError } from "./errors.ts";
import type { ClientToolCall, Emitter, Frame } from "./events.ts";

/** The gateway closes a socket over a frame above 1 MiB. */
const LARGEST_RESULT_BYTES = 1_000_000;

export interface ToolDescription {
  description?: string;
  /** A JSON Schema. Without it, the tool takes any arguments. */
  parameters?: object;
}

export type ToolHandler<Arguments = Record<string, unknown>> = (args: Arguments, call: ClientToolCall) => unknown;

export interface PageTool extends ToolDescription {
  name: string;
  /** Without it, the `client-tool` listeners are asked. */
  handler?: ToolHandler;
}

/** Runs the call, and gives the frame that answers it. Never rejects: the model is waiting. */
export async function answerCall(call: ClientToolCall, tool: PageTool | undefined, events: Emitter): Promise<Frame> {
  const answer = { type: "client_tool_result", id: call.id };
  try {
    const result = tool?.handler ? await tool.handler(call.arguments, call) : await askListeners(call, events);
    const json = JSON.stringify(result) ?? "null";
    if (new Blob([json]).size > LARGEST_RESULT_BYTES) throw new Error("The result is larger than 1 MB.");
    return { ...answer, result: JSON.parse(json) };
  } catch (error) {
    const message = typeof error === "string" ? error : Object(error).message;
    return { ...answer, error: `${message || "The tool failed."}`.slice(0, 10_000) };
  }
}

async function askListeners(call: ClientToolCall, events: Emitter): Promise<unknown> {
  for (const listener of [...events.listenersOf("client-tool")]) {
    const result = await listener(call);
    if (result !== undefined) return result;
  }
  const problem = `This page has no handler for the tool "${call.name}".`;
  events.emit("error", new CallwrightError("unhandled_tool", `${problem} Add one with registerTool.`));
  throw new Error(problem);
}
