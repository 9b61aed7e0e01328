import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DIALECTS } from "../../test/support/carriers/dialects.ts";
import { API_KEY, connect } from "../../test/support/client.ts";
import { startServer } from "../processes.ts";
import { CALLWRIGHT } from "../turns/measure.ts";
import { type AgentPlan, type Contestant, LISTENERS, PROMPT, TOOL_DESCRIPTION } from "./contestant.ts";
import { FILLER } from "./services.ts";

function assistant(toolUrl: string, { listener, reply, risk, fillerDelayMs, settings }: AgentPlan): object {
  const messages = [
    ...(reply === "message" ? [{ type: "request_complete", content: "It has {{result.status}}." }] : []),
    ...(fillerDelayMs === undefined ? [] : [{ type: "request_start", content: FILLER }]),
  ];
  const parameters = { properties: { reference: { type: "string" } }, required: ["reference"] };
  const tool = {
    name: "find_parcel",
    description: TOOL_DESCRIPTION,
    type: "function",
    parameters_schema: { type: "object", ...(reply === "prefetch" ? { properties: {} } : parameters) },
    config: { url: toolUrl, protocol: "telenow" },
    risk_level: risk,
    ...(reply === "prefetch" ? { prefetch: true } : { reply }),
    messages,
  };
  return {
    name: "Parcel desk",
    system_prompt: PROMPT,
    transcriber: { provider: "deepgram", name: LISTENERS[listener] },
    voice: { provider: "deepgram" },
    call_handling: { filler_delay_ms: fillerDelayMs },
    tools: reply === "plain" ? [] : [tool],
    ...settings,
  };
}

/** Gives the function that rings the number, and resolves to the URL of the call's stream. */
async function bindNumber(api, assistant_id: string): Promise<(callId: string) => Promise<string>> {
  const { credentials, callback, follow } = DIALECTS.twilio;
  const fields = {
    number: "+14155550100",
    carrier: "twilio",
    assistant_id,
    credentials,
    limits: { max_concurrent_calls: 10_000 },
  };
  const { answer_url } = await api.call("POST", "/api/v1/numbers", fields);
  return async (id) => {
    const reply = await fetch(answer_url, callback(answer_url, { id, from: "+14155550111", to: fields.number }, {}));
    return follow(await reply.text()).stream;
  };
}

export const callwright: Contestant = async ({ env, toolUrl }, plan) => {
  const dataDir = mkdtempSync(join(tmpdir(), "callwright-bench-"));
  const server = await startServer(CALLWRIGHT, {
    ...env,
    CALLWRIGHT_API_KEY: API_KEY,
    CALLWRIGHT_DATA_DIR: dataDir,
    CALLWRIGHT_EGRESS_ALLOW: new URL(toolUrl).origin,
  });
  const stop = () => server.stop().then(() => rmSync(dataDir, { recursive: true }));
  const api = connect(server.url);
  const { id } = await api
    .parseAgentDocument(assistant(toolUrl, plan))
    .catch((error) => stop().then(() => Promise.reject(error)));
  const inBrowser = async () => (await api.startSession(id, { channel: "web" })).socket_url;
  return {
    newCall: plan.isOnPhone ? await bindNumber(api, id) : inBrowser,
    url: server.url,
    usage: server.usage,
    pid: server.pid,
    stop,
  };
};
