// What one Publish changes: an agent or a tool, the tools that go with it, and the agents that share those.
import { createHash } from "node:crypto";
import * as z from "zod";
import type { AgentDraft } from "../../definitions/agent.ts";
import { leadsNowhere } from "../../engine/flow/findings.ts";
import { invalid } from "../../lib/errors.ts";
import type { Finding } from "../../lib/finding.ts";
import { toJsonObject } from "../../lib/json.ts";
import { mapYielding } from "../../lib/yield.ts";
import { changedMeanwhile, Drafts } from "../../store/drafts.ts";
import { findRunningExperiment } from "../../store/experiments.ts";
import type { DraftRow } from "../../store/schema/management.ts";
import type { Database } from "../../store/schema/tables.ts";
import type { Deployment } from "../deployment.ts";
import { attachmentsOf, findAttachments, mapAttachments, toolAttachedBy } from "./attachments.ts";
import { changeSchema, changesBetween } from "./changes.ts";
import type { ManagedKind } from "./kinds.ts";
import { publishedTools } from "./restoring.ts";
import { reviewAgent } from "./review.ts";
import { definitionOf } from "./saving.ts";

const sharerSchema = z.object({
  id: z.string(),
  name: z.string(),
  /** The names of the changed tools that its published version has. */
  tools: z.array(z.string()),
  /** A new version would end it. */
  has_experiment: z.boolean(),
});
export type Sharer = z.infer<typeof sharerSchema>;

export const publicationSchema = z.object({
  /** From the published version to the draft, with the drafts of its attached tools. None before the first version. */
  changes: z.array(changeSchema),
  /** Given to a publish, it makes that refuse if anything has changed since. */
  digest: z.string(),
  /** Other published agents that would run a changed tool differently, once they took it. */
  shared_with: z.array(sharerSchema),
  has_experiment: z.boolean(),
});
export type Publication = z.infer<typeof publicationSchema>;

export const digestOf = (definition: object): string =>
  createHash("sha256").update(JSON.stringify(definition)).digest("hex");

/** An agent's published version, with the drafts of some of its tools in their places. */
export interface Update {
  row: DraftRow;
  /** The row as it was when that version was made, so that its own unpublished edits stay unpublished. */
  asPublished: DraftRow;
  definition: AgentDraft;
  /** The names of the tools that differ. */
  changed: string[];
  /** The keys that those had, and have no more. */
  formerKeys: string[];
}

async function updateOf(database: Database, row: DraftRow, tools: readonly DraftRow[]): Promise<Update | undefined> {
  const version = await new Drafts(database, "assistant").findVersion(row.id, row.published_version_id ?? "");
  if (!version?.draft) return undefined;
  const live = publishedTools(version);
  const changed = new Set<string>();
  const formerKeys: string[] = [];
  const definition = mapAttachments<AgentDraft>(JSON.parse(version.draft), (attachment, path) => {
    const before = live.get(path);
    const tool = tools.find(({ id }) => id === attachment.tool_id);
    if (!before || !tool || attachment.pin_mode === "pinned") return before;
    const after = toolAttachedBy(attachment, tool.draft);
    if (changesBetween(Object(before), Object(after)).length > 0) changed.add(tool.name);
    if (before.key && before.key !== after.key) formerKeys.push(before.key);
    return after;
  });
  const asPublished = { ...row, draft: version.draft, document: version.document };
  return changed.size > 0 ? { row, asPublished, definition, changed: [...changed], formerKeys } : undefined;
}

/** The tools whose drafts go live with this draft. */
async function toolsGoingLive(database: Database, kind: ManagedKind, row: DraftRow): Promise<DraftRow[]> {
  if (kind.name === "tool") return [row];
  const entries = attachmentsOf(JSON.parse(row.draft)).filter(([, { enabled }]) => enabled);
  const { attached } = await findAttachments(database, entries, true);
  return [...attached.values()].filter(({ version }) => !version).map((tool) => tool.row);
}

export async function updatesOfSharers(database: Database, kind: ManagedKind, row: DraftRow): Promise<Update[]> {
  const tools = await toolsGoingLive(database, kind, row);
  const users = new Map<string, DraftRow>();
  for (const { id } of tools)
    for (const user of await new Drafts(database, "assistant").mentions(id))
      if (user.version && user.row.id !== row.id) users.set(user.row.id, user.row);
  const updates = await mapYielding([...users.values()], (user) => updateOf(database, user, tools));
  return updates.filter((update) => update !== undefined);
}

export async function publicationOf(
  deployment: Deployment,
  kind: ManagedKind,
  row: DraftRow,
): Promise<Publication & { findings: Finding[] }> {
  const { database } = deployment.store;
  const hasExperiment = async (id: string): Promise<boolean> => Boolean(await findRunningExperiment(database, id));
  const live = await new Drafts(database, kind.name).findVersion(row.id, row.published_version_id ?? "");
  const options = { before: row.draft, offline: true, id: row.id, withToolDrafts: true };
  const { approved, findings } = await kind.review(deployment, JSON.parse(row.draft), options);
  const to = approved ? definitionOf(approved) : await kind.resolved(database, row.draft, true);
  const sharers = await mapYielding(
    await updatesOfSharers(database, kind, row),
    async ({ row: { id, name }, changed }) => ({
      id,
      name,
      tools: changed,
      has_experiment: await hasExperiment(id),
    }),
  );
  return {
    changes: live ? changesBetween(kind.show(JSON.parse(live.definition)), kind.show(toJsonObject(to))) : [],
    digest: digestOf(to),
    shared_with: sharers,
    has_experiment: await hasExperiment(row.id),
    findings,
  };
}

/** Throws if the tools do not fit that agent, as when one has taken the name of another. */
export async function checkUpdate(deployment: Deployment, { row, definition, formerKeys }: Update): Promise<void> {
  const before = JSON.stringify(definition);
  const { approved, findings } = await reviewAgent(deployment, JSON.parse(before), {
    before,
    offline: true,
    id: row.id,
  });
  const named = ({ level, message }: Finding): Finding => ({
    level,
    path: "",
    message: `In "${row.name}": ${message}`,
  });
  if (!approved) throw invalid("The change", findings.map(named));
  const lost = formerKeys.find((key) => findings.some(({ message }) => message.startsWith(leadsNowhere("tool", key))));
  if (!lost) return;
  const message = `A step offers the tool by its old name, "${lost}". Leave that agent out, and publish it once the step has the new one.`;
  throw invalid("The change", [named({ level: "error", path: "", message })]);
}

export async function publishUpdate(transaction: Database, { row, asPublished, definition }: Update): Promise<void> {
  const agents = new Drafts(transaction, "assistant");
  const now = await agents.get(row.id);
  if (now.published_version_id !== row.published_version_id) throw changedMeanwhile("assistant", now);
  await agents.makePublished(
    now,
    await agents.addVersion(asPublished, JSON.stringify(definition)),
    row.slug ?? undefined,
  );
}
