import { hmac } from "../http/signing.ts";
import { plainOutcome } from "../http/transport.ts";
import type { BoundCall, CompileContext } from "../tool-kind.ts";
import type { FunctionProtocol } from "./protocol.ts";

export function retell(context: CompileContext): FunctionProtocol {
  context.readsState();
  return {
    envelope: (call) => ({ name: call.name, call: callObject(call), args: call.arguments }),
    read: (text) => plainOutcome(text, context.wantsData),
    sign: (key, { body, nowMs }) => ({
      "x-retell-signature": `v=${nowMs},d=${hmac("sha256", key, body, String(nowMs)).toString("hex")}`,
    }),
  };
}

function callObject({ call, caller, variables }: BoundCall): object {
  const common = {
    call_id: call.id,
    agent_id: call.assistant_id,
    call_status: "ongoing",
    retell_llm_dynamic_variables: variables,
  };
  if (call.channel === "phone_inbound")
    return { ...common, call_type: "phone_call", direction: "inbound", from_number: caller?.number };
  if (call.channel === "phone_outbound")
    return { ...common, call_type: "phone_call", direction: "outbound", to_number: caller?.number };
  return { ...common, call_type: "web_call" };
}
