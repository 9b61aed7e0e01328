import { isDeepStrictEqual } from "node:util";
import { type AgentDraft, type Attachment, isAttachment } from "../../definitions/agent.ts";
import type { ToolDefinition } from "../../definitions/tool.ts";
import type { Finding } from "../../lib/finding.ts";
import type { JsonObject } from "../../lib/json.ts";
import { yieldIfDue } from "../../lib/yield.ts";
import { Drafts } from "../../store/drafts.ts";
import type { VersionRow } from "../../store/schema/management.ts";
import type { Database } from "../../store/schema/tables.ts";
import { attachmentsOf, mapAttachments, toolAttachedBy, toolListsOf } from "./attachments.ts";

const VERSIONS_AT_ONCE = 50;

/** What each enabled attachment of a version stood for, by its path. */
export function publishedTools(version: VersionRow): Map<string, ToolDefinition> {
  const resolved = new Map(toolListsOf(JSON.parse(version.definition)));
  return new Map(
    toolListsOf(JSON.parse(version.draft ?? version.definition)).flatMap(([path, list]) =>
      list
        .map((entry, at) => ({ entry, place: `${path}[${at}]` }))
        .filter(({ entry }) => !isAttachment(entry) || entry.enabled)
        .map(({ place }, at) => [place, Object(resolved.get(path)?.[at])]),
    ),
  );
}

/** The draft that publishes as `version` did, whatever has become of its stored tools since. */
export async function restoredAgent(database: Database, version: VersionRow, findings: Finding[]): Promise<JsonObject> {
  const stored = new Drafts(database, "tool");
  const draft: AgentDraft = JSON.parse(version.draft ?? version.definition);
  const asPublished = publishedTools(version);
  const restored = new Map<string, Attachment | ToolDefinition | undefined>();
  for (const [path, attachment] of attachmentsOf(draft)) {
    await yieldIfDue();
    const { tool, change } = await restoredTool(stored, attachment, asPublished.get(path));
    restored.set(path, tool);
    if (change) findings.push({ level: "warning", path, message: change });
  }
  return Object(mapAttachments(draft, (_, path) => restored.get(path)));
}

/** `whole` is what the attachment stood for, unless it was disabled. */
async function restoredTool(
  stored: Drafts,
  attachment: Attachment,
  whole: ToolDefinition | undefined,
): Promise<{ tool?: Attachment | ToolDefinition; change?: string }> {
  const row = await stored.find(attachment.tool_id);
  if (row && (!whole || attachment.pin_mode === "pinned")) return { tool: attachment };
  if (!whole) return { change: "The tool has been deleted, so it is left out." };
  const version = row && (await versionOf(stored, attachment, whole));
  if (!version)
    return { tool: whole, change: "The tool has been deleted, so it is written out here as it was published." };
  if (version.id === row.published_version_id && row.published_revision === row.revision) return { tool: attachment };
  return {
    tool: { ...attachment, pin_mode: "pinned", tool_version_id: version.id },
    change: `The tool "${row.name}" has changed since, so it is pinned to its version ${version.version}. Set pin_mode to "latest" to follow it again.`,
  };
}

/** The newest version of the attached tool that reads as `whole`. */
async function versionOf(
  stored: Drafts,
  attachment: Attachment,
  whole: ToolDefinition,
  before?: number,
): Promise<VersionRow | undefined> {
  const page = await stored.versions(attachment.tool_id, VERSIONS_AT_ONCE, before);
  const found = page.find(({ definition }) => isDeepStrictEqual(toolAttachedBy(attachment, definition), whole));
  return found || page.length === 0 ? found : versionOf(stored, attachment, whole, page.at(-1)?.version);
}
