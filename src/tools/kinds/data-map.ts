import type { ToolOutcome } from "../../conversation/ports.ts";
import type { JsonObject } from "../../definitions/json.ts";
import { dataMapSchema } from "../data-map/config.ts";
import { callData } from "../data-map/data.ts";
import { Expansion } from "../data-map/expansion.ts";
import { type Libraries, librariesFor } from "../data-map/functions.ts";
import { compileExpressions, compileOutput } from "../data-map/outputs.ts";
import { compileWebhooks, type WebhookResult } from "../data-map/webhook.ts";
import { swaig } from "../protocols/swaig.ts";
import { DEFAULT_SCOPE, outcomeOfReply, type ReplyConfig } from "../protocols/swaig-reply.ts";
import { defineToolKind } from "../tool-kind.ts";

const NO_OUTPUT = "There was an error processing this request.";

export const dataMap = defineToolKind({
  config: dataMapSchema,
  risk: "write",
  compile(config, context) {
    const expressions = compileExpressions(config.expressions, "config.expressions", context);
    const webhooks = compileWebhooks(config.webhooks, context);
    const fallback = compileOutput(config.output, "config.output", context);
    if (config.expressions.length === 0 && webhooks.length === 0 && !config.output)
      context.report(
        "warning",
        "config",
        "Every call fails. Give it expressions, a webhook with an output, or output.",
      );
    const { envelope } = swaig(context, config);
    const names = { scope: config.scope ?? DEFAULT_SCOPE, argumentNames: context.argumentNames };
    let libraries: Libraries | undefined;

    return async (call, run) => {
      libraries ??= await librariesFor(config);
      const expansion = new Expansion(call, libraries);
      const stage = { expansion, data: callData(call, names, envelope) };
      const matched = expressions(stage);
      const webhook = matched ? undefined : webhooks.find((candidate) => candidate.appliesTo(call.arguments));
      const { reply = matched ?? fallback(stage), failure } = (await webhook?.run(call, stage, run)) ?? {};
      if (expansion.pauseMs > 0) await expansion.pause(run);
      const outcome = outcomeOf(reply, failure, config);
      const notes = [...expansion.notes, ...(outcome.notes ?? [])];
      return { ...outcome, notes: notes.length > 0 ? notes : undefined };
    };
  },
});

function outcomeOf(reply: JsonObject | undefined, failure: WebhookResult["failure"], config: ReplyConfig): ToolOutcome {
  const outcome: ToolOutcome = reply ? outcomeOfReply(reply, config, true) : { status: "failed", text: NO_OUTPUT };
  // The fallback assumes that nothing happened, so its actions do not run and the model is told of the doubt.
  if (failure?.unanswered) return { ...failure, text: reply ? `${outcome.text}\n${failure.text}` : failure.text };
  return failure ? { ...outcome, status: failure.status, keepsKey: failure.keepsKey } : outcome;
}
