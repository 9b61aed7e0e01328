import { setImmediate as yieldToTurns } from "node:timers/promises";
import * as z from "zod";
import { invalid } from "../definitions/errors.ts";
import { type Finding, hasErrors, underPath } from "../definitions/finding.ts";
import { type JsonObject, jsonObjectSchema } from "../definitions/json.ts";
import { didYouMean } from "../definitions/spelling.ts";
import { parseDocumentText } from "../dialects/agent-text.ts";
import { liftSecrets, type SecretValues } from "../dialects/inline-secrets.ts";
import { ImportFault, ToolSource } from "../dialects/tool-import/tool-source.ts";
import { insertInlineCredentials } from "../store/credentials.ts";
import type { DraftRow } from "../store/management-tables.ts";
import type { Gateway } from "./gateway.ts";
import { reviewTool } from "./management/review.ts";
import { type Approved, saveDraft, withStoredSecrets } from "./management/saving.ts";

const MAX_CURL_CHARACTERS = 256 * 1024;

const names = z.array(z.string().min(1).max(500)).max(1000);

export const toolImportSchema = z.strictObject({
  curl: z.string().max(MAX_CURL_CHARACTERS, "A curl command may have 256 KiB. Shorten its body.").optional(),
  /** The document, or its JSON or YAML text. */
  openapi: z
    .union([z.string(), jsonObjectSchema], "Give the document as an object, or as JSON or YAML text.")
    .optional(),
  /** Stores nothing, and returns the definitions. */
  dry_run: z.boolean().optional(),
  /** For the source's variables and security schemes. A secret one may be a `{{secret.NAME}}` reference. */
  values: z.record(z.string(), z.string().min(1).max(16_000)).optional(),
  /** By a tool's key: fields that replace those of its definition. */
  edits: z.record(z.string(), jsonObjectSchema).optional(),
  name: z.string().trim().min(1).max(200).optional(),
  key: z.string().optional(),
  description: z.string().optional(),
  arguments: names.optional(),
  operations: names.optional(),
  server_url: z.string().max(2000).optional(),
});
export type ToolImport = z.infer<typeof toolImportSchema>;

const ONLY_FOR = { curl: ["name", "key", "description", "arguments"], openapi: ["operations", "server_url"] } as const;

export interface ImportedTools {
  /** With references in the place of secrets. The same source gives the same references. */
  definitions: JsonObject[];
  /** Absent for a dry run. */
  rows?: DraftRow[];
  findings: Finding[];
}

/** Makes draft tools from a curl command or an OpenAPI document, all or none. */
export async function importTools(gateway: Gateway, request: ToolImport): Promise<ImportedTools> {
  return storeTools(gateway, await read(request), request);
}

/** Checks the tools of a source and stores them as drafts, all or none. */
export async function storeTools(
  gateway: Gateway,
  source: ToolSource,
  request: Pick<ToolImport, "edits" | "dry_run">,
): Promise<ImportedTools> {
  const { store } = gateway;
  const { findings } = source;
  const edits = new Map(Object.entries(request.edits ?? {}));
  const keys = source.tools.map(({ key }) => String(key));
  for (const key of [...edits.keys()].filter((edited) => !keys.includes(edited)))
    source.report("error", `edits.${key}`, `No imported tool has this key.${didYouMean(key, keys)}`);

  const definitions: JsonObject[] = [];
  const tools: { approved: Approved; secrets: SecretValues }[] = [];
  for (const [index, made] of source.tools.entries()) {
    const lifted = liftSecrets(made);
    const secrets = { ...source.secrets, ...lifted.secrets };
    const edited = { ...lifted.definition, ...edits.get(String(made.key)) };
    // As with a file, a credential or a host that is still to come is a warning.
    const review = await reviewTool(gateway, edited, { before: JSON.stringify(edited), offline: true });
    const isAboutOwnSecret = ({ message }: Finding): boolean =>
      Object.hasOwn(secrets, /^The credential "(.*?)" is not set/.exec(message)?.[1] ?? "");
    findings.push(
      ...underPath(
        `tools[${index}]`,
        review.findings.filter((finding) => !isAboutOwnSecret(finding)),
      ),
    );
    definitions.push(liftSecrets(edited).definition);
    if (review.approved) tools.push({ approved: review.approved, secrets });
    await yieldToTurns();
  }
  if (request.dry_run) return { definitions, findings };
  if (hasErrors(findings)) throw invalid("The import", findings);

  const rows = await store.database.transaction().execute(async (transaction) => {
    const saved: DraftRow[] = [];
    for (const { approved, secrets } of tools) {
      await insertInlineCredentials(store, transaction, secrets);
      const draft = withStoredSecrets(store, approved.draft, secrets);
      saved.push(await saveDraft(store, transaction, "tool", { ...approved, draft }, {}));
    }
    return saved;
  });
  return { definitions, rows, findings };
}

async function read(request: ToolImport): Promise<ToolSource> {
  const { curl, openapi } = request;
  const source = new ToolSource(request.values);
  const [kind, other] = curl === undefined ? (["openapi", "curl"] as const) : (["curl", "openapi"] as const);
  try {
    if ((curl === undefined) === (openapi === undefined)) throw new ImportFault("Give either curl or openapi.");
    if (curl !== undefined) (await import("../dialects/tool-import/curl/curl.ts")).readCurl(curl, request, source);
    else {
      const { value, findings } =
        typeof openapi === "string" ? parseDocumentText(openapi) : { value: openapi, findings: [] };
      if (value === undefined) throw new ImportFault(findings[0]?.message);
      (await import("../dialects/tool-import/openapi/openapi.ts")).readOpenApi(value, request, source);
    }
  } catch (error) {
    if (!(error instanceof ImportFault)) throw error;
    throw invalid("The import", [{ level: "error", path: kind, message: error.message }, ...source.findings]);
  }
  for (const field of ONLY_FOR[other].filter((name) => request[name] !== undefined))
    source.report("warning", field, `Ignored: it is for an import from ${other}.`);
  for (const name of source.unusedValues())
    source.report("warning", `values.${name}`, "Ignored: nothing in the source has this name.");
  return source;
}
