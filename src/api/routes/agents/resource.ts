import * as z from "zod";
import type { CompiledAgent } from "../../../agents/compile-agent.ts";
import { Editor } from "../../../agents/drafts/editor.ts";
import type { ManagedKind } from "../../../agents/drafts/kinds.ts";
import { type JsonObject, jsonObjectSchema } from "../../../lib/json.ts";
import type { DraftRow } from "../../../store/schema/management.ts";
import type { RouteInput } from "../../route.ts";

/** The tools or the agents, as the API presents them. */
export interface Resource {
  kind: ManagedKind;
  url: string;
  /** With its article: "a tool". */
  one: string;
  /** The fields that a write takes, for /openapi.json. */
  fields: z.ZodObject;
  maxBodyBytes?: number;
}

export const objectBodySchema = z.record(z.string(), jsonObjectSchema.valueType, "Send a JSON object.");

/** A version's number or id, `published` or `draft`. */
export const versionChoiceSchema = z.union([z.int().min(1), z.string().max(100)]).default("draft");

const stateSchema = z.object({
  id: z.string(),
  revision: z.int(),
  status: z.enum(["draft", "published"]),
  origin: z.string().nullable(),
  has_unpublished_changes: z.boolean(),
  published_version: z.int().nullable(),
  published_version_id: z.string().nullable(),
  created_at: z.iso.datetime(),
  updated_at: z.iso.datetime(),
});
type ShownDraft = z.infer<typeof stateSchema>;

export function draftSchemaOf({ fields }: Resource): z.ZodType<ShownDraft> {
  return stateSchema.and(fields);
}

export function showDraft({ kind }: Pick<Resource, "kind">, row: DraftRow): ShownDraft & JsonObject {
  const { id, revision, origin, published_version, published_version_id, created_at, updated_at } = row;
  return {
    id,
    ...kind.show(JSON.parse(row.draft)),
    revision,
    status: published_version === null ? "draft" : "published",
    origin,
    has_unpublished_changes: row.published_revision !== revision,
    published_version,
    published_version_id,
    created_at,
    updated_at,
  };
}

type Input = Pick<RouteInput, "gateway" | "findings" | "params">;

export function editorFor({ kind }: Pick<Resource, "kind">, { gateway, findings }: Input): Editor {
  return new Editor(gateway, kind, findings);
}

/** The draft that the URL names. Throws `not_found`. */
export async function openDraft(
  resource: Pick<Resource, "kind">,
  input: Input,
): Promise<{ editor: Editor; row: DraftRow }> {
  const editor = editorFor(resource, input);
  return { editor, row: await editor.drafts.get(input.params.id ?? "") };
}

/** Also checks it, without resolving host names, and adds the findings to the reply. */
export async function reviewDraft(
  resource: Resource,
  input: Input,
  withToolDrafts: boolean = false,
): Promise<{ row: DraftRow; compiled?: CompiledAgent }> {
  const { editor, row } = await openDraft(resource, input);
  const { approved, findings } = await editor.review(row.draft, { offline: true, withToolDrafts });
  input.findings.push(...findings);
  return { row, compiled: approved?.compiled };
}
