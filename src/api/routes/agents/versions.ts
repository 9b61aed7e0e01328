import * as z from "zod";
import { changeSchema, changesBetween, withoutNames } from "../../../agents/drafts/changes.ts";
import { publicationOf, publicationSchema } from "../../../agents/drafts/publication.ts";
import { mapYielding, yieldIfDue } from "../../../lib/yield.ts";
import type { DraftRow, VersionRow } from "../../../store/schema/management.ts";
import { limitSchema } from "../../paging.ts";
import { tagWithRevision, targetOf } from "../../revisions.ts";
import { defineRoute, type Route } from "../../route.ts";
import { draftSchemaOf, editorFor, openDraft, type Resource, showDraft } from "./resource.ts";

const versionSchema = z.object({
  id: z.string(),
  version: z.int(),
  is_published: z.boolean(),
  created_at: z.iso.datetime(),
});
const expectedRevision = z.strictObject({ revision: z.int().nullable().default(null) });
const publishSchema = expectedRevision.extend({
  with_tool_drafts: z.boolean().default(false),
  digest: z.string().max(100).optional(),
  update_assistants: z.array(z.string()).max(1000).default([]),
});

function showVersion({ kind }: Resource, row: DraftRow, stored: VersionRow): z.infer<typeof versionSchema> {
  const { id, version, created_at, draft, definition } = stored;
  const fields = kind.show(JSON.parse(draft ?? definition));
  return { id, version, ...fields, is_published: id === row.published_version_id, created_at };
}

export function versionRoutes(resource: Resource): Route[] {
  const { kind, url, one } = resource;
  const data = versionSchema.and(resource.fields);
  return [
    defineRoute({
      method: "GET",
      url: `${url}/:id/publication`,
      summary: `Show what publishing ${one} with its tools' drafts would change, and who shares those tools`,
      access: "read",
      data: publicationSchema,
      async handle(input) {
        const { row } = await openDraft(resource, input);
        const { findings, ...publication } = await publicationOf(input.gateway, kind, row);
        input.findings.push(...findings);
        return publication;
      },
    }),
    defineRoute({
      method: "POST",
      url: `${url}/:id/publish`,
      summary: `Make ${one}'s draft its published version`,
      access: "admin",
      body: publishSchema,
      data: draftSchemaOf(resource).and(z.object({ version: z.int(), version_id: z.string() })),
      async handle(input) {
        const { revision, with_tool_drafts: withToolDrafts, digest, update_assistants: sharers } = input.body;
        const options = { withToolDrafts, digest, sharers };
        const { row, version } = await editorFor(resource, input).publish(targetOf(input, { revision }), options);
        const shown = showDraft(resource, tagWithRevision(input.reply, row));
        return { ...shown, version: version.version, version_id: version.id };
      },
    }),
    defineRoute({
      method: "GET",
      url: `${url}/:id/versions`,
      summary: `List ${one}'s versions, newest first`,
      access: "read",
      role: url.endsWith("/assistants") ? "analyst" : undefined,
      query: z.strictObject({ limit: limitSchema, cursor: z.coerce.number().int().min(1).max(1e9).optional() }),
      data: z.array(data),
      async handle(input) {
        const { editor, row } = await openDraft(resource, input);
        const versions = await editor.drafts.versions(row.id, input.query.limit, input.query.cursor);
        const oldest = versions.at(-1)?.version ?? 1;
        input.page.next_cursor = oldest > 1 ? String(oldest) : null;
        return mapYielding(versions, (version) => showVersion(resource, row, version));
      },
    }),
    defineRoute({
      method: "GET",
      url: `${url}/:id/versions/:version`,
      summary: `Read ${one}'s version, by its number or id, in the shape of the draft`,
      access: "read",
      data,
      async handle(input) {
        const { editor, row } = await openDraft(resource, input);
        return showVersion(resource, row, await editor.version(row, input.params.version ?? ""));
      },
    }),
    defineRoute({
      method: "GET",
      url: `${url}/:id/versions/:version/diff`,
      summary: "List what changes from this version to another, or to the draft",
      access: "read",
      query: z.strictObject({
        to: z.string().max(100).default("draft"),
        with_names: z.stringbool().default(false),
        with_tool_drafts: z.stringbool().default(false),
      }),
      data: z.array(changeSchema),
      async handle(input) {
        const { editor, row } = await openDraft(resource, input);
        await yieldIfDue();
        const from = JSON.parse((await editor.version(row, input.params.version ?? "")).definition);
        const to =
          input.query.to === "draft"
            ? await kind.resolved(input.gateway.store.database, row.draft, input.query.with_tool_drafts)
            : JSON.parse((await editor.version(row, input.query.to)).definition);
        await yieldIfDue();
        const changes = changesBetween(kind.show(from), kind.show(to));
        return input.query.with_names ? changes : changes.map(withoutNames);
      },
    }),
    defineRoute({
      method: "POST",
      url: `${url}/:id/versions/:version/restore`,
      summary: "Copy a version into the draft. What is published does not change",
      access: "admin",
      body: expectedRevision,
      data: draftSchemaOf(resource),
      async handle(input) {
        const row = await editorFor(resource, input).restore(targetOf(input, input.body), input.params.version ?? "");
        return showDraft(resource, tagWithRevision(input.reply, row));
      },
    }),
  ];
}
