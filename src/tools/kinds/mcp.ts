import * as z from "zod";
import { capped, failure, noAnswer } from "../../conversation/outcomes.ts";
import { mcpAddressShape } from "../../definitions/mcp-server.ts";
import { timeoutSecondsSchema } from "../../definitions/tool.ts";
import type { Attempt } from "../../definitions/tool-call.ts";
import { EgressError } from "../../egress/errors.ts";
import { authSchema } from "../http/headers.ts";
import { describeRequest, ERROR_BODY_CHARACTERS, RECORDED_BODY_CHARACTERS, withDeadline } from "../http/transport.ts";
import { compileMcpAddress } from "../mcp/address.ts";
import type { McpFault } from "../mcp/link.ts";
import { outcomeOfResult } from "../mcp/result.ts";
import { defineToolKind } from "../tool-kind.ts";

export const mcpConfigSchema = z.strictObject({
  ...mcpAddressShape,
  auth: authSchema.optional(),
  /** Its name at the server. Without it, the tool's key. */
  tool_name: z.string().min(1).max(500).optional(),
  /** The server's limit. The tighter of this and the tool's own applies. */
  timeout_seconds: timeoutSecondsSchema.optional(),
  send_caller: z.boolean().default(true),
});

export const mcp = defineToolKind({
  config: mcpConfigSchema,
  risk: "write",
  reserved: ["caller"],
  compile(config, context) {
    const { tool, risk, wantsData } = context;
    const reach = compileMcpAddress(config, context);
    const name = config.tool_name ?? tool.key;
    const credential = config.credential_id ?? config.auth?.credential_id ?? config.auth?.oauth_connection_id;
    context.onConversationStart(async (call, services) => (await reach(call, services)).link.connect());

    return async (call, run) => {
      const { link, url, release } = await reach(call, run);
      const refusal = run.circuit?.refusal(url);
      if (refusal) {
        release();
        return refusal;
      }
      const { redactor } = run.secrets;
      const caller = config.send_caller && call.caller;
      const params = { name, arguments: caller ? { ...call.arguments, caller } : call.arguments };
      const deadline = config.timeout_seconds && withDeadline(run.signal, config.timeout_seconds * 1000);
      const signal = deadline ? deadline.signal : run.signal;
      const attempt: Attempt = {
        request: describeRequest({ method: "POST", url, headers: {} }, undefined, redactor),
        duration_ms: 0,
      };
      run.attempts.push(attempt);
      const startedAt = Date.now();
      let isSent = false;
      try {
        const key = call.idempotency_key ? { "idempotency-key": call.idempotency_key } : undefined;
        const ownHeaders = { ...run.traceHeaders, ...key };
        const calling = link.call(params, ownHeaders, {
          signal,
          onRequest({ "mcp-session-id": _session, ...headers }, body) {
            attempt.request = describeRequest({ method: "POST", url, headers }, body && redactor.text(body), redactor);
          },
          onSent() {
            isSent = true;
            run.onSent();
          },
        });
        const result = await (deadline ? Promise.race([calling, abortOf(signal)]) : calling);
        run.circuit?.note(url, 200, run.signal);
        const body = redactor.text(JSON.stringify(result));
        attempt.reply = { status: 200, body: capped(body, RECORDED_BODY_CHARACTERS) };
        return outcomeOfResult(result, wantsData);
      } catch (error) {
        const { message, isAnswer, httpStatus, cause } = error as McpFault;
        const shown = signal.aborted
          ? `${url.host} did not answer in time.`
          : capped(redactor.text(message), ERROR_BODY_CHARACTERS);
        attempt.error = shown;
        const noReply = signal.aborted ? new EgressError("aborted", shown) : cause;
        run.circuit?.note(url, isAnswer && !signal.aborted ? (httpStatus ?? 200) : noReply, run.signal);
        if (httpStatus === 401 && credential) run.secrets.discard(credential, call.secret[credential] ?? "");
        if (signal.aborted || (isSent && !isAnswer))
          return noAnswer({ timedOut: signal.aborted, inDoubt: isSent && risk !== "read" }, shown);
        return failure("failed", cause instanceof EgressError ? cause.code : "mcp_error", shown);
      } finally {
        attempt.duration_ms = Date.now() - startedAt;
        if (deadline) deadline.release();
        release();
      }
    };
  },
});

/** A call may still be waiting for its connection, which has a longer limit. */
function abortOf(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
}
