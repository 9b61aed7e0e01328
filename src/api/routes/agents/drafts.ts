import * as z from "zod";
import { dependentSchema } from "../../../agents/drafts/dependents.ts";
import { ADDED_BY_API } from "../../../agents/drafts/shorthands.ts";
import { findingSchema, hasErrors } from "../../../lib/finding.ts";
import { omit } from "../../../lib/json.ts";
import { mapYielding } from "../../../lib/yield.ts";
import { deleteRoute } from "../../delete-route.ts";
import { errorsByField } from "../../errors.ts";
import { pageQuerySchema, readPage } from "../../paging.ts";
import { tagWithRevision, targetOf } from "../../revisions.ts";
import { defineRoute, type Route } from "../../route.ts";
import {
  draftSchemaOf,
  editorFor,
  objectBodySchema,
  openDraft,
  type Resource,
  reviewDraft,
  showDraft,
} from "./resource.ts";
import { versionRoutes } from "./versions.ts";

const verdictSchema = z.object({
  valid: z.boolean(),
  errors: z.record(z.string(), z.array(z.string())),
  findings: z.array(findingSchema),
});

export function resourceRoutes(resource: Resource): Route[] {
  return [...readRoutes(resource), ...writeRoutes(resource), ...versionRoutes(resource)];
}

function readRoutes(resource: Resource): Route[] {
  const { kind, url, one } = resource;
  const data = draftSchemaOf(resource);
  return [
    defineRoute({
      method: "GET",
      url,
      summary: `List ${kind.name}s, newest first. q keeps those whose name holds it`,
      access: "read",
      // Figures are shown by agent.
      role: url.endsWith("/assistants") ? "analyst" : undefined,
      query: pageQuerySchema.extend({ q: z.string().max(200).optional() }),
      data: z.array(data),
      async handle(input) {
        const { drafts } = editorFor(resource, input);
        const rows = await readPage(input, (page) => drafts.list(page, { nameHolds: input.query.q }));
        return mapYielding(rows, (row) => showDraft(resource, row));
      },
    }),
    defineRoute({
      method: "GET",
      url: `${url}/:id`,
      summary: `Read ${one}'s draft, with its findings`,
      access: "read",
      data,
      async handle(input) {
        const { row } = await reviewDraft(resource, input);
        return showDraft(resource, tagWithRevision(input.reply, row));
      },
    }),
    defineRoute({
      method: "GET",
      url: `${url}/:id/validate`,
      summary: `Check ${one}'s draft, and resolve its host names`,
      access: "read",
      data: verdictSchema,
      async handle(input) {
        const { editor, row } = await openDraft(resource, input);
        const { findings } = await editor.review(row.draft, { id: row.id });
        input.findings.push(...findings);
        return { valid: !hasErrors(findings), errors: errorsByField(findings), findings };
      },
    }),
    defineRoute({
      method: "GET",
      url: `${url}/:id/usage`,
      summary: `List the drafts and published versions that use ${one}`,
      access: "read",
      data: z.array(dependentSchema),
      async handle(input) {
        const { row } = await openDraft(resource, input);
        return kind.dependents(input.gateway.store.database, row.id);
      },
    }),
  ];
}

function writeRoutes(resource: Resource): Route[] {
  const { url, one, fields, maxBodyBytes } = resource;
  const write = { access: "admin", body: objectBodySchema, data: draftSchemaOf(resource), maxBodyBytes } as const;
  const update = (method: "PATCH" | "PUT", summary: string): Route =>
    defineRoute({
      ...write,
      method,
      url: `${url}/:id`,
      summary,
      documentedBody: () => (method === "PUT" ? fields : fields.partial()).extend({ revision: z.int().optional() }),
      async handle(input) {
        const { body, request, reply } = input;
        const isDeep = /^application\/merge-patch\+json/i.test(request.headers["content-type"] ?? "");
        const mode = method === "PUT" ? "put" : isDeep ? "merge" : "patch";
        // RFC 7240, section 4.4.
        const isStrict = /\bhandling=strict\b/i.test(String(request.headers.prefer));
        const row = await editorFor(resource, input).update(
          targetOf(input, body),
          omit(body, ADDED_BY_API),
          mode,
          isStrict,
        );
        return showDraft(resource, tagWithRevision(reply, row));
      },
    });
  return [
    defineRoute({
      ...write,
      method: "POST",
      url,
      summary: `Create ${one}, as a draft`,
      status: 201,
      documentedBody: () => fields,
      async handle(input) {
        const row = await editorFor(resource, input).create(omit(input.body, ADDED_BY_API));
        return showDraft(resource, tagWithRevision(input.reply, row));
      },
    }),
    update("PATCH", `Replace the given fields of ${one}'s draft. Null removes one`),
    update("PUT", `Replace ${one}'s whole draft`),
    defineRoute({
      ...write,
      method: "POST",
      url: `${url}/:id/duplicate`,
      summary: `Copy ${one}'s draft, with any given fields changed`,
      status: 201,
      documentedBody: () => fields.partial(),
      async handle(input) {
        const row = await editorFor(resource, input).duplicate(input.params.id ?? "", omit(input.body, ADDED_BY_API));
        return showDraft(resource, tagWithRevision(input.reply, row));
      },
    }),
    deleteRoute({
      url: `${url}/:id`,
      summary: `Delete ${one} that nothing uses`,
      remove: (input) => editorFor(resource, input).delete(targetOf(input)),
    }),
  ];
}
