import type { AgentDraft } from "../../definitions/agent.ts";
import type { SecretValues } from "../../definitions/secrets/inline-secrets.ts";
import { renameSecrets, secretNamesIn } from "../../definitions/secrets/secret-reference.ts";
import type { ToolDefinition } from "../../definitions/tool.ts";
import { GatewayError } from "../../lib/errors.ts";
import { type JsonObject, mapStrings } from "../../lib/json.ts";
import { mapYielding, yieldIfDue } from "../../lib/yield.ts";
import { findCredentialRow, inlineCredentialId, insertInlineCredentials } from "../../store/credentials.ts";
import { type DraftKind, Drafts, type Published } from "../../store/drafts.ts";
import type { DraftRow } from "../../store/schema/management.ts";
import type { Database } from "../../store/schema/tables.ts";
import type { Store } from "../../store/store.ts";
import { type Attachments, attachmentsOf, resolveAttachments } from "./attachments.ts";

/** A draft without errors, whose references point at stored credentials or at `secrets`. */
export interface Approved {
  draft: ToolDefinition | AgentDraft;
  attached: Attachments["attached"];
  /** The secrets that were written inline. */
  secrets: SecretValues;
  /** The stored credentials that it was checked against. */
  credentials: string[];
}

export interface Saving {
  /** The row as it was read. Without it, a new one is made. */
  over?: DraftRow;
  /** For a new one. */
  id?: string;
  origin?: string;
  document?: JsonObject;
}

/** Points a definition's references at the credentials that its inline secrets are stored as. */
export async function withStoredSecrets<T extends object>(
  store: Store,
  definition: T,
  secrets: SecretValues,
): Promise<T> {
  if (Object.keys(secrets).length === 0) return definition;
  const storedName = (name: string): string =>
    Object.hasOwn(secrets, name) ? inlineCredentialId(store, secrets[name] ?? "") : name;
  const renamed = <Part>(part: Part): Part => mapStrings(part, (text) => renameSecrets(text, storedName));
  const fields = await mapYielding(Object.entries(definition), async ([name, value]) => [
    name,
    Array.isArray(value) ? await mapYielding(value, renamed) : renamed(value),
  ]);
  return Object.fromEntries(fields);
}

export async function storedCredentialsIn(database: Database, draft: object): Promise<string[]> {
  const names: string[] = [];
  for (const name of secretNamesIn(draft)) {
    await yieldIfDue();
    if (await findCredentialRow(database, name)) names.push(name);
  }
  return names;
}

/** Yields afterwards, as committing a large draft holds the event loop. */
export function inTransaction<T>({ database }: Store, work: (transaction: Database) => Promise<T>): Promise<T> {
  return database.transaction().execute(work).finally(yieldIfDue);
}

export async function saveDraft(
  store: Store,
  transaction: Database,
  kind: DraftKind,
  { draft, attached, secrets, credentials }: Approved,
  { over, id, origin, document }: Saving,
): Promise<DraftRow> {
  // The checks ran outside this transaction, and a deletion may have come between.
  for (const { row } of attached.values()) {
    await yieldIfDue();
    if (!(await new Drafts(transaction, "tool").find(row.id))) throw justDeleted(`tool "${row.name}"`);
  }
  for (const [name, value] of Object.entries(secrets)) {
    await yieldIfDue();
    await insertInlineCredentials(store, transaction, { [name]: value });
  }
  for (const name of credentials) {
    await yieldIfDue();
    if (!(await findCredentialRow(transaction, name))) throw justDeleted(`credential "${name}"`);
  }

  await yieldIfDue();
  const drafts = new Drafts(transaction, kind);
  const content = {
    name: draft.name,
    draft: JSON.stringify(draft),
    document: document ? JSON.stringify(document) : null,
  };
  await yieldIfDue();
  return (over ? drafts.update(over, content) : drafts.insert(content, origin, id)).finally(yieldIfDue);
}

/** Publishes the draft in `row` and, for an agent, each tool whose draft it takes. */
export async function publishDraft(transaction: Database, row: DraftRow, approved: Approved): Promise<Published> {
  const { draft } = approved;
  if (!("tools" in draft)) return new Drafts(transaction, "tool").publish(row, row.draft);
  const text = await definitionToPublish(transaction, approved);
  return new Drafts(transaction, "assistant").publish(row, text, draft.public_page?.slug).finally(yieldIfDue);
}

/** What a version of the draft holds. The tools whose drafts it takes are published. */
export async function definitionToPublish(transaction: Database, { draft, attached }: Approved): Promise<string> {
  if (!("tools" in draft)) return JSON.stringify(draft);
  for (const [path, { enabled }] of attachmentsOf(draft)) {
    await yieldIfDue();
    const tool = attached.get(path);
    if (enabled && tool && !tool.version) await new Drafts(transaction, "tool").publish(tool.row, tool.row.draft);
  }
  await yieldIfDue();
  const text = JSON.stringify(resolveAttachments(draft, attached).definition);
  await yieldIfDue();
  return text;
}

export function definitionOf({ draft, attached }: Approved): ToolDefinition | AgentDraft {
  return "tools" in draft ? resolveAttachments(draft, attached).definition : draft;
}

function justDeleted(what: string): GatewayError {
  return new GatewayError("conflict", { problem: `The ${what} has just been deleted.`, fix: "Use another." });
}
