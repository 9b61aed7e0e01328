import { z } from "zod";
import { defineRoute, type Route } from "../route.ts";
import { credentialRoutes } from "./credentials.ts";
import { historyRoutes } from "./history.ts";
import { hookRoutes } from "./hooks.ts";
import { importRoutes } from "./import.ts";
import { sessionRoutes } from "./sessions.ts";
import { toolImportRoutes } from "./tool-import.ts";

const health = defineRoute({
  method: "GET",
  url: "/healthz",
  summary: "Whether the gateway is up",
  access: "public",
  data: z.object({ status: z.literal("ok") }),
  handle: async () => ({ status: "ok" as const }),
});

export const routes: readonly Route[] = [
  health,
  ...importRoutes,
  ...credentialRoutes,
  ...sessionRoutes,
  ...hookRoutes,
  ...historyRoutes,
  ...toolImportRoutes,
];
