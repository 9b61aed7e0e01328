import { capped, failure } from "../../conversation/outcomes.ts";
import type { ToolOutcome } from "../../conversation/ports.ts";
import { asText, isJsonObject, type JsonObject, parseJson } from "../../definitions/json.ts";
import { hmac } from "../http/signing.ts";
import { plainOutcome } from "../http/transport.ts";
import type { BoundCall, CompileContext } from "../tool-kind.ts";
import type { FunctionProtocol } from "./protocol.ts";

const CALL_TYPES: Record<string, string> = { phone_inbound: "inboundPhoneCall", phone_outbound: "outboundPhoneCall" };

export function vapi(context: CompileContext): FunctionProtocol {
  const { tool, parameters, wantsData } = context;
  return {
    envelope({ id, name, arguments: given, call, caller }) {
      // Vapi's sources give a call in several shapes, and backends rely on each.
      const named = { name, arguments: given, parameters: given };
      const toolCall = { id, type: "function", function: named, ...named };
      const declared = { type: "function", name, function: { name, description: tool.description, parameters } };
      const customer = caller && { number: caller.number, externalId: caller.identifier };
      return {
        message: {
          type: "tool-calls",
          timestamp: Date.now(),
          toolCalls: [toolCall],
          toolCallList: [toolCall],
          toolWithToolCallList: [{ ...declared, toolCall }],
          call: { id: call.id, assistantId: call.assistant_id, type: CALL_TYPES[call.channel] ?? "webCall", customer },
          assistant: { id: call.assistant_id },
          customer,
          caller,
        },
      };
    },
    read: (text, call) => readResults(text, call, wantsData),
    sign(key, { body, nowMs }) {
      return { "x-timestamp": String(nowMs), "x-signature": hmac("sha256", key, `${nowMs}.`, body).toString("hex") };
    },
  };
}

function readResults(text: string, call: BoundCall, wantsData: boolean): ToolOutcome {
  const reply = parseJson(text);
  const { results, error } = isJsonObject(reply) ? reply : ({} as JsonObject);
  if (!Array.isArray(results)) {
    if (error) return failure("failed", "backend_error", asText(error));
    return {
      ...plainOutcome(text, wantsData),
      notes: ['The reply has no "results" list, so its whole body is the result.'],
    };
  }
  const item = results.filter(isJsonObject).find(({ toolCallId }) => toolCallId === call.id);
  if (!item) {
    const ids = capped(JSON.stringify(results.map((other) => Object(other).toolCallId ?? null)), 200);
    return failure("failed", "wrong_call_id", `The backend answered for toolCallId ${ids}, not for "${call.id}".`);
  }
  const outcome = item.error
    ? failure("failed", "backend_error", asText(item.error))
    : plainOutcome(asText(item.result), wantsData);
  const [message] = [item.message].flat();
  if (!isJsonObject(message) || typeof message.content !== "string") return outcome;
  if (message.role === "system") return { ...outcome, actions: [{ type: "instruct", text: message.content }] };
  return {
    ...outcome,
    speak: message.content,
    actions: message.endCallAfterSpokenEnabled ? [{ type: "hang_up" }] : undefined,
  };
}
