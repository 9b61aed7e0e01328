import * as z from "zod";
import { invalid } from "../../definitions/errors.ts";
import { checkWith } from "../../definitions/finding.ts";
import { isJsonObject, type JsonObject, jsonObjectSchema, parseJson, withoutNulls } from "../../definitions/json.ts";
import { decodeText, MAX_AGENT_BYTES } from "../../dialects/agent-text.ts";
import { importTools, toolImportSchema } from "../../gateway/import-tools.ts";
import { managedTools } from "../../gateway/management/managed-kinds.ts";
import { defineRoute } from "../route.ts";
import { showDraft } from "./resource.ts";

const MAX_SOURCE_BYTES = 4 * MAX_AGENT_BYTES;

const list = z
  .union([z.string(), z.array(z.string())])
  .transform((given) => [given].flat().flatMap((text) => text.split(",")));

const importRoute = defineRoute({
  method: "POST",
  url: "/api/v1/tools/import",
  summary: "Make draft tools from a curl command or an OpenAPI 3 document, which may also be the whole body",
  access: "admin",
  maxBodyBytes: MAX_SOURCE_BYTES,
  documentedBody: () => toolImportSchema,
  query: toolImportSchema
    .pick({ name: true, key: true, description: true, server_url: true })
    .extend({ dry_run: z.stringbool().optional(), operations: list.optional(), arguments: list.optional() }),
  data: z.object({ tools: z.array(jsonObjectSchema), dry_run: z.boolean() }),
  async handle({ gateway, bytes, query, findings }) {
    const { value: text, findings: unreadable } = decodeText(bytes);
    if (text === undefined) throw invalid("The import", unreadable);
    const request = checkWith(toolImportSchema, { ...Object(withoutNulls(fieldsIn(text))), ...query });
    if (!request.value) throw invalid("The import", request.findings);

    const imported = await importTools(gateway, request.value);
    findings.push(...request.findings, ...imported.findings);
    const tools = imported.rows?.map((row) => showDraft({ kind: managedTools }, row));
    return { tools: tools ?? imported.definitions, dry_run: tools === undefined };
  },
});

/** The body is the request's fields, or the source itself. */
function fieldsIn(text: string): JsonObject {
  const json = parseJson(text);
  if (isJsonObject(json)) return "paths" in json || "info" in json || "swagger" in json ? { openapi: json } : json;
  if (text.trim() === "") return {};
  return /^\s*[{[]/.test(text) || /^["']?(?:openapi|swagger|paths)["']? *:/m.test(text)
    ? { openapi: text }
    : { curl: text };
}

export const toolImportRoutes = [importRoute];
