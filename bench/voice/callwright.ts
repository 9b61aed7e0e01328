import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { API_KEY, connect } from "../../test/support/client.ts";
import { startServer } from "../processes.ts";
import { CALLWRIGHT } from "../turns/measure.ts";
import type { AgentPlan, Contestant } from "./contestant.ts";
import { DELAYS_MS, FILLER } from "./services.ts";

function assistant(toolUrl: string, { reply, risk, fillerDelayMs }: AgentPlan): object {
  const messages = [
    ...(reply === "message" ? [{ type: "request_complete", content: "It has {{result.status}}." }] : []),
    ...(fillerDelayMs === undefined ? [] : [{ type: "request_start", content: FILLER }]),
  ];
  return {
    name: "Parcel desk",
    system_prompt: "You take calls for a courier. Look each parcel up before you say where it is.",
    transcriber: { provider: "deepgram" },
    voice: { provider: "deepgram" },
    call_handling: { endpoint_ms: DELAYS_MS.endpoint, filler_delay_ms: fillerDelayMs },
    tools: [
      {
        name: "find_parcel",
        description: "Finds a parcel by its reference.",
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
    .importAgent(assistant(toolUrl, plan))
    .catch((error) => stop().then(() => Promise.reject(error)));
  return {
    newCall: async () => (await api.startSession(id, { channel: "web" })).socket_url,
    usage: server.usage,
    stop,
  };
};
