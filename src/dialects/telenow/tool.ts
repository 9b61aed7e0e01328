import { z } from "zod";
import { checkWith, underPath } from "../../definitions/finding.ts";
import {
  isJsonObject,
  type Json,
  type JsonObject,
  jsonObjectSchema,
  jsonSchema,
  mapStrings,
  omit,
  withoutNulls,
} from "../../definitions/json.ts";
import { filters } from "../../definitions/template/filters.ts";
import { escapeText } from "../../definitions/template/template.ts";
import { keyFromName, type ToolInput } from "../../definitions/tool.ts";
import type { Translation } from "../dialect.ts";
import { fromTelenowTemplate, RESERVED_PLACEHOLDERS } from "./placeholders.ts";

const DEFAULT_TIMEOUT_SECONDS = 15;

export const telenowToolSchema = z.strictObject({
  name: z.string().min(1),
  description: z.string().optional(),
  parameters: jsonObjectSchema.optional(),
  kind: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["http", "mcp", "connector", "transfer", "end_call"]))
    .default("http"),
  endpoint: z.string().optional(),
  bearer: z.string().optional(),
  request: z
    .strictObject({
      method: z.string().toUpperCase().optional(),
      url: z.string().min(1),
      headers: z.record(z.string(), z.coerce.string()).nullish(),
      body: jsonSchema.optional(),
    })
    .optional(),
  config: jsonObjectSchema.optional(),
  /** The filler spoken while the tool runs. */
  handoff: z.string().optional(),
  timeoutSecs: z.number().min(1).max(30).optional(),
  requiresConfirmation: z.boolean().optional(),
});
type TelenowTool = z.infer<typeof telenowToolSchema>;

interface Place {
  path: string;
  nativePath: string;
  translation: Translation;
}

type KindFields = Pick<ToolInput, "type" | "config"> & Partial<ToolInput>;

export function translateTool(entry: Json, place: Place): ToolInput | undefined {
  const { path, nativePath, translation } = place;
  const { value: tool, findings } = checkWith(telenowToolSchema, withoutNulls(entry));
  translation.findings.push(...underPath(path, findings));
  const fields = tool && kindFields(tool, place);
  if (!tool || !fields) return undefined;

  translation.trace(nativePath, path);
  translation.trace(`${nativePath}.parameters_schema`, `${path}.parameters`);
  if (!tool.description?.trim())
    translation.report("warning", `${path}.description`, "Add a description: the model picks tools by it.");
  return {
    name: tool.name,
    key: keyFromName(tool.name),
    description: tool.description?.trim() || tool.name,
    parameters_schema: tool.parameters,
    timeout_seconds: tool.timeoutSecs ?? DEFAULT_TIMEOUT_SECONDS,
    requires_confirmation: tool.requiresConfirmation,
    messages: tool.handoff?.trim() ? [{ type: "request_start", content: escapeText(tool.handoff) }] : [],
    ...fields,
  };
}

function kindFields(tool: TelenowTool, place: Place): KindFields | undefined {
  const { path, translation } = place;
  if (tool.kind === "http") return httpFields(tool, place);
  if (tool.kind === "end_call") {
    if (tool.requiresConfirmation)
      translation.report(
        "warning",
        `${path}.requiresConfirmation`,
        "Ignored: ending a call is never gated in this dialect.",
      );
    return { type: "end_call", config: mapStrings(tool.config ?? {}, escapeText), requires_confirmation: false };
  }
  translation.report(
    "warning",
    `${path}.kind`,
    `Tools of kind "${tool.kind}" are not supported, so "${tool.name}" is not offered to the model.`,
  );
  return undefined;
}

function httpFields(tool: TelenowTool, place: Place): KindFields | undefined {
  const { path, nativePath, translation } = place;
  const shared: JsonObject = { timeout_seconds: tool.timeoutSecs ?? DEFAULT_TIMEOUT_SECONDS };
  const bearer: JsonObject = tool.bearer ? { Authorization: `Bearer ${tool.bearer}` } : {};
  if (tool.request) {
    translation.trace(`${nativePath}.config`, `${path}.request`);
    const { config, parameters_schema } = requestTemplate(tool, tool.request, place);
    return {
      type: "api_request",
      parameters_schema,
      config: { ...shared, ...config, headers: { ...bearer, ...Object(config?.headers) } },
    };
  }
  if (!tool.endpoint) {
    translation.report(
      "error",
      `${path}.endpoint`,
      `"${tool.name}" has nowhere to send its call. Set endpoint, or request.`,
    );
    return undefined;
  }
  translation.trace(`${nativePath}.config.url`, `${path}.endpoint`);
  return {
    type: "function",
    config: { ...shared, protocol: "telenow", url: tool.endpoint, ...(tool.bearer && { headers: bearer }) },
  };
}

function requestTemplate(
  tool: TelenowTool,
  request: NonNullable<TelenowTool["request"]>,
  { path, translation }: Place,
): Partial<ToolInput> {
  const schema = tool.parameters ?? {};
  const declared = isJsonObject(schema.properties) ? schema.properties : undefined;
  const implied = new Set<string>();
  const reserved = new Set<string>();
  const rewrite = (source: string): string =>
    fromTelenowTemplate(source, {
      pathOf(name) {
        if (Object.hasOwn(RESERVED_PLACEHOLDERS, name)) {
          reserved.add(name);
          return ["caller", RESERVED_PLACEHOLDERS[name] ?? ""];
        }
        // With no declared parameters, the placeholders are the parameters.
        if (!declared) implied.add(name);
        if (!declared || Object.hasOwn(declared, name)) return ["arguments", name];
        translation.report(
          "warning",
          `${path}.request`,
          `{${name}} is left as text: it is not in parameters.properties.`,
        );
        return undefined;
      },
      onUnknownFilter: (run) =>
        translation.report(
          "warning",
          `${path}.request`,
          `${run} is left as text: the filters are ${Object.keys(filters).join(", ")}.`,
        ),
    });

  const body = request.body === "" || request.body === null ? undefined : request.body;
  const method = request.method ?? (body === undefined ? "GET" : "POST");
  const takesBody = method !== "GET" && body !== undefined;
  if (body !== undefined && !takesBody)
    translation.report("warning", `${path}.request.body`, "Ignored: a GET has no body.");
  const config: JsonObject = {
    // Any single brace that is left would be read as a path parameter.
    url: rewrite(request.url).replace(/\{\{[^{}]*\}\}|[{}]/g, (run) =>
      run.length === 1 ? encodeURIComponent(run) : run,
    ),
    method,
    headers: mapStrings(request.headers ?? {}, rewrite),
    body_format: !takesBody ? "none" : typeof body === "string" ? "raw" : "json",
    ...(takesBody && { body: mapStrings(body, rewrite) }),
    send_unplaced_arguments: false,
  };
  const properties = omit(declared ?? Object.fromEntries([...implied].map((name) => [name, { type: "string" }])), [
    ...reserved,
  ]);
  const required = (Array.isArray(schema.required) ? schema.required : [...implied]).filter(
    (name) => !reserved.has(String(name)),
  );
  return {
    config,
    parameters_schema: {
      type: "object",
      ...schema,
      properties,
      ...((required.length > 0 || "required" in schema) && { required }),
    },
  };
}
