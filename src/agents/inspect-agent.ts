import type { AgentDefinition, AgentDraft } from "../definitions/agent.ts";
import { leadsNowhere } from "../engine/flow/findings.ts";
import { type Checked, type Finding, hasErrors } from "../lib/finding.ts";
import { isJsonObject, type Json, omit } from "../lib/json.ts";
import { type ImportedAgent, located } from "../platforms/formats.ts";
import { type CompiledAgent, compileAgent } from "./compile-agent.ts";
import {
  type Attachments,
  attachmentsOf,
  type PlacedAttachment,
  type Resolution,
  resolveAttachments,
} from "./drafts/attachments.ts";
import { ADDED_BY_API, withAttachmentsSpelledOut } from "./drafts/shorthands.ts";
import { lintAgent } from "./lint/lint.ts";
import { read } from "./parsing/reading.ts";
import { checkSquad } from "./squad.ts";

export interface InspectedAgent extends ImportedAgent {
  /** Gives a later finding about `definition` its path in the file. */
  locate(finding: Finding): Finding;
  /** Present whenever the file could be read, even if it has errors. */
  definition?: AgentDefinition;
  /** Absent when a finding is an error. */
  compiled?: CompiledAgent;
  /** The stored tools that its attachments name. */
  attached?: Attachments["attached"];
}

export interface InspectOptions {
  /** Looks attachments up. Without it, each is left out with a warning. */
  findAttachments?(entries: PlacedAttachment[]): Promise<Attachments>;
  /** Adds what the document cannot express. */
  revise?(draft: AgentDraft): AgentDraft;
  /** Fills in what the document leaves to remote servers. */
  complete?(draft: AgentDraft, secrets: ImportedAgent["secrets"]): Promise<AgentDraft>;
}

/** Reads and compiles an agent document of any dialect, offline. Findings have their paths in the document. */
export async function inspectAgent(document: Json, options: InspectOptions = {}): Promise<InspectedAgent> {
  const imported = await read("agent", [withoutApiForms(document)]);
  const locate = (finding: Finding): Finding => located(finding, imported.origins);
  if (!imported.assistant) return { ...imported, locate };

  const written = options.revise?.(imported.assistant) ?? imported.assistant;
  const draft = (await options.complete?.(written, imported.secrets)) ?? written;
  const { attached, findings: ofAttachments } = await (options.findAttachments ?? leaveOut)(attachmentsOf(draft));
  const resolution = resolveAttachments(draft, attached);
  const compiled = await compileAndLint(resolution);
  const findings = [...imported.findings, ...[...ofAttachments, ...compiled.findings].map(locate)];
  return {
    ...imported,
    assistant: draft,
    attached,
    definition: resolution.definition,
    findings,
    compiled: hasErrors(findings) ? undefined : compiled.value,
    locate: (finding) => locate(resolution.locate(finding)),
  };
}

/** Findings have their paths in the draft that was resolved. */
export async function compileAndLint({ definition, disabled, locate }: Resolution): Promise<Checked<CompiledAgent>> {
  const { value, findings } = await compileAgent(definition);
  // A step may go on listing a tool while that is disabled.
  const matters = ({ message }: Finding): boolean =>
    !disabled.some((key) => message.startsWith(leadsNowhere("tool", key)));
  const squad = await checkSquad(definition);
  const whole = value && { ...value, destinations: [...value.destinations, ...squad.destinations] };
  return {
    value: hasErrors(squad.findings) ? undefined : whole,
    findings: [...findings, ...squad.findings, ...(value ? await lintAgent(value.agent) : [])]
      .filter(matters)
      .map(locate),
  };
}

/** A native file may be written as for the assistants API, or saved from it. */
function withoutApiForms(given: Json): Json {
  const saved = [given, Object(given).data].find((value) => isJsonObject(value) && "published_version_id" in value);
  const document = saved ? omit(saved, ADDED_BY_API) : given;
  return isJsonObject(document) ? withAttachmentsSpelledOut(document, false) : document;
}

async function leaveOut(entries: PlacedAttachment[]): Promise<Attachments> {
  const findings = entries.map(
    ([path, { tool_id }]): Finding => ({
      level: "warning",
      path: `${path}.tool_id`,
      message: `The stored tool "${tool_id}" is left out here. Only the gateway that stores it can read it.`,
    }),
  );
  return { attached: new Map(), findings };
}
