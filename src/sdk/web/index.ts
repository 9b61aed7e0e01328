export { CallwrightClient, type ClientOptions } from "./client.ts";
export { CallwrightError, type ClientErrorCode } from "./errors.ts";
export type { ClientEvents, ClientToolCall, Message, Mode, State, ToolActivity } from "./events.ts";
export type { PageTool, ToolDescription, ToolHandler } from "./page-tools.ts";
export type { SessionTicket } from "./session-source.ts";
