import { attachmentsOf, findAttachments } from "../agents/drafts/attachments.ts";
import { dependentsOfAgent, dependentsOfBase, dependentsOfTool, refuseIfUsed } from "../agents/drafts/dependents.ts";
import { publishDraft, saveDraft } from "../agents/drafts/saving.ts";
import { GatewayError } from "../lib/errors.ts";
import { errorAt, hasErrors } from "../lib/finding.ts";
import { yieldIfDue } from "../lib/yield.ts";
import { Drafts, PUSHED_ORIGIN } from "../store/drafts.ts";
import { KnowledgeRows } from "../store/knowledge.ts";
import { deleteRows, insertRow, updateRows } from "../store/rows.ts";
import type { Database } from "../store/schema/tables.ts";
import { baseState, draftState, type HeldDraft, type Holding } from "./holdings.ts";
import type { Plan, Step } from "./plan.ts";
import { inFile } from "./protocol.ts";
import { wordFor } from "./references.ts";

/** About 2 MiB. A larger document is pulled as its text. */
const LONGEST_KEPT_BASE64 = 2_800_000;

class Undone extends Error {}

/**
 * Makes every change in one transaction. It is undone if that shows a fault, which is added to the plan's,
 * and always if `isTrial`.
 */
export async function apply(
  plan: Plan,
  pruned: readonly Holding[],
  staleRecords: readonly string[],
  isTrial: boolean,
): Promise<void> {
  const { gateway, steps, findings } = plan;
  const change = async (transaction: Database): Promise<void> => {
    for (const item_id of [...staleRecords, ...pruned.map(({ id }) => id)])
      await deleteRows(transaction, "folder_items", { item_id });
    for (const held of pruned) await remove(transaction, held);
    // Two agents may swap their slugs.
    for (const { draft, held } of steps)
      if (draft && held?.kind === "assistant")
        await updateRows(transaction, "assistants", { id: held.id }, { slug: null });
    for (const step of steps) {
      await yieldIfDue();
      await record(transaction, step, await write(plan, transaction, step));
    }
    for (const held of pruned)
      await refuseIfNeeded(transaction, held).catch((error: unknown) => {
        if (!(error instanceof GatewayError)) throw error;
        findings.push(...inFile(held.record ?? { path: held.key }, [errorAt("", error.message)]));
      });
    if (isTrial || hasErrors(findings)) throw new Undone();
  };
  const unlessUndone = (error: unknown): void => {
    if (!(error instanceof Undone)) throw error;
  };
  const touchesKnowledge = steps.some(({ upload }) => upload) || pruned.some(({ row }) => !("draft" in row));
  if (isTrial || !touchesKnowledge) return gateway.store.database.transaction().execute(change).catch(unlessUndone);

  const library = await gateway.knowledge.open();
  const uploads = [];
  for (const upload of steps.flatMap((step) => step.upload ?? [])) {
    const { base_id } = upload.row;
    uploads.push({
      ...upload,
      base: steps.find(({ id }) => id === base_id)?.base ?? (await library.rows.base(base_id)),
    });
  }
  await library.addAll(uploads, change).catch(unlessUndone);
  for (const { kind, id } of pruned) if (kind === "knowledge_base") library.retrieval.indexes.forget(id);
}

/** Returns the item's new state. */
async function write({ gateway }: Plan, transaction: Database, step: Step): Promise<string | undefined> {
  const { file, held, id, draft, base, upload } = step;
  if (base) {
    const rows = new KnowledgeRows(transaction);
    await (held ? rows.describeBase(base) : insertRow(transaction, "knowledge_bases", base));
    return baseState(base);
  }
  if (!draft) return upload ? id : held?.state;
  const kind = file.kind === "tool" ? "tool" : "assistant";
  const over = (held as HeldDraft | undefined)?.row;
  // The same draft may be spelled otherwise in the file, and keeps its revision.
  const own = step.action === "publish" && over ? JSON.parse(over.draft) : draft.draft;
  const { attached } = await findAttachments(transaction, kind === "tool" ? [] : attachmentsOf(own));
  const approved = { ...draft, draft: own, attached };
  const saving = { over, id, origin: `${PUSHED_ORIGIN}${id}`, document: draft.document };
  const saved =
    own === draft.draft || !over ? await saveDraft(gateway.store, transaction, kind, approved, saving) : over;
  const { row, version } = await publishDraft(transaction, saved, approved);
  step.version = version.version;
  return draftState(row, version);
}

async function record(
  transaction: Database,
  { file, held, id, uses, upload, isPassedOver }: Step,
  state: string = "",
): Promise<void> {
  if (isPassedOver) return;
  const before = held?.record;
  const { key, path, digest, base64 } = file;
  const row = {
    item_id: id,
    key,
    path,
    digest,
    state,
    is_made: held ? (before?.is_made ?? 0) : 1,
    uses: JSON.stringify(uses),
  };
  if (before && Object.entries(row).every(([name, value]) => Object(before)[name] === value)) return;
  const source = base64 && base64.length <= LONGEST_KEPT_BASE64 ? base64 : null;
  if (!before || upload) await insertRow(transaction, "folder_items", { ...row, source });
  else
    await updateRows(transaction, "folder_items", { item_id: id }, digest === before.digest ? row : { ...row, source });
}

async function remove(transaction: Database, held: Holding): Promise<void> {
  if (held.kind === "document") await new KnowledgeRows(transaction).withdrawDocument(held.row);
  else if (held.kind === "knowledge_base") await new KnowledgeRows(transaction).withdrawBase(held.id);
  else {
    const drafts = new Drafts(transaction, held.kind);
    // Refuses if it has changed since it was read.
    await drafts.update(held.row, held.row);
    await drafts.delete(held.id);
  }
}

async function refuseIfNeeded(transaction: Database, held: Holding): Promise<void> {
  if (held.kind === "document") return;
  const dependents =
    held.kind === "knowledge_base"
      ? await dependentsOfBase(transaction, [held.row.id, held.row.name])
      : await (held.kind === "tool" ? dependentsOfTool : dependentsOfAgent)(transaction, held.id);
  refuseIfUsed(`The ${wordFor(held.kind)} "${held.row.name}" cannot be pruned: it`, dependents);
}
