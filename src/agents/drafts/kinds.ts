import type { AgentDraft } from "../../definitions/agent.ts";
import { DEFAULT_TIMEOUT_SECONDS, keyFromName } from "../../definitions/tool.ts";
import { checkWith, type Finding } from "../../lib/finding.ts";
import { isJsonObject, type JsonObject, omit, withoutNulls } from "../../lib/json.ts";
import { expandSourceUrl } from "../../platforms/formats.ts";
import type { DraftKind } from "../../store/drafts.ts";
import type { VersionRow } from "../../store/schema/management.ts";
import type { Database } from "../../store/schema/tables.ts";
import { toolKindOf } from "../../tools/registry.ts";
import type { Deployment } from "../deployment.ts";
import { attachmentsOf, findAttachments, resolveAttachments } from "./attachments.ts";
import { type Dependent, dependentsOfAgent, dependentsOfTool } from "./dependents.ts";
import { restoredAgent } from "./restoring.ts";
import { type Review, type ReviewOptions, reviewAgent, reviewTool } from "./review.ts";
import { withAttachmentsSpelledOut } from "./shorthands.ts";

/** What differs between managing tools and managing agents. */
export interface ManagedKind {
  name: DraftKind;
  review(deployment: Deployment, input: JsonObject, options: ReviewOptions): Promise<Review>;
  /** The draft that results from writing `fields` over `current`, with shorthands spelled out. */
  merge(current: JsonObject, fields: JsonObject): JsonObject;
  /** The draft with the defaults that apply to it. */
  show(draft: JsonObject): JsonObject;
  /** The fields that a copy cannot share with its original. */
  copied(draft: JsonObject, findings: Finding[]): JsonObject;
  /** The draft that brings a version back. */
  restored(database: Database, version: VersionRow, findings: Finding[]): Promise<JsonObject>;
  /** What publishing the draft now would make a version of. */
  resolved(database: Database, draft: string, withToolDrafts?: boolean): Promise<JsonObject>;
  dependents(database: Database, id: string): Promise<Dependent[]>;
}

const copyName = ({ name }: JsonObject): string => `${String(name).slice(0, 193)} (copy)`;

export const managedTools: ManagedKind = {
  name: "tool",
  review: reviewTool,
  merge(current, fields) {
    const draft = { ...current, ...fields };
    const needsKey = draft.key == null && typeof draft.name === "string";
    return needsKey ? { ...draft, key: keyFromName(String(draft.name).trim()).replaceAll("-", "_") } : draft;
  },
  show(draft) {
    const kind = toolKindOf(String(draft.type));
    const written = isJsonObject(draft.config) ? draft.config : {};
    const parsed = kind && checkWith(kind.config, withoutNulls(omit(written, ["parameters", "async"]))).value;
    const filled = isJsonObject(parsed) ? parsed : {};
    const config = {
      ...written,
      ...omit(filled, Object.keys(written)),
      ...(filled.method ? { method: filled.method } : {}),
    };
    return {
      ...draft,
      config,
      timeout_seconds: draft.timeout_seconds ?? DEFAULT_TIMEOUT_SECONDS,
      risk_level: draft.risk_level ?? kind?.risk ?? "write",
    };
  },
  copied: (draft) => ({ name: copyName(draft), key: `${String(draft.key).slice(0, 59)}_copy` }),
  restored: async (_database, { draft, definition }) => JSON.parse(draft ?? definition),
  resolved: async (_database, draft) => JSON.parse(draft),
  dependents: dependentsOfTool,
};

export const managedAgents: ManagedKind = {
  name: "assistant",
  review: reviewAgent,
  // By itself `tool_ids` replaces the attachments; beside `tools` it adds to them.
  merge: (current, fields) =>
    withAttachmentsSpelledOut(Object(expandSourceUrl({ ...current, ...fields })), !("tools" in fields)),
  show: (draft) => draft,
  copied(draft, findings) {
    if (draft.public_page)
      findings.push({ level: "info", path: "public_page", message: "Not copied: a slug belongs to one assistant." });
    return { name: copyName(draft), public_page: null };
  },
  restored: restoredAgent,
  async resolved(database, text, withToolDrafts) {
    const draft: AgentDraft = JSON.parse(text);
    const { attached } = await findAttachments(database, attachmentsOf(draft), withToolDrafts);
    return Object(resolveAttachments(draft, attached).definition);
  },
  dependents: dependentsOfAgent,
};
