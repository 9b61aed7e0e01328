import type { AssistantDefinition } from "../definitions/assistant.ts";
import type { Caller } from "../definitions/caller.ts";
import { GatewayError, messageOf } from "../definitions/errors.ts";
import { describeFinding } from "../definitions/finding.ts";
import type { Json, JsonObject } from "../definitions/json.ts";
import { secretNamesIn } from "../definitions/secret-reference.ts";
import { render } from "../definitions/template/render.ts";
import { parseTemplate } from "../definitions/template/template.ts";
import { entriesOf } from "../definitions/tool.ts";
import { MAX_AGENT_BYTES, parseAgentBytes } from "../dialects/agent-text.ts";
import { isSuccess, type Reply } from "../egress/exchange.ts";
import { encodeForUrl } from "../tools/http/url-template.ts";
import type { ToolServices } from "../tools/tool-kind.ts";

export type SwmlSource = NonNullable<AssistantDefinition["source"]>;

const FETCH_TIMEOUT_MS = 10_000;
// A file on a static host answers only GET.
const POST_REFUSED = [404, 405, 501];

/** Asks the URL for the document of one conversation. SDKs tie the tokens in it to `caller.session_id`. */
export async function fetchSwml(
  source: SwmlSource,
  caller: Caller,
  variables: JsonObject,
  { egress, secrets }: ToolServices,
): Promise<Json> {
  const failed = (problem: string, fix: string): GatewayError =>
    new GatewayError("agent_unreachable", {
      problem: `The SWML at ${source.swml_url.replace(/\?.*/s, "")} could not be loaded. ${problem}`,
      fix,
    });
  let reply: Reply;
  try {
    const secret: Record<string, string> = {};
    for (const name of secretNamesIn(source)) secret[name] = await secrets.reveal(name);
    const request = {
      url: new URL(render(parseTemplate(source.swml_url), { secret }, encodeForUrl)),
      headers: Object.fromEntries(
        entriesOf(source.headers).map(([name, value]) => [
          name.toLowerCase(),
          render(parseTemplate(value), { secret }),
        ]),
      ),
      signal: AbortSignal.timeout(FETCH_TIMEOUT_MS),
      maxBytes: MAX_AGENT_BYTES,
      maxRedirects: 5,
    };
    const body = JSON.stringify(fetchBody(caller, variables));
    reply = await egress.send({
      ...request,
      method: "POST",
      headers: { ...request.headers, "content-type": "application/json" },
      body,
    });
    if (POST_REFUSED.includes(reply.status)) reply = await egress.send({ ...request, method: "GET" });
  } catch (error) {
    throw failed(messageOf(error), "Check the URL, and that its server is running.");
  }
  if (!isSuccess(reply.status)) {
    throw failed(
      `It answered HTTP ${reply.status}.`,
      reply.status === 401 ? "Put its credentials in the URL, as user:password@host." : "Check the URL and its server.",
    );
  }
  const { value, findings } = parseAgentBytes(reply.body);
  if (value === undefined) throw failed(findings.map(describeFinding).join(" "), "");
  return value;
}

function fetchBody({ session_id, channel, number }: Caller, variables: JsonObject): object {
  const isOutbound = channel === "phone_outbound";
  const call = {
    call_id: session_id,
    call_state: "created",
    direction: isOutbound ? "outbound" : "inbound",
    type: channel.startsWith("phone_") ? "phone" : "webrtc",
    [isOutbound ? "to" : "from"]: number,
    headers: [],
  };
  // The TypeScript SDK looks for call_id at the top level only.
  return { call, call_id: session_id, vars: { userVariables: variables }, envs: {}, params: {} };
}
