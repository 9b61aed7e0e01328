// Checks a file of a tool or an agent against the workspace as it will be after the push.

import { credentialFindings, withRemoteSchemas } from "../agents/deployment.ts";
import {
  type AttachedTool,
  type Attachments,
  findAttachments,
  type PlacedAttachment,
} from "../agents/drafts/attachments.ts";
import { managedTools } from "../agents/drafts/kinds.ts";
import { reviewAgent, reviewTool } from "../agents/drafts/review.ts";
import { ADDED_BY_API } from "../agents/drafts/shorthands.ts";
import { approvedForm, findingsForImport } from "../agents/import-agent.ts";
import { inspectAgent } from "../agents/inspect-agent.ts";
import type { AgentDraft } from "../definitions/agent.ts";
import { secretNamesIn } from "../definitions/secrets/secret-reference.ts";
import { errorAt, errorsIn, type Finding } from "../lib/finding.ts";
import { isJsonObject, type Json, omit, toJsonObject } from "../lib/json.ts";
import { expandSourceUrl } from "../platforms/formats.ts";
import { parseTool } from "../tools/parse-tool.ts";
import type { HeldDraft } from "./holdings.ts";
import type { Plan, Step } from "./plan.ts";

export interface CheckedDraft {
  draft?: Step["draft"];
  findings: Finding[];
}

export async function checkTool(plan: Plan, held: HeldDraft | undefined, given: Json): Promise<CheckedDraft> {
  if (!isJsonObject(given)) return { findings: [errorAt("", "Write one tool, as an object of named fields.")] };
  const findings: Finding[] = [];
  const own = omit(given, [...ADDED_BY_API, "$schema", ...Object.keys(given).filter((name) => name.startsWith("x-"))]);
  const input = managedTools.merge({}, Object(plan.references.toStored(own, held, findings)));
  // As in an agent's file, a host that does not resolve just now is no error.
  const review = await reviewTool(plan.gateway, input, { before: JSON.stringify(input), isSaving: false });
  const unset = await credentialFindings(plan.gateway.vault, input, secretNamesIn(input));
  return { draft: review.approved, findings: [...findings, ...asPushed(plan, review.findings, unset)] };
}

export async function checkAgent(plan: Plan, held: HeldDraft | undefined, given: Json): Promise<CheckedDraft> {
  const { gateway, references } = plan;
  const unknown: Finding[] = [];
  const inspected = await inspectAgent(expandSourceUrl(given), {
    revise: (draft) => Object(references.toStored(toJsonObject(draft), held, unknown)) as AgentDraft,
    findAttachments: (entries) => attachmentsAfterPush(plan, entries),
    complete: (draft, secrets) => withRemoteSchemas(gateway, draft, secrets),
  });
  const { findings } = await findingsForImport(gateway, inspected, held?.id);
  const { assistant, definition, dialect, secrets, locate, compiled } = inspected;
  const input = assistant ? toJsonObject(assistant) : dialect === "native" && references.toStored(given, held, unknown);
  if (!compiled && isJsonObject(input)) {
    // An error ends its stage of the checks, and this finds those of the later stages.
    const review = await reviewAgent(gateway, input, { before: JSON.stringify(input), offline: true });
    const errors = errorsIn(review.findings).filter(({ path }) => !/\.tool_id$/.test(path));
    findings.push(...(assistant ? errors.filter(({ path }) => path.endsWith("url")) : errors).map(locate));
  }
  const named = Object(definition ?? input);
  const stored = secretNamesIn(named).filter((name) => !Object.hasOwn(secrets, name));
  const unset = (await credentialFindings(gateway.vault, named, stored)).map(locate);
  return {
    draft: compiled && assistant && (await approvedForm(gateway.store, { ...inspected, assistant }, given)),
    findings: [...unknown.map(locate), ...asPushed(plan, findings, unset)],
  };
}

/** What the push itself supplies is not missing, and nothing is published without its credentials. */
function asPushed({ steps }: Plan, found: readonly Finding[], unset: readonly Finding[]): Finding[] {
  const isAnswered = ({ message }: Finding): boolean => {
    const [, id] = /^(?:There is no (?:assistant|knowledge base)|The assistant) "(.*?)"/.exec(message) ?? [];
    return id !== undefined && (message.startsWith("There") || steps.some((step) => step.id === id));
  };
  const others = found.filter(
    (finding) => !isAnswered(finding) && !unset.some(({ message }) => message === finding.message),
  );
  return [...others, ...unset.map(({ path, message }) => errorAt(path, message))];
}

/** Tools are planned before agents. One that is not there has been reported as an unknown key. */
export async function attachmentsAfterPush(
  { gateway, steps }: Plan,
  entries: PlacedAttachment[],
): Promise<Attachments> {
  const attached = new Map<string, AttachedTool>();
  const stored = entries.filter(([path, { tool_id, pin_mode }]) => {
    const step = steps.find(({ id }) => id === tool_id);
    if (!step || step.action === "unchanged" || (pin_mode === "pinned" && step.held)) return true;
    // A stand-in for a faulty tool keeps its fault from showing again in each agent.
    const { name = step.file.key, key } = Object(step.file.document);
    const standIn = { name: "tool", description: "A tool.", type: "end_call" };
    const tool = step.draft?.draft ?? parseTool({ ...standIn, name, key }).value ?? parseTool(standIn).value;
    const definition = JSON.stringify(tool);
    attached.set(path, Object({ row: { id: tool_id, name, draft: definition }, version: { definition } }));
    return false;
  });
  const found = await findAttachments(gateway.store.database, stored);
  return {
    attached: new Map([...attached, ...found.attached]),
    findings: found.findings.filter(({ message }) => !message.startsWith("There is no stored tool")),
  };
}
