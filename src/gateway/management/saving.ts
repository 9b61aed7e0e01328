import type { AssistantDraft } from "../../definitions/assistant.ts";
import { GatewayError } from "../../definitions/errors.ts";
import { type JsonObject, mapStrings } from "../../definitions/json.ts";
import { renameSecrets, secretNamesIn } from "../../definitions/secret-reference.ts";
import type { ToolDefinition } from "../../definitions/tool.ts";
import type { SecretValues } from "../../dialects/inline-secrets.ts";
import { findCredentialRow, inlineCredentialId, insertInlineCredentials } from "../../store/credentials.ts";
import { type DraftKind, Drafts } from "../../store/drafts.ts";
import type { DraftRow, VersionRow } from "../../store/management-tables.ts";
import type { Store } from "../../store/store.ts";
import type { Database } from "../../store/tables.ts";
import { type Attachments, attachmentsOf, resolveAttachments } from "./attachments.ts";

/** A draft without errors, whose references point at stored credentials or at `secrets`. */
export interface Approved {
  draft: ToolDefinition | AssistantDraft;
  attached: Attachments["attached"];
  /** The secrets that were written inline. */
  secrets: SecretValues;
  /** The stored credentials that it was checked against. */
  credentials: string[];
}

export interface Saving {
  /** The row as it was read. Without it, a new one is made. */
  over?: DraftRow;
  origin?: string;
  document?: JsonObject;
}

/** Points a definition's references at the credentials that its inline secrets are stored as. */
export function withStoredSecrets<T>(store: Store, definition: T, secrets: SecretValues): T {
  const storedName = (name: string): string =>
    Object.hasOwn(secrets, name) ? inlineCredentialId(store, secrets[name] ?? "") : name;
  return mapStrings(definition, (text) => renameSecrets(text, storedName));
}

export async function storedCredentialsIn(database: Database, draft: object): Promise<string[]> {
  const names: string[] = [];
  for (const name of secretNamesIn(draft)) if (await findCredentialRow(database, name)) names.push(name);
  return names;
}

export async function saveDraft(
  store: Store,
  transaction: Database,
  kind: DraftKind,
  { draft, attached, secrets, credentials }: Approved,
  { over, origin, document }: Saving,
): Promise<DraftRow> {
  // The checks ran outside this transaction, and a deletion may have come between.
  for (const { row } of attached.values())
    if (!(await new Drafts(transaction, "tool").find(row.id))) throw justDeleted(`tool "${row.name}"`);
  await insertInlineCredentials(store, transaction, secrets);
  for (const name of credentials)
    if (!(await findCredentialRow(transaction, name))) throw justDeleted(`credential "${name}"`);

  const drafts = new Drafts(transaction, kind);
  const content = {
    name: draft.name,
    draft: JSON.stringify(draft),
    document: document ? JSON.stringify(document) : null,
  };
  return over ? drafts.update(over, content) : drafts.insert(content, origin);
}

/** Publishes the draft in `row` and, for an assistant, each of its tools that has no version yet. */
export async function publishDraft(
  transaction: Database,
  row: DraftRow,
  { draft, attached }: Approved,
): Promise<{ row: DraftRow; version: VersionRow }> {
  const tools = new Drafts(transaction, "tool");
  if (!("tools" in draft)) return tools.publish(row, row.draft);
  for (const [index, { enabled }] of attachmentsOf(draft)) {
    const tool = attached.get(index);
    if (enabled && tool && !tool.version) await tools.publish(tool.row, tool.row.draft);
  }
  const { definition } = resolveAttachments(draft, attached);
  return new Drafts(transaction, "assistant").publish(row, JSON.stringify(definition), draft.public_page?.slug);
}

function justDeleted(what: string): GatewayError {
  return new GatewayError("conflict", { problem: `The ${what} has just been deleted.`, fix: "Use another." });
}
