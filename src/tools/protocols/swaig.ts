import { z } from "zod";
import { isSpoken } from "../../definitions/caller.ts";
import { hmac, type Signer } from "../http/signing.ts";
import type { CompileContext } from "../tool-kind.ts";
import type { FunctionProtocol } from "./protocol.ts";
import { readSwaigReply } from "./swaig-reply.ts";

export const swaigShape = {
  /** SWAIG's `meta_data_token`: tools with the same scope share their `meta_data`. */
  scope: z.string().optional(),
  app_name: z.string().optional(),
};

export const signSignalWire: Signer = (key, { url, body }) => ({
  "x-signalwire-signature": hmac("sha1", key, url.href, body).toString("hex"),
  "x-signalwire-sha256-signature": hmac("sha256", key, url.href, body).toString("hex"),
});

export function swaig(context: CompileContext, config: z.infer<z.ZodObject<typeof swaigShape>>): FunctionProtocol {
  const { scope = "default", app_name = "swml app" } = config;
  context.readsState();
  return {
    envelope: ({ name, arguments: given, call, caller, variables, scopes }) => ({
      function: name,
      // SignalWire's TypeScript SDK 2.0.5 hands this whole object to the handler, so the arguments stand here too.
      argument: { ...given, parsed: [given], raw: JSON.stringify(given), substituted: undefined },
      argument_desc: context.parameters,
      description: context.tool.description,
      call_id: call.id,
      ai_session_id: call.id,
      conversation_id: isSpoken(call.channel) ? undefined : call.id,
      conversation_type: isSpoken(call.channel) ? "voice" : "chat",
      content_type: "text/swaig",
      content_disposition: "SWAIG Function",
      version: "2.0",
      app_name,
      meta_data_token: scope,
      meta_data: { ...scopes[scope] },
      global_data: variables,
      channel_active: true,
      channel_offhook: true,
      channel_ready: true,
      caller_id_num: caller?.number ?? caller?.identifier,
    }),
    read: (text) => readSwaigReply(text, config),
    sign: signSignalWire,
  };
}
