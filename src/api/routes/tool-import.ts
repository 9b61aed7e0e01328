import type { Route } from "../route.ts";

export const toolImportRoutes: Route[] = [];
