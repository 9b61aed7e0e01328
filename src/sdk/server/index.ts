export { Agent, defineAgent, type RunningAgent } from "./agent.ts";
export type { ServeOptions } from "./http.ts";
export { ToolFailure, type ToolResult } from "./result.ts";
export type { Schema } from "./schema.ts";
export type { AgentSettings, Call, Summary, ToolSettings } from "./settings.ts";
