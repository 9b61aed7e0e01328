import * as z from "zod";
import { GatewayError } from "../../definitions/errors.ts";
import { defineRoute, type Route } from "../route.ts";
import { apiKeyRoutes } from "./api-keys.ts";
import { assistantRoutes } from "./assistants.ts";
import { callRoutes } from "./calls.ts";
import { campaignRoutes } from "./campaigns.ts";
import { carrierCallbackRoutes } from "./carrier-callbacks.ts";
import { connectionRoutes } from "./connections.ts";
import { credentialRoutes } from "./credentials.ts";
import { doNotCallRoutes } from "./do-not-call.ts";
import { historyRoutes } from "./history.ts";
import { hookRoutes } from "./hooks.ts";
import { importRoutes } from "./import.ts";
import { knowledgeRoutes } from "./knowledge.ts";
import { mcpRoutes } from "./mcp.ts";
import { messagingRoutes } from "./messaging.ts";
import { numberRoutes } from "./numbers.ts";
import { pageRoutes } from "./pages.ts";
import { replayRoutes } from "./replay.ts";
import { sessionRoutes } from "./sessions.ts";
import { signInRoutes } from "./sign-in.ts";
import { telenowRoutes } from "./telenow.ts";
import { toolImportRoutes } from "./tool-import.ts";
import { toolRoutes } from "./tools.ts";
import { trialRoutes } from "./trials.ts";
import { voiceRoutes } from "./voice.ts";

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
  handle: async ({ gateway }) => (await import("../../gateway/monitoring/scrape.ts")).scrape(gateway),
});

const readiness = defineRoute({
  method: "GET",
  url: "/readyz",
  summary: "Whether this node takes new conversations: 503 while it drains, is overloaded or has no database",
  access: "public",
  data: z.object({ status: z.literal("ready") }),
  async handle({ gateway: { intake, store, journal } }) {
    const reasons = [
      intake.isClosed && "it is stopping",
      intake.isOverloaded && "it is overloaded",
      !(store.cluster.isConnected && (await journal.isWritable())) && "its database cannot be written",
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
  ...assistantRoutes,
  ...trialRoutes,
  ...replayRoutes,
  ...telenowRoutes,
  ...apiKeyRoutes,
  ...signInRoutes,
  ...importRoutes,
  ...credentialRoutes,
  ...connectionRoutes,
  ...messagingRoutes,
  ...sessionRoutes,
  ...voiceRoutes,
  ...pageRoutes,
  ...numberRoutes,
  ...callRoutes,
  ...campaignRoutes,
  ...doNotCallRoutes,
  ...carrierCallbackRoutes,
  ...hookRoutes,
  ...historyRoutes,
  ...toolImportRoutes,
  ...knowledgeRoutes,
  ...mcpRoutes,
];
