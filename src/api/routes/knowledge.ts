import * as z from "zod";
import { dependentSchema, dependentsOfBase, refuseIfUsed } from "../../agents/drafts/dependents.ts";
import {
  DOCUMENT_FORMATS,
  embeddingSchema,
  inlineDocumentSchema,
  knowledgeBaseSchema,
  knowledgeNameSchema,
  MAX_DOCUMENT_BYTES,
  MAX_QUESTION_CHARACTERS,
  passageCountSchema,
  SEARCH_MODES,
  searchHitSchema,
} from "../../definitions/knowledge.ts";
import type { KnowledgeBases } from "../../knowledge/knowledge-bases.ts";
import { type BaseRow, documentSchema, passageSchema } from "../../store/schema/knowledge.ts";
import { deleteRoute } from "../delete-route.ts";
import { limitSchema, pageQuerySchema, readPage } from "../paging.ts";
import { defineRoute, type RouteInput } from "../route.ts";

const BASES = "/api/v1/knowledge-bases";
const BASE = `${BASES}/:id`;
const DOCUMENTS = `${BASE}/documents`;
const DOCUMENT = `${DOCUMENTS}/:document`;

const baseSchema = z.object({
  id: z.string(),
  name: z.string(),
  description: z.string(),
  embedding: embeddingSchema,
  documents: z.int(),
  passages: z.int(),
  created_at: z.iso.datetime(),
});

async function named({ gateway, params }: RouteInput): Promise<{ library: KnowledgeBases; base: BaseRow }> {
  const library = await gateway.knowledge.open();
  return { library, base: await library.rows.base(params.id ?? "") };
}

async function show({ rows }: KnowledgeBases, base: BaseRow): Promise<z.infer<typeof baseSchema>> {
  return baseSchema.parse({ ...base, embedding: JSON.parse(base.embedding), ...(await rows.size(base.id)) });
}

const create = defineRoute({
  method: "POST",
  url: BASES,
  summary: "Create a knowledge base",
  access: "admin",
  status: 201,
  body: knowledgeBaseSchema,
  data: baseSchema,
  async handle({ gateway, body, findings }) {
    const library = await gateway.knowledge.open();
    return show(library, await library.create(body, findings));
  },
});

const list = defineRoute({
  method: "GET",
  url: BASES,
  summary: "List the knowledge bases, newest first",
  access: "read",
  query: pageQuerySchema,
  data: z.array(baseSchema),
  async handle(input) {
    const library = await input.gateway.knowledge.open();
    const bases = await readPage(input, (page) => library.rows.bases(page));
    return Promise.all(bases.map((base) => show(library, base)));
  },
});

const read = defineRoute({
  method: "GET",
  url: BASE,
  summary: "Read a knowledge base, by its id or name",
  access: "read",
  data: baseSchema,
  async handle(input) {
    const { library, base } = await named(input);
    return show(library, base);
  },
});

const usage = defineRoute({
  method: "GET",
  url: `${BASE}/usage`,
  summary: "List the drafts and published versions that search a knowledge base",
  access: "read",
  data: z.array(dependentSchema),
  async handle(input) {
    const { id, name } = (await named(input)).base;
    return dependentsOfBase(input.gateway.store.database, [id, name]);
  },
});

const update = defineRoute({
  method: "PATCH",
  url: BASE,
  summary: "Change a knowledge base's name or description",
  access: "admin",
  body: knowledgeBaseSchema.omit({ embedding: true }).partial(),
  data: baseSchema,
  async handle(input) {
    const { library, base } = await named(input);
    if (input.body.name !== undefined && input.body.name !== base.name)
      refuseIfUsed(`The name "${base.name}"`, await dependentsOfBase(input.gateway.store.database, [base.name]));
    return show(library, await library.describe(base, input.body));
  },
});

const remove = deleteRoute({
  url: BASE,
  summary: "Delete a knowledge base that nothing searches, with its documents",
  async remove(input) {
    const { library, base } = await named(input);
    await library.remove(base, async (transaction) =>
      refuseIfUsed(`The knowledge base "${base.name}"`, await dependentsOfBase(transaction, [base.id, base.name])),
    );
    return base.id;
  },
});

const upload = defineRoute({
  method: "POST",
  url: DOCUMENTS,
  summary: "Add or replace a document. The body is the file, with ?name=; a multipart form with one file; or JSON",
  access: "admin",
  status: 201,
  maxBodyBytes: MAX_DOCUMENT_BYTES,
  query: z.strictObject({ name: knowledgeNameSchema.optional(), format: z.enum(DOCUMENT_FORMATS).optional() }),
  documentedBody: () => inlineDocumentSchema,
  data: documentSchema,
  async handle(input) {
    const { library, base } = await named(input);
    const { uploadIn } = await import("../document-upload.ts");
    const document = await uploadIn(input.bytes, input.request.headers["content-type"] ?? "", input.query);
    return documentSchema.parse(await library.add(base, document, input.findings));
  },
});

const listDocuments = defineRoute({
  method: "GET",
  url: DOCUMENTS,
  summary: "List a knowledge base's documents, newest first",
  access: "read",
  query: pageQuerySchema,
  data: z.array(documentSchema),
  async handle(input) {
    const { library, base } = await named(input);
    return (await readPage(input, (page) => library.rows.documents(base.id, page))).map((row) =>
      documentSchema.parse(row),
    );
  },
});

const listPassages = defineRoute({
  method: "GET",
  url: `${DOCUMENT}/passages`,
  summary: "Read a document as it was split, in order",
  access: "read",
  query: z.strictObject({ limit: limitSchema, cursor: z.coerce.number().int().min(0).max(1_000_000).default(0) }),
  data: z.array(passageSchema),
  async handle(input) {
    const { library, base } = await named(input);
    const { id, passages } = await library.rows.document(base.id, input.params.document ?? "");
    const { cursor, limit } = input.query;
    input.page.next_cursor = cursor + limit < passages ? String(cursor + limit) : null;
    return (await library.rows.passages(id, cursor, limit)).map((row) => passageSchema.parse(row));
  },
});

const removeDocument = deleteRoute({
  url: DOCUMENT,
  summary: "Delete a document",
  async remove(input) {
    const { library, base } = await named(input);
    const document = await library.rows.document(base.id, input.params.document ?? "");
    await library.rows.removeDocument(document);
    return document.id;
  },
});

const search = defineRoute({
  method: "GET",
  url: `${BASE}/search`,
  summary: "Find the passages that best answer a question",
  access: "read",
  query: z.strictObject({
    query: z.string().trim().min(1).max(MAX_QUESTION_CHARACTERS),
    top_k: z.coerce.number().pipe(passageCountSchema).default(5),
    mode: z.enum(SEARCH_MODES).default("hybrid"),
  }),
  data: z.array(searchHitSchema),
  async handle({ gateway, params, query: { query, ...how }, findings }) {
    const { hits, notes } = await gateway.knowledge.search({ ...how, knowledge_base_id: params.id }, query);
    for (const message of notes) findings.push({ level: "warning", path: "mode", message });
    return hits;
  },
});

export const knowledgeRoutes = [
  create,
  list,
  read,
  usage,
  update,
  remove,
  upload,
  listDocuments,
  listPassages,
  removeDocument,
  search,
];
