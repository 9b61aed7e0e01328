import { randomUUID } from "node:crypto";
import type * as z from "zod";
import {
  DEFAULT_LOCAL_EMBEDDING_MODEL,
  type DocumentFormat,
  type Embedding,
  type knowledgeBaseSchema,
  type Passage,
} from "../definitions/knowledge.ts";
import { GatewayError, invalid } from "../lib/errors.ts";
import type { Finding } from "../lib/finding.ts";
import { WorkQueue } from "../lib/work-queue.ts";
import { KnowledgeRows } from "../store/knowledge.ts";
import type { BaseRow, DocumentRow } from "../store/schema/knowledge.ts";
import type { Database } from "../store/schema/tables.ts";
import type { WorkspaceStore } from "../store/store.ts";
import { blankPageFindings, readDocument } from "./documents/read-document.ts";
import { type EmbedderServices, Embedders } from "./embedding/embedders.ts";
import { Retrieval } from "./search/retrieval.ts";
import type { KnowledgeWorkers, Workers } from "./workers.ts";

export type KnowledgeServices = EmbedderServices & { store: WorkspaceStore; workers: KnowledgeWorkers };
type BaseFields = z.infer<typeof knowledgeBaseSchema>;

export interface Upload {
  name: string;
  format: DocumentFormat;
  bytes: Uint8Array;
}

const MAX_WAITING_UPLOADS = 32;

/** Creates and changes knowledge bases. `retrieval` searches them. */
export class KnowledgeBases {
  readonly rows: KnowledgeRows;
  readonly retrieval: Retrieval;
  readonly #embedders: Embedders;
  // Uploads run one at a time, which leaves the other cores to calls.
  readonly #uploads = new WorkQueue();
  #waitingUploads = 0;

  constructor(services: KnowledgeServices, { indexes, localEmbedders }: Workers) {
    this.rows = new KnowledgeRows(services.store.database);
    this.#embedders = new Embedders(services, localEmbedders);
    this.retrieval = new Retrieval(this.rows, this.#embedders, indexes.within(services.store.workspaceId));
  }

  async create(fields: BaseFields, findings: Finding[]): Promise<BaseRow> {
    const row = await this.newBase(fields, findings);
    if (!(await this.rows.addBase(row))) throw nameTaken(row.name);
    return row;
  }

  /** Checked, and not yet stored. */
  async newBase({ name, description = "", embedding }: BaseFields, findings: Finding[]): Promise<BaseRow> {
    return {
      id: randomUUID(),
      name,
      description,
      embedding: JSON.stringify(await this.#checkEmbedding(embedding, findings)),
      dimensions: null,
      revision: 0,
      created_at: new Date().toISOString(),
    };
  }

  async describe(base: BaseRow, fields: Partial<Omit<BaseFields, "embedding">>): Promise<BaseRow> {
    const changed = { ...base, ...fields };
    const existing = await this.rows.findBase(changed.name);
    if (existing && existing.id !== base.id) throw nameTaken(changed.name);
    await this.rows.describeBase(changed);
    return changed;
  }

  /** `check` runs in the deletion's transaction, and may throw to keep the base. */
  async remove({ id }: BaseRow, check: (transaction: Database) => Promise<void>): Promise<void> {
    await this.rows.removeBase(id, check);
    this.retrieval.indexes.forget(id);
  }

  /** Resolves once the document can be found. */
  async add(base: BaseRow, upload: Upload, findings: Finding[]): Promise<Omit<DocumentRow, "status">> {
    if (this.#waitingUploads >= MAX_WAITING_UPLOADS)
      throw new GatewayError("rate_limited", {
        problem: `${MAX_WAITING_UPLOADS} uploads are waiting already.`,
        fix: "Send this one when they are done.",
      });
    this.#waitingUploads++;
    return this.#uploads.run(() => this.#ingest(base, upload, findings)).finally(() => this.#waitingUploads--);
  }

  /** Adds documents that have been read, all or none, in one transaction with `alongside`. */
  addAll(
    uploads: readonly { base: BaseRow; row: Omit<DocumentRow, "status">; passages: Passage[] }[],
    alongside?: (transaction: Database) => Promise<void>,
  ): Promise<void> {
    const documents = uploads.map(({ base, row, passages }) => ({
      row,
      batches: this.#embedders.rowsOf(row.id, passages, JSON.parse(base.embedding)),
    }));
    return this.rows.addDocuments(documents, alongside);
  }

  close(): void {
    this.retrieval.indexes.forgetAll();
  }

  async #ingest(base: BaseRow, upload: Upload, findings: Finding[]): Promise<Omit<DocumentRow, "status">> {
    const { name, format, bytes } = upload;
    const { passages, blankPages } = await readDocument(name, { format, bytes });
    findings.push(...blankPageFindings(blankPages));
    const row = {
      id: randomUUID(),
      base_id: base.id,
      name,
      format,
      bytes: bytes.length,
      passages: passages.length,
      created_at: new Date().toISOString(),
    };
    await this.addAll([{ base, row, passages }]);
    return row;
  }

  /** Tries the model now, so that a wrong setting fails here and not during a call. */
  async #checkEmbedding(chosen: Embedding | undefined, findings: Finding[]): Promise<Embedding> {
    const embedding = chosen ?? { provider: "local", model: DEFAULT_LOCAL_EMBEDDING_MODEL };
    try {
      await this.#embedders.of(embedding)?.embed(["Hello."], "passage");
      return embedding;
    } catch (error) {
      if (!(error instanceof GatewayError)) throw error;
      if (chosen) throw invalid("The knowledge base", [{ level: "error", path: "embedding", message: error.message }]);
      const message = `This knowledge base is searched by keyword only. ${error.message}`;
      findings.push({ level: "warning", path: "embedding", message });
      return { provider: "none" };
    }
  }
}

function nameTaken(name: string): GatewayError {
  return new GatewayError("conflict", { problem: `There is a knowledge base "${name}".`, fix: "Choose another name." });
}
