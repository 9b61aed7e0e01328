import { isDeepStrictEqual } from "node:util";
import { invalid, notFound } from "../../lib/errors.ts";
import type { Finding } from "../../lib/finding.ts";
import { type JsonObject, omit } from "../../lib/json.ts";
import { yieldIfDue } from "../../lib/yield.ts";
import { storedDocument } from "../../platforms/agents.ts";
import { localLocks } from "../../store/cluster/cluster.ts";
import { changedMeanwhile, Drafts, PUSHED_ORIGIN } from "../../store/drafts.ts";
import type { DraftRow, VersionRow } from "../../store/schema/management.ts";
import type { Deployment } from "../deployment.ts";
import { refuseIfUsed } from "./dependents.ts";
import type { ManagedKind } from "./kinds.ts";
import { checkUpdate, digestOf, publishUpdate, updatesOfSharers } from "./publication.ts";
import { type Review, type ReviewOptions, refusingDroppedFields } from "./review.ts";
import { definitionOf, inTransaction, publishDraft, saveDraft } from "./saving.ts";
import { mergePatch } from "./shorthands.ts";

/** Which draft to change. With `revisions`, only if it is at one of them. */
export interface Target {
  id: string;
  revisions?: readonly number[];
}

export interface PublishOptions {
  withToolDrafts?: boolean;
  /** Of the publication that was reviewed. */
  digest?: string;
  /** The ids of other agents, whose published versions are to take the changed tools. */
  sharers?: readonly string[];
}

interface SaveOptions {
  over?: DraftRow;
  /** What the new draft was made from. Its stored document, if it has one, follows the change. */
  source?: Pick<DraftRow, "draft" | "document">;
  /** A field that would be dropped is an error. */
  isStrict?: boolean;
}

const exclusively = localLocks();

/** Makes one request's change to a tool or an agent, whole or not at all. It adds what it finds to `findings`. */
export class Editor {
  readonly drafts: Drafts;
  readonly #deployment: Deployment;
  readonly #kind: ManagedKind;
  readonly #findings: Finding[];

  constructor(deployment: Deployment, kind: ManagedKind, findings: Finding[]) {
    this.drafts = new Drafts(deployment.store.database, kind.name);
    this.#deployment = deployment;
    this.#kind = kind;
    this.#findings = findings;
  }

  create(fields: JsonObject): Promise<DraftRow> {
    return this.#save(this.#kind.merge({}, fields), undefined);
  }

  /** `patch` replaces each given field, or removes it with null; `merge` does so at every depth; `put` removes the rest. */
  update(target: Target, written: JsonObject, mode: "patch" | "merge" | "put", isStrict?: boolean): Promise<DraftRow> {
    return this.withRow(target, (row) => {
      const current: JsonObject = JSON.parse(row.draft);
      const merged = Object.entries(written).map(([name, value]) => [name, mergePatch(current[name], value)]);
      const fields: JsonObject = mode === "merge" ? Object.fromEntries(merged) : written;
      const shown = this.#kind.show(current);
      // A default that was read and sent back stays a default.
      const echoed = Object.keys(fields).filter((key) => isDeepStrictEqual(fields[key], shown[key]));
      const kept = mode === "put" ? omit(current, Object.keys(omit(current, echoed))) : current;
      const unchanged = echoed.filter((key) => key !== "tools");
      return this.#save(this.#kind.merge(kept, omit(fields, unchanged)), row.draft, { over: row, isStrict });
    });
  }

  async duplicate(id: string, fields: JsonObject): Promise<DraftRow> {
    const row = await this.drafts.get(id);
    const original: JsonObject = JSON.parse(row.draft);
    const copy = { ...original, ...this.#kind.copied(original, this.#findings) };
    return this.#save(this.#kind.merge(copy, fields), row.draft);
  }

  /** Copies a version into the draft. What is published does not change. */
  restore(target: Target, numberOrId: string): Promise<DraftRow> {
    return this.withRow(target, async (row) => {
      const version = await this.version(row, numberOrId);
      const draft = await this.#kind.restored(this.#deployment.store.database, version, this.#findings);
      return this.#save(draft, version.definition, {
        over: row,
        source: { ...version, draft: version.draft ?? version.definition },
      });
    });
  }

  publish(
    target: Target,
    { withToolDrafts, digest, sharers = [] }: PublishOptions = {},
  ): Promise<{ row: DraftRow; version: VersionRow }> {
    const { store } = this.#deployment;
    return this.withRow(target, async (row) => {
      const approved = this.approve(await this.review(row.draft, { id: row.id, withToolDrafts }));
      if (digest && digest !== digestOf(definitionOf(approved))) throw changedMeanwhile(this.#kind.name, row);
      const offered = sharers.length > 0 ? await updatesOfSharers(store.database, this.#kind, row) : [];
      const updates = offered.filter((update) => sharers.includes(update.row.id));
      for (const update of updates) await checkUpdate(this.#deployment, update);
      const published = await inTransaction(store, async (transaction) => {
        for (const update of updates) await publishUpdate(transaction, update);
        return publishDraft(transaction, row, approved);
      });
      if (published.ended?.status === "superseded") {
        const message = `This has ended the experiment with version ${published.ended.candidate_version}. All new calls get the version just published.`;
        this.#findings.push({ level: "warning", path: "", message });
      }
      return published;
    });
  }

  delete(target: Target): Promise<void> {
    const kind = this.#kind;
    return this.withRow(target, (row) =>
      this.#deployment.store.database.transaction().execute(async (transaction) => {
        refuseIfUsed(`The ${kind.name} "${row.name}"`, await kind.dependents(transaction, row.id));
        await new Drafts(transaction, kind.name).delete(row.id);
      }),
    );
  }

  async version(row: DraftRow, numberOrId: string): Promise<VersionRow> {
    const wanted = numberOrId === "published" ? (row.published_version_id ?? "") : numberOrId;
    const version = await this.drafts.findVersion(row.id, wanted);
    if (!version) throw notFound(`${this.#kind.name} version`, numberOrId);
    return version;
  }

  /** Checks stored text: a draft, or a version's definition. */
  review(stored: string, options: ReviewOptions): Promise<Review> {
    return this.#kind.review(this.#deployment, JSON.parse(stored), { before: stored, ...options });
  }

  approve({ approved, findings }: Review): NonNullable<Review["approved"]> {
    if (!approved) throw invalid(`The ${this.#kind.name}`, findings);
    this.#findings.push(...findings);
    return approved;
  }

  /**
   * Checks resolve host names, so they cannot run inside a transaction. Edits of one draft are queued instead,
   * each starting from the last one's result, and the write still refuses if anything else got in between.
   */
  withRow<Result>({ id, revisions }: Target, edit: (row: DraftRow) => Promise<Result>): Promise<Result> {
    return exclusively(id, async () => {
      const row = await this.drafts.get(id);
      if (revisions && !revisions.includes(row.revision)) throw changedMeanwhile(this.#kind.name, row);
      await yieldIfDue();
      return edit(row);
    });
  }

  async #save(
    draft: JsonObject,
    before: string | undefined,
    { over, source = over, isStrict }: SaveOptions = {},
  ): Promise<DraftRow> {
    const { store } = this.#deployment;
    const review = await this.#kind.review(this.#deployment, draft, { before, isSaving: true });
    const approved = this.approve(isStrict ? refusingDroppedFields(draft, review) : review);
    if (over?.origin) {
      const message = over.origin.startsWith(PUSHED_ORIGIN)
        ? "It is pushed from a folder. Run callwright pull to take this change there."
        : `It is served from ${over.origin}, which replaces this change when it is next loaded. Make the change there too.`;
      this.#findings.push({ level: "warning", path: "", message });
    }
    const document =
      source?.document && "tools" in approved.draft
        ? await storedDocument.afterEdit(
            JSON.parse(source.document),
            JSON.parse(source.draft),
            approved.draft,
            approved.attached,
          )
        : undefined;
    return inTransaction(store, (transaction) =>
      saveDraft(store, transaction, this.#kind.name, approved, { over, document }),
    );
  }
}
