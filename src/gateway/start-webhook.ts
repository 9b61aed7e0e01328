import type { Logger } from "pino";
import { z } from "zod";
import type { AssistantDefinition } from "../definitions/assistant.ts";
import type { Caller } from "../definitions/caller.ts";
import { GatewayError, messageOf } from "../definitions/errors.ts";
import { checkWith, describeFinding } from "../definitions/finding.ts";
import { type JsonObject, jsonObjectSchema, parseJson, withoutNulls } from "../definitions/json.ts";
import { secretNamesIn } from "../definitions/secret-reference.ts";
import { render } from "../definitions/template/render.ts";
import { parseTemplate } from "../definitions/template/template.ts";
import type { Egress } from "../egress/egress.ts";
import { isSuccess } from "../egress/exchange.ts";
import { signStandard } from "../tools/http/signing.ts";
import type { Secrets } from "../tools/tool-kind.ts";
import type { CompiledServer } from "./server-request.ts";
import type { Vault } from "./vault.ts";
import type { Versions } from "./versions.ts";

const DEFAULT_DEADLINE_SECONDS = 5;
const MAX_REPLY_BYTES = 1024 * 1024;

const answerSchema = z.strictObject({
  variables: jsonObjectSchema.optional(),
  assistant_id: z.string().min(1).optional(),
  /** Text is the reason. */
  decline: z.union([z.boolean(), z.string()], "Use true, or the reason as text.").optional(),
});
type Answer = z.infer<typeof answerSchema>;

export interface Start {
  assistantId: string;
  variables: JsonObject;
}

interface Services {
  egress: Egress;
  vault: Vault;
  versions: Versions;
  log: Logger;
}

/** What the session starts as, once the assistant's start webhook has had its say. Throws `session_declined`. */
export async function askStartWebhook(services: Services, asked: Start, caller: Caller): Promise<Start> {
  const { versions, vault, log } = services;
  const { agent, startWebhook } = (await versions.published(asked.assistantId)).runnable.compiled;
  if (!startWebhook) return asked;
  const { start_webhook, signing_secret } = agent.definition;
  const secrets = await vault.open(secretNamesIn({ start_webhook, signing_secret }));
  let answer: Answer;
  try {
    const { session_id, channel } = caller;
    const body = { event: "call.starting", session_id, assistant_id: asked.assistantId, channel, caller };
    const text = await post(services.egress, agent.definition, startWebhook, secrets, {
      ...body,
      variables: asked.variables,
    });
    const { value, findings } = readAnswer(text, secrets);
    if (!value) throw new Error(`Its reply is not valid. ${findings}`);
    if (findings) log.warn({ session_id, findings }, "Part of the start webhook's reply is ignored.");
    if (value.assistant_id && !value.decline) await versions.published(value.assistant_id);
    answer = value;
  } catch (cause) {
    const problem = `The start webhook failed. ${secrets.redactor.text(messageOf(cause))}`;
    log.warn({ session_id: caller.session_id, assistant_id: asked.assistantId }, problem);
    if (start_webhook?.on_failure === "continue") return asked;
    throw new GatewayError("agent_unreachable", {
      problem,
      fix: "Check its server, or set start_webhook.on_failure to continue.",
    });
  }
  if (answer.decline) {
    const reason = answer.decline === true ? "" : answer.decline.slice(0, 500);
    throw new GatewayError("session_declined", { problem: "The session was declined.", fix: reason });
  }
  return {
    assistantId: answer.assistant_id ?? asked.assistantId,
    variables: { ...asked.variables, ...answer.variables },
  };
}

async function post(
  egress: Egress,
  { start_webhook, signing_secret = "" }: AssistantDefinition,
  server: CompiledServer,
  secrets: Secrets,
  payload: JsonObject & { session_id: string },
): Promise<string> {
  const signal = AbortSignal.timeout(Math.ceil((start_webhook?.timeout_seconds ?? DEFAULT_DEADLINE_SECONDS) * 1000));
  const { url, headers } = await server.address(secrets);
  const body = JSON.stringify(payload);
  const secret: Record<string, string> = {};
  for (const name of secretNamesIn(signing_secret)) secret[name] = await secrets.reveal(name);
  const key = render(parseTemplate(signing_secret), { secret });
  const signature = key && signStandard(key, { url, body, id: payload.session_id, nowMs: Date.now() });
  const reply = await egress.send({
    url,
    method: "POST",
    headers: { ...headers, "content-type": "application/json", ...signature },
    body,
    signal,
    maxBytes: MAX_REPLY_BYTES,
  });
  if (!isSuccess(reply.status)) throw new Error(`It answered HTTP ${reply.status}.`);
  return new TextDecoder().decode(reply.body);
}

function readAnswer(text: string, { redactor }: Secrets): { value?: Answer; findings: string } {
  const parsed = text.trim() === "" ? {} : parseJson(text);
  if (parsed === undefined) return { findings: "Answer with a JSON object, or with nothing." };
  const { value, findings } = checkWith(answerSchema, withoutNulls(redactor.json(parsed)));
  return { value, findings: findings.slice(0, 10).map(describeFinding).join(" ") };
}
