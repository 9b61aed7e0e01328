import { createHash } from "node:crypto";
import { isTrue } from "../../definitions/flag.ts";
import { asText, isJsonObject, type Json, type JsonObject } from "../../definitions/json.ts";
import type { ToolInput } from "../../definitions/tool.ts";
import type { Translation } from "../dialect.ts";
import { fromSwmlText } from "./prompt.ts";

const READ_KEYS = [
  "function",
  "description",
  "purpose",
  "parameters",
  "argument",
  "web_hook_url",
  "web_hook_auth_user",
  "web_hook_auth_password",
  "web_hook_auth_pass",
  "meta_data",
  "meta_data_token",
  "fillers",
  "wait_for_fillers",
];

export interface FunctionContext {
  defaults: JsonObject;
  appName: Json | undefined;
  /** Filled with each function's `meta_data`. */
  scopes: Record<string, JsonObject>;
  translation: Translation;
}

export function translateFunction(entry: Json, path: string, context: FunctionContext): ToolInput | undefined {
  const { defaults, translation, scopes } = context;
  if (!isJsonObject(entry) || typeof entry.function !== "string") {
    translation.report("error", `${path}.function`, "Each function needs a name: set function.");
    return undefined;
  }
  for (const key of Object.keys(entry).filter((name) => !READ_KEYS.includes(name))) {
    translation.report("warning", `${path}.${key}`, "This setting is ignored.");
  }
  const declared = { ...defaults, ...entry };
  const url = urlWithCredentials(declared);
  const scope = asText(declared.meta_data_token) || scopeOfUrl(url);
  const metaData = { ...Object(defaults.meta_data), ...Object(entry.meta_data) };
  if (Object.keys(metaData).length > 0) scopes[scope] = { ...scopes[scope], ...metaData };

  const parameters = entry.parameters ?? entry.argument;
  return {
    name: entry.function,
    key: entry.function,
    description: asText(entry.description ?? entry.purpose).trim() || entry.function,
    type: "function",
    parameters_schema: isJsonObject(parameters) ? parameters : undefined,
    config: { protocol: "swaig", scope, ...(url && { url }), ...(context.appName && { app_name: context.appName }) },
    messages: fillerMessages(entry.fillers, isTrue(entry.wait_for_fillers)),
  };
}

/** Credentials in the URL win over those beside it. */
function urlWithCredentials(declared: JsonObject): string {
  const url = asText(declared.web_hook_url);
  const user = asText(declared.web_hook_auth_user);
  if (user === "" || /^[^/]*\/\/[^/?#]*@/.test(url)) return url;
  const password = asText(declared.web_hook_auth_password ?? declared.web_hook_auth_pass);
  return url.replace("//", () => `//${encodeURIComponent(user)}:${encodeURIComponent(password)}@`);
}

// SDKs give each function its own token in the query, yet expect their functions to share a store.
function scopeOfUrl(url: string): string {
  const address = url.replace(/\/\/[^/?#]*@/, "//").replace(/\/?(?:[?#].*)?$/s, "");
  return createHash("sha256").update(address).digest("hex").slice(0, 32);
}

export function fillerMessages(fillers: Json | undefined, blocking: boolean): NonNullable<ToolInput["messages"]> {
  return Object.entries(isJsonObject(fillers) ? fillers : { default: fillers ?? [] }).flatMap(([code, phrases]) =>
    [phrases]
      .flat()
      .filter((phrase) => typeof phrase === "string" && phrase.trim() !== "")
      .map((phrase) => ({
        type: "request_start" as const,
        content: fromSwmlText(asText(phrase)),
        language: code === "default" || code === "auto" ? undefined : code,
        blocking,
      })),
  );
}
