import { setImmediate as yieldToCalls } from "node:timers/promises";
import { MAX_PASSAGES_IN_BASE } from "../definitions/knowledge.ts";
import { GatewayError, notFound } from "../lib/errors.ts";
import { yieldIfDue } from "../lib/yield.ts";
import { deleteWhere, kysely, type QueryBuilder, selectWhere, updateWhere } from "./database/kysely.ts";
import {
  deleteRows,
  findByIdOrName,
  insertIfNew,
  insertRow,
  newestFirst,
  type PageRequest,
  updateRows,
} from "./rows.ts";
import type { BaseRow, DocumentRow, PassageRow } from "./schema/knowledge.ts";
import type { Database } from "./schema/tables.ts";

const DELETED_AT_ONCE = 200;
/** An upload that is this old and still loading was cut off by a crash. */
const ABANDONED_AFTER_MS = 24 * 3_600_000;

/** The rows of knowledge bases, their documents and their passages. */
export class KnowledgeRows {
  readonly #database: QueryBuilder;

  constructor(database: Database) {
    this.#database = kysely(database);
  }

  /** False if its name is taken. */
  addBase(row: BaseRow): Promise<boolean> {
    return insertIfNew(this.#database, "knowledge_bases", row);
  }

  findBase(idOrName: string): Promise<BaseRow | undefined> {
    return findByIdOrName(this.#database.selectFrom("knowledge_bases").selectAll(), idOrName);
  }

  async base(idOrName: string): Promise<BaseRow> {
    const row = await this.findBase(idOrName);
    if (!row) throw notFound("knowledge base", idOrName);
    return row;
  }

  bases(page: PageRequest): Promise<BaseRow[]> {
    return newestFirst(this.#database.selectFrom("knowledge_bases").selectAll(), page);
  }

  async describeBase({ id, name, description }: BaseRow): Promise<void> {
    await updateRows(this.#database, "knowledge_bases", { id }, { name, description });
  }

  async removeBase(id: string, check: (transaction: Database) => Promise<void>): Promise<void> {
    await this.addDocuments([], async (transaction) => {
      await check(transaction);
      await new KnowledgeRows(transaction).withdrawBase(id);
    });
  }

  /** For the `alongside` of `addDocuments`, which then deletes the passages. So is `withdrawDocument`. */
  async withdrawBase(id: string): Promise<void> {
    await deleteRows(this.#database, "knowledge_bases", { id });
    await markRemoved(this.#database, id).execute();
  }

  async size(baseId: string): Promise<{ documents: number; passages: number }> {
    const { documents, passages } = await this.#ready(baseId)
      .select(({ fn }) => [fn.countAll().as("documents"), fn.sum("passages").as("passages")])
      .executeTakeFirstOrThrow();
    return { documents: Number(documents), passages: Number(passages) };
  }

  documents(baseId: string, page: PageRequest): Promise<DocumentRow[]> {
    return newestFirst(this.#ready(baseId).selectAll(), page);
  }

  contents(baseId: string): Promise<Pick<DocumentRow, "id" | "passages">[]> {
    return this.#ready(baseId).select(["id", "passages"]).orderBy("created_at").orderBy("id").execute();
  }

  async document(baseId: string, id: string): Promise<DocumentRow> {
    const row = await this.#ready(baseId).selectAll().where("id", "=", id).executeTakeFirst();
    if (!row) throw notFound("document", id);
    return row;
  }

  /**
   * Atomically replaces any documents of the same names, without a long transaction.
   * `alongside` runs first in the short one that makes them count.
   */
  async addDocuments(
    documents: readonly { row: Omit<DocumentRow, "status">; batches: AsyncIterable<PassageRow[]> }[],
    alongside?: (transaction: Database) => Promise<void>,
  ): Promise<void> {
    const database = this.#database;
    const vectors = new Map<string, string | null | undefined>();
    try {
      for (const { row, batches } of documents) {
        await insertRow(database, "knowledge_documents", { ...row, status: "loading" });
        for await (const batch of batches) {
          await database.insertInto("knowledge_passages").values(batch).execute();
          vectors.set(row.id, batch[0]?.vector);
          await yieldToCalls();
        }
      }
      await database.transaction().execute(async (transaction) => {
        await alongside?.(transaction);
        for (const { row } of documents) {
          await yieldIfDue();
          const vector = vectors.get(row.id);
          await markReady(transaction, row, vector ? Buffer.byteLength(vector, "base64") : null);
        }
      });
    } catch (error) {
      for (const { row } of documents)
        await updateRows(database, "knowledge_documents", { id: row.id }, { status: "removed" });
      throw error;
    } finally {
      await this.#purge();
    }
  }

  async removeDocument(row: DocumentRow): Promise<void> {
    await this.addDocuments([], (transaction) => new KnowledgeRows(transaction).withdrawDocument(row));
  }

  async withdrawDocument({ base_id, id }: DocumentRow): Promise<void> {
    await bumpRevision(this.#database, base_id, null);
    await markRemoved(this.#database, base_id).where("id", "=", id).execute();
  }

  passages(documentId: string, from: number, count: number): Promise<PassageRow[]> {
    return selectWhere(this.#database, "knowledge_passages", { document_id: documentId })
      .selectAll()
      .where("position", ">=", from)
      .orderBy("position")
      .limit(count)
      .execute();
  }

  /** The passages that are in a ready document, each with that document's name. */
  async passagesAt(
    places: readonly Pick<PassageRow, "document_id" | "position">[],
  ): Promise<(Omit<PassageRow, "vector"> & { name: string })[]> {
    if (places.length === 0) return [];
    return this.#database
      .selectFrom("knowledge_passages")
      .innerJoin("knowledge_documents", "id", "document_id")
      .select(["document_id", "position", "heading", "page", "text", "name"])
      .where("status", "=", "ready")
      .where(({ or, and }) => or(places.map(({ document_id, position }) => and({ document_id, position }))))
      .execute();
  }

  #ready(baseId: string) {
    return selectWhere(this.#database, "knowledge_documents", { base_id: baseId, status: "ready" });
  }

  async #purge(): Promise<void> {
    const database = this.#database;
    const abandonedBefore = new Date(Date.now() - ABANDONED_AFTER_MS).toISOString();
    const unwanted = await database
      .selectFrom("knowledge_documents")
      .select(["id", "passages"])
      .where("status", "!=", "ready")
      .where(({ or, eb }) => or([eb("status", "=", "removed"), eb("created_at", "<", abandonedBefore)]))
      .execute();
    for (const { id, passages } of unwanted) {
      const own = deleteWhere(database, "knowledge_passages", { document_id: id });
      for (let done = 0; done < passages; done += DELETED_AT_ONCE) {
        await own.where("position", "<", done + DELETED_AT_ONCE).execute();
        await yieldToCalls();
      }
      await deleteRows(database, "folder_items", { item_id: id });
      await deleteRows(database, "knowledge_documents", { id });
    }
  }
}

/** Vectors of two models cannot be compared, and a service may put another model behind the same name. */
export function assertSameDimensions(base: Pick<BaseRow, "dimensions">, dimensions: number | null): void {
  if (base.dimensions === null || base.dimensions === dimensions) return;
  throw new GatewayError("conflict", {
    problem: `The embedding model now gives ${dimensions} dimensions, and the knowledge base holds ${base.dimensions}.`,
    fix: "Go back to the earlier model, or upload the documents to a new knowledge base.",
  });
}

async function markReady(
  transaction: QueryBuilder,
  { id, base_id, name }: Omit<DocumentRow, "status">,
  dimensions: number | null,
): Promise<void> {
  assertSameDimensions(await bumpRevision(transaction, base_id, dimensions), dimensions);
  await markRemoved(transaction, base_id).where("name", "=", name).execute();
  await updateRows(transaction, "knowledge_documents", { id }, { status: "ready" });
  if ((await new KnowledgeRows(transaction).size(base_id)).passages > MAX_PASSAGES_IN_BASE)
    throw new GatewayError("conflict", {
      problem: `The knowledge base would hold over ${MAX_PASSAGES_IN_BASE.toLocaleString("en")} passages.`,
      fix: "Delete documents from it, or start another.",
    });
}

function markRemoved(database: QueryBuilder, baseId: string) {
  return updateWhere(database, "knowledge_documents", { base_id: baseId, status: "ready" }).set({ status: "removed" });
}

/** Comes first in a transaction: the row's lock serialises changes to one base. */
async function bumpRevision(
  database: QueryBuilder,
  id: string,
  dimensions: number | null,
): Promise<Pick<BaseRow, "dimensions">> {
  const row = await database
    .updateTable("knowledge_bases")
    .set((eb) => ({ revision: eb("revision", "+", 1), dimensions: eb.fn.coalesce("dimensions", eb.lit(dimensions)) }))
    .where("id", "=", id)
    .returning("dimensions")
    .executeTakeFirst();
  if (!row) throw notFound("knowledge base", id);
  return row;
}
