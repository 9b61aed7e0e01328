import { hmac } from "../http/signing.ts";
import { plainOutcome } from "../http/transport.ts";
import type { CompileContext } from "../tool-kind.ts";
import type { FunctionProtocol } from "./protocol.ts";

export function telenow({ wantsData }: CompileContext): FunctionProtocol {
  return {
    envelope: (call) => ({ name: call.name, arguments: call.arguments, caller: call.caller }),
    read: (text) => plainOutcome(text, wantsData),
    sign: (key, { body }) => ({ "x-telenow-signature": `sha256=${hmac("sha256", key, body).toString("hex")}` }),
  };
}
