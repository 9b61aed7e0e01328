import * as z from "zod";
import { DEFAULT_WORKSPACE } from "../../definitions/workspace.ts";
import { GatewayError } from "../../lib/errors.ts";
import { platformRoutes } from "../../platforms/routes.ts";
import { notTheOperator } from "../admission.ts";
import { defineRoute, type Route } from "../route.ts";
import { agentRoutes } from "./agents/assistants.ts";
import { experimentRoutes } from "./agents/experiments.ts";
import { folderRoutes } from "./agents/folder.ts";
import { importRoutes } from "./agents/import.ts";
import { mcpRoutes } from "./agents/mcp.ts";
import { toolImportRoute } from "./agents/tool-import.ts";
import { toolRoutes } from "./agents/tools.ts";
import { trialRoutes } from "./agents/trials.ts";
import { analysisRoutes } from "./analysis.ts";
import { apiKeyRoutes } from "./api-keys.ts";
import { connectionRoutes } from "./connections.ts";
import { credentialRoutes } from "./credentials.ts";
import { doctorRoutes } from "./doctor.ts";
import { historyRoutes } from "./history.ts";
import { hookRoutes } from "./hooks.ts";
import { knowledgeRoutes } from "./knowledge.ts";
import { messagingRoutes } from "./messaging.ts";
import { pageRoutes } from "./pages.ts";
import { peopleRoutes } from "./people/index.ts";
import { callRoutes } from "./phone/calls.ts";
import { campaignRoutes } from "./phone/campaigns.ts";
import { carrierCallbackRoutes } from "./phone/carrier-callbacks.ts";
import { doNotCallRoutes } from "./phone/do-not-call.ts";
import { numberRoutes } from "./phone/numbers.ts";
import { replayRoute, scenarioRoute } from "./replay.ts";
import { sessionRoutes } from "./sessions.ts";
import { signInRoutes } from "./sign-in.ts";
import { alertRoutes } from "./spend/alerts.ts";
import { costRoutes } from "./spend/costs.ts";
import { supervisionRoutes } from "./supervision.ts";
import { voiceRoutes } from "./voice.ts";
import { choiceRoutes } from "./voices.ts";
import { workspaceRoutes } from "./workspaces.ts";

const health = defineRoute({
  method: "GET",
  url: "/healthz",
  summary: "Whether the gateway is up",
  access: "public",
  data: z.object({ status: z.literal("ok") }),
  handle: async () => ({ status: "ok" as const }),
});

const metrics = defineRoute({
  method: "GET",
  url: "/metrics",
  summary: "This node's metrics, for Prometheus",
  access: "read",
  contentType: "text/plain; version=0.0.4; charset=utf-8",
  data: z.string(),
  async handle({ gateway: { workspace, host } }) {
    // They count every workspace's traffic.
    if (workspace.id !== DEFAULT_WORKSPACE) throw notTheOperator();
    return (await import("../../telemetry/scrape.ts")).scrape(host);
  },
});

const readiness = defineRoute({
  method: "GET",
  url: "/readyz",
  summary: "Whether this node takes new conversations: 503 while it drains, is overloaded or has no database",
  access: "public",
  data: z.object({ status: z.literal("ready") }),
  async handle({ gateway: { intake, store, host } }) {
    const reasons = [
      intake.isClosed && "it is stopping",
      intake.isOverloaded && "it is overloaded",
      !(store.cluster.isConnected && (await host.commits.isWritable())) && "its database cannot be written",
    ].filter(Boolean);
    if (reasons.length === 0) return { status: "ready" as const };
    throw new GatewayError("unavailable", { problem: `The gateway is not ready: ${reasons.join(", and ")}.`, fix: "" });
  },
});

let document: Promise<string> | undefined;

const openApi = defineRoute({
  method: "GET",
  url: "/openapi.json",
  summary: "This document",
  access: "public",
  contentType: "application/json",
  data: z.unknown(),
  async handle({ request, reply }) {
    const [{ openApiDocument }, { sendAsset }] = await Promise.all([
      import("../openapi.ts"),
      import("../pages/assets.ts"),
    ]);
    document ??= openApiDocument(routes).then(JSON.stringify);
    const text = await document;
    return sendAsset("openapi.json", request, reply, () => Buffer.from(text));
  },
});

export const routes: readonly Route[] = [
  health,
  readiness,
  metrics,
  openApi,
  ...toolRoutes,
  ...agentRoutes,
  ...experimentRoutes,
  ...trialRoutes,
  replayRoute,
  scenarioRoute,
  ...platformRoutes,
  ...workspaceRoutes,
  ...apiKeyRoutes,
  ...signInRoutes,
  ...peopleRoutes,
  ...importRoutes,
  ...folderRoutes,
  ...credentialRoutes,
  ...connectionRoutes,
  ...messagingRoutes,
  ...sessionRoutes,
  ...analysisRoutes,
  ...voiceRoutes,
  ...supervisionRoutes,
  ...choiceRoutes,
  ...pageRoutes,
  ...numberRoutes,
  ...callRoutes,
  ...campaignRoutes,
  ...doNotCallRoutes,
  ...carrierCallbackRoutes,
  ...hookRoutes,
  ...costRoutes,
  ...alertRoutes,
  ...historyRoutes,
  toolImportRoute,
  ...knowledgeRoutes,
  ...mcpRoutes,
  ...doctorRoutes,
];
