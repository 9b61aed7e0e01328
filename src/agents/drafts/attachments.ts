import { type AgentDefinition, type AgentDraft, type Attachment, isAttachment } from "../../definitions/agent.ts";
import type { ToolDefinition } from "../../definitions/tool.ts";
import { type Finding, underPath } from "../../lib/finding.ts";
import { isJsonObject } from "../../lib/json.ts";
import { yieldIfDue } from "../../lib/yield.ts";
import { Drafts } from "../../store/drafts.ts";
import type { DraftRow, VersionRow } from "../../store/schema/management.ts";
import type { Database } from "../../store/schema/tables.ts";

export interface AttachedTool {
  row: DraftRow;
  /** Absent when its draft stands in, and is to be published with the agent. */
  version?: VersionRow;
}

export interface Attachments {
  /** By path in the agent, such as `squad[0].tools[1]`. */
  attached: ReadonlyMap<string, AttachedTool>;
  findings: Finding[];
}

export type PlacedAttachment = [path: string, attachment: Attachment];
type Entry = AgentDraft["tools"][number];
type WithTools = Pick<AgentDraft, "tools" | "squad">;

/** The agent's own list of tools and each member's, with their paths. It takes a malformed agent too. */
export function toolListsOf({ tools, squad }: { tools?: unknown; squad?: unknown }): [path: string, list: Entry[]][] {
  const members = (Array.isArray(squad) ? squad : []).map((member, at) => [`squad[${at}].tools`, member?.tools]);
  return [["tools", tools], ...members].flatMap(([path, list]) => (Array.isArray(list) ? [[path, list]] : []));
}

export function attachmentsOf(agent: WithTools): PlacedAttachment[] {
  return toolListsOf(agent).flatMap(([path, list]) =>
    list.flatMap((tool, at): PlacedAttachment[] =>
      isJsonObject(tool) && isAttachment(tool) ? [[`${path}[${at}]`, tool]] : [],
    ),
  );
}

/** The agent with each attachment replaced, or else left out. */
export function mapAttachments<Agent extends WithTools>(
  agent: Agent,
  replace: (attachment: Attachment, path: string) => Entry | undefined,
): Agent {
  const replaced = (list: Entry[], path: string): Entry[] =>
    list.flatMap((tool, at) =>
      isJsonObject(tool) && isAttachment(tool) ? (replace(tool, `${path}[${at}]`) ?? []) : [tool],
    );
  const squad = agent.squad?.map((member, at) =>
    Array.isArray(member.tools) ? { ...member, tools: replaced(Object(member.tools), `squad[${at}].tools`) } : member,
  );
  return { ...agent, tools: replaced(agent.tools, "tools"), ...(squad && { squad }) };
}

/** Looks up what each attachment means now. With `withToolDrafts`, a tool that is not pinned means its draft. */
export async function findAttachments(
  database: Database,
  entries: PlacedAttachment[],
  withToolDrafts: boolean = false,
): Promise<Attachments> {
  const tools = new Drafts(database, "tool");
  const attached = new Map<string, AttachedTool>();
  const findings: Finding[] = [];
  for (const [path, attachment] of entries) {
    await yieldIfDue();
    const { tool, finding } = await findAttached(tools, attachment, withToolDrafts);
    if (tool) attached.set(path, tool);
    if (finding) findings.push(...underPath(path, [finding]));
  }
  return { attached, findings };
}

async function findAttached(
  tools: Drafts,
  { tool_id, pin_mode, tool_version_id, enabled }: Attachment,
  withToolDrafts: boolean,
): Promise<{ tool?: AttachedTool; finding?: Finding }> {
  const row = await tools.find(tool_id);
  if (!row) {
    const message = `There is no stored tool "${tool_id}". Check the id, or write the whole tool here.`;
    return { finding: { level: "error", path: "tool_id", message } };
  }
  const isChanged = pin_mode === "latest" && row.published_revision !== row.revision;
  if (isChanged && withToolDrafts) return { tool: { row } };
  const versionId = pin_mode === "pinned" ? tool_version_id : row.published_version_id;
  const version = versionId ? await tools.findVersion(row.id, versionId) : undefined;
  if (pin_mode === "pinned" && !version) {
    const message = `A pinned tool needs the id of one of its versions. See GET /api/v1/tools/${row.id}/versions.`;
    return { finding: { level: "error", path: "tool_version_id", message } };
  }
  const tool = { row, version };
  if (pin_mode === "latest" && tool_version_id) {
    const message = 'Ignored, as pin_mode is "latest". Set it to "pinned" to use this version.';
    return { tool, finding: { level: "warning", path: "tool_version_id", message } };
  }
  if (!version && enabled) {
    const message = `The tool "${row.name}" had no published version, so its draft is used. Publishing the assistant publishes it too.`;
    return { tool, finding: { level: "warning", path: "tool_id", message } };
  }
  if (enabled && isChanged) {
    const message = `The tool "${row.name}" has unpublished changes. Version ${version?.version} is used until it is published again.`;
    return { tool, finding: { level: "info", path: "tool_id", message } };
  }
  return { tool };
}

export interface Resolution {
  definition: AgentDefinition;
  /** The keys of the tools that are disabled. */
  disabled: string[];
  /** Turns a path in the definition into one in the draft. */
  locate<Item extends { path: string }>(item: Item): Item;
}

/** Puts each tool in the place of its attachment. One that is disabled or was not found is left out. */
export function resolveAttachments(draft: AgentDraft, attached: Attachments["attached"]): Resolution {
  const leftOut = new Set<string>();
  const disabled: string[] = [];
  const definition = mapAttachments(draft, (attachment, path) => {
    const found = attached.get(path);
    const tool = found && toolAttachedBy(attachment, found.version?.definition ?? found.row.draft);
    if (tool && attachment.enabled) return tool;
    if (tool) disabled.push(tool.key);
    leftOut.add(path);
    return undefined;
  });
  const inDraft = new Map(
    toolListsOf(draft).flatMap(([path, list]) =>
      list
        .map((_, at) => `${path}[${at}]`)
        .filter((place) => !leftOut.has(place))
        .map((place, at) => [`${path}[${at}]`, place]),
    ),
  );
  const locate = <Item extends { path: string }>(item: Item): Item => ({
    ...item,
    path: item.path.replace(/^(?:squad\[\d+\]\.)?tools\[\d+\]/, (place) => inDraft.get(place) ?? place),
  });
  return { definition: definition as AgentDefinition, disabled, locate };
}

/** `stored` is the text of the tool's version or draft. */
export function toolAttachedBy({ alias }: Attachment, stored: string): ToolDefinition {
  const tool: ToolDefinition = JSON.parse(stored);
  return { ...tool, key: alias ?? tool.key };
}
