import * as z from "zod";
import type { AgentDraft } from "../../definitions/agent.ts";
import { secretNamesIn } from "../../definitions/secrets/secret-reference.ts";
import { GatewayError } from "../../lib/errors.ts";
import { type JsonObject, mapStrings } from "../../lib/json.ts";
import { listConnections } from "../../store/connections.ts";
import { type DraftKind, Drafts } from "../../store/drafts.ts";
import { readRows } from "../../store/rows.ts";
import type { VersionRow } from "../../store/schema/management.ts";
import type { Database } from "../../store/schema/tables.ts";
import { attachmentsOf, findAttachments } from "./attachments.ts";

const DEPENDENTS_IN_MESSAGE = 20;

export const dependentSchema = z.object({
  kind: z.enum(["tool", "assistant", "number", "connection", "campaign"]),
  id: z.string(),
  name: z.string(),
  /** The published version that uses it, or null for the draft. */
  version: z.int().nullable(),
  /** That version is an experiment's candidate, and not the published one. */
  is_candidate: z.literal(true).optional(),
});
export type Dependent = z.infer<typeof dependentSchema>;

/** The drafts and published versions that hold `term`, and of which `uses` is true. */
async function findDependents(
  database: Database,
  kinds: readonly DraftKind[],
  term: string,
  uses: (draft: string, version: VersionRow | undefined) => boolean | Promise<boolean>,
): Promise<Dependent[]> {
  const dependents: Dependent[] = [];
  for (const kind of kinds) {
    for (const { row, version } of await new Drafts(database, kind).mentions(term)) {
      if (!(await uses(version ? (version.draft ?? version.definition) : row.draft, version))) continue;
      const candidate = version && version.id !== row.published_version_id && { is_candidate: true as const };
      dependents.push({ kind, id: row.id, name: row.name, version: version?.version ?? null, ...candidate });
    }
  }
  return dependents;
}

export function dependentsOfTool(database: Database, id: string): Promise<Dependent[]> {
  return findDependents(database, ["assistant"], id, (draft) =>
    attachmentsOf(JSON.parse(draft)).some(([, { tool_id }]) => tool_id === id),
  );
}

/** Those that can hand a conversation to the agent, its phone numbers, and the connections that it answers. */
export async function dependentsOfAgent(database: Database, id: string): Promise<Dependent[]> {
  const dependents = await findDependents(database, ["tool", "assistant"], id, (draft, version) => {
    const written: JsonObject = JSON.parse(version?.definition ?? draft);
    let isNamed = false;
    for (const tool of Array.isArray(written.tools) ? written.tools : [written])
      mapStrings(Object(tool).config, (text) => {
        isNamed ||= text === id;
        return text;
      });
    return isNamed;
  });
  const numbers = (await readRows(database, "numbers", { assistant_id: id })).map(
    (row): Dependent => ({ kind: "number", id: row.id, name: row.number, version: null }),
  );
  const connections = (await listConnections(database, { assistant_id: id }, { limit: 1000 })).map(
    (row): Dependent => ({ kind: "connection", id: row.id, name: row.name, version: null }),
  );
  return [...dependents.filter((dependent) => dependent.id !== id), ...numbers, ...connections];
}

/** `references` are the base's id, its name, or both. */
export function dependentsOfBase(database: Database, references: readonly string[]): Promise<Dependent[]> {
  return findReferrers(database, references, (definition) => {
    const named: string[] = [];
    mapStrings(definition, (text, field) => {
      if (field.startsWith("knowledge_base_id")) named.push(text);
      return text;
    });
    return named;
  });
}

/** `references` are the credential's id, its name, or both. */
export function dependentsOfCredential(database: Database, references: readonly string[]): Promise<Dependent[]> {
  return findReferrers(database, references, secretNamesIn);
}

async function findReferrers(
  database: Database,
  references: readonly string[],
  namesIn: (definition: JsonObject) => string[],
): Promise<Dependent[]> {
  const names = (text: string): boolean => namesIn(JSON.parse(text)).some((name) => references.includes(name));
  const dependents: Dependent[] = [];
  for (const reference of references)
    dependents.push(
      ...(await findDependents(database, ["tool", "assistant"], reference, (draft, version) =>
        names(version?.definition ?? draft),
      )),
    );
  // A draft that pins an old version of a tool needs what that version names.
  const pinning = await findDependents(database, ["assistant"], '"pin_mode":"pinned"', async (text, version) => {
    const draft: AgentDraft = JSON.parse(text);
    const { attached } = await findAttachments(database, version ? [] : attachmentsOf(draft));
    return [...attached.values()].some((tool) => tool.version && names(tool.version.definition));
  });
  return [...new Map([...dependents, ...pinning].map((dependent) => [describe(dependent), dependent])).values()];
}

/** `subject` opens a sentence. */
export function refuseIfUsed(
  subject: string,
  dependents: readonly Dependent[],
  fix: string = "Remove it from each, and publish again those that are published.",
): void {
  if (dependents.length === 0) return;
  const others =
    dependents.length > DEPENDENTS_IN_MESSAGE ? ` and ${dependents.length - DEPENDENTS_IN_MESSAGE} more` : "";
  throw new GatewayError("conflict", {
    problem: `${subject} is in use by ${dependents.slice(0, DEPENDENTS_IN_MESSAGE).map(describe).join(", ")}${others}.`,
    fix,
  });
}

function describe({ kind, name, id, version, is_candidate }: Dependent): string {
  if (kind !== "tool" && kind !== "assistant") return `the ${kind} ${name} (${id})`;
  if (is_candidate) return `the ${kind} "${name}" (${id}, version ${version}, until its experiment ends)`;
  return `the ${kind} "${name}" (${id}, ${version === null ? "draft" : `published version ${version}`})`;
}
