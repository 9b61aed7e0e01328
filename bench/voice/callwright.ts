import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { API_KEY, connect } from "../../test/support/client.ts";
import { startServer } from "../processes.ts";
import { CALLWRIGHT } from "../turns/measure.ts";
import { type AgentPlan, type Contestant, PROMPT, TOOL_DESCRIPTION } from "./contestant.ts";
import { DELAYS_MS, FILLER } from "./services.ts";

function assistant(listener: string, toolUrl: string, { reply, risk, fillerDelayMs }: AgentPlan): object {
  const messages = [
    ...(reply === "message" ? [{ type: "request_complete", content: "It has {{result.status}}." }] : []),
    ...(fillerDelayMs === undefined ? [] : [{ type: "request_start", content: FILLER }]),
  ];
  return {
    name: "Parcel desk",
    system_prompt: PROMPT,
    transcriber: { provider: "deepgram", name: listener },
    voice: { provider: "deepgram" },
    call_handling: { endpoint_ms: DELAYS_MS.endpoint, filler_delay_ms: fillerDelayMs },
    tools: [
      {
        name: "find_parcel",
        description: TOOL_DESCRIPTION,
        type: "function",
        parameters_schema: { type: "object", properties: { reference: { type: "string" } }, required: ["reference"] },
        config: { url: toolUrl, protocol: "telenow" },
        risk_level: risk,
        reply,
        messages,
      },
    ],
  };
}

/** `listener` is the Deepgram model, which decides the protocol. */
export const callwright =
  (listener: string): Contestant =>
  async ({ env, toolUrl }, plan) => {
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
      .importAgent(assistant(listener, toolUrl, plan))
      .catch((error) => stop().then(() => Promise.reject(error)));
    return {
      newCall: async () => (await api.startSession(id, { channel: "web" })).socket_url,
      usage: server.usage,
      stop,
    };
  };
