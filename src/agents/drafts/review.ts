import { type AgentDraft, attachmentSchema, MAX_TOOLS } from "../../definitions/agent.ts";
import { liftSecrets, type SecretValues } from "../../definitions/secrets/inline-secrets.ts";
import { secretNamesIn } from "../../definitions/secrets/secret-reference.ts";
import type { ToolDefinition } from "../../definitions/tool.ts";
import { EgressError } from "../../egress/errors.ts";
import { checkWith, errorAt, type Finding, hasErrors, underPath } from "../../lib/finding.ts";
import { asText, type JsonObject, omit } from "../../lib/json.ts";
import { readPath, splitPath } from "../../lib/path.ts";
import { mapYielding, yieldIfDue } from "../../lib/yield.ts";
import { inlineCredentialId } from "../../store/credentials.ts";
import type { OutboundUrl } from "../../tools/compile-context.ts";
import { parseTool } from "../../tools/parse-tool.ts";
import type { CompiledAgent } from "../compile-agent.ts";
import {
  credentialFindings,
  type Deployment,
  type DeploymentCheck,
  deploymentFindings,
  destinationFindings,
  withRemoteSchemas,
} from "../deployment.ts";
import { compileAndLint } from "../inspect-agent.ts";
import { parseAgent } from "../parse-agent.ts";
import { read } from "../parsing/reading.ts";
import { allErrorsOf, inlineToolsOf, writtenDestinations } from "./all-errors.ts";
import {
  type Attachments,
  attachmentsOf,
  findAttachments,
  type PlacedAttachment,
  resolveAttachments,
} from "./attachments.ts";
import { type Approved, storedCredentialsIn, withStoredSecrets } from "./saving.ts";
import { toolIdsSchema } from "./shorthands.ts";

export interface Review {
  /** Absent when a finding is an error. */
  approved?: Approved & { compiled: CompiledAgent };
  findings: Finding[];
}

export interface ReviewOptions extends DeploymentCheck {
  /** The text of the draft that the input replaces, if any. */
  before?: string;
  /** An attached tool that is not pinned means its draft. */
  withToolDrafts?: boolean;
}

const TOOL_URLS = ["config.url", "server.url"];
const AGENT_URLS = ["server.url", "start_webhook.url", "call_webhook.url", "post_prompt.url", "source.swml_url"];
// Whether these are right depends on the agent that the tool is attached to.
const NEEDS_ITS_AGENT = /^(?:active|rules\.requires_tools|config$)/;

export async function reviewTool(deployment: Deployment, input: JsonObject, options: ReviewOptions): Promise<Review> {
  const parsed = parseTool(input);
  const stored = parsed.value && (await storedForm(deployment, liftSecrets(parsed.value), options));
  const attached = new Map();
  const checked = stored && (await check(deployment, agentAround(stored.draft), attached, stored.secrets, options));
  const own = (checked?.findings ?? []).flatMap(({ path, ...finding }) => {
    const inner = /^tools\[0\]\.?(.*)$/s.exec(path)?.[1];
    const counts = finding.level === "error" || (inner !== undefined && !NEEDS_ITS_AGENT.test(inner));
    return counts ? [{ ...finding, path: inner ?? "" }] : [];
  });
  const compiled = checked?.compiled;
  const declared = compiled?.tools.get(stored?.draft.key ?? "")?.destinations ?? [];
  return conclude(deployment, stored && compiled && { ...stored, attached, compiled }, [
    ...parsed.findings,
    ...own,
    ...(compiled ? [] : await allErrorsOf(input)),
    ...keyFindings(input),
    ...(await referenceFindings(deployment, input, [...declared, ...writtenDestinations(input, TOOL_URLS)], options)),
  ]);
}

export async function reviewAgent(deployment: Deployment, input: JsonObject, options: ReviewOptions): Promise<Review> {
  const parsed = await read("draft", [omit(input, ["tool_ids"])]);
  const stored = parsed.value && (await storedForm(deployment, parsed.value, options));
  const entries = stored ? attachmentsOf(stored.draft) : validAttachmentsOf(input);
  const { attached, findings: ofAttachments } = await findAttachments(
    deployment.store.database,
    entries,
    options.withToolDrafts,
  );
  const checked = stored && (await check(deployment, stored.draft, attached, stored.secrets, options));
  const { compiled, destinations = [], findings = [] } = checked ?? {};

  const inline = inlineToolsOf(input).slice(0, MAX_TOOLS);
  const ofTools = await mapYielding(compiled ? [] : inline, async ([path, tool]) =>
    underPath(path, await allErrorsOf(tool)),
  );
  const written = [...AGENT_URLS, ...inline.flatMap(([path]) => TOOL_URLS.map((url) => `${path}.${url}`))];
  return conclude(deployment, stored && compiled && { ...stored, attached, compiled }, [
    ...parsed.findings,
    ...underPath("tool_ids", checkWith(toolIdsSchema, input.tool_ids ?? []).findings),
    ...ofAttachments,
    ...(await attachedCredentialFindings(deployment, entries, attached)),
    ...findings,
    ...ofTools.flat(),
    ...(await referenceFindings(deployment, input, [...destinations, ...writtenDestinations(input, written)], options)),
  ]);
}

export function refusingDroppedFields(input: JsonObject, review: Review): Review {
  const isIn = (holder: unknown, path: string): boolean => readPath(Object(holder), splitPath(path)) != null;
  const dropped = review.findings
    .filter(({ level, path }) => level === "warning" && isIn(input, path) && !isIn(review.approved?.draft, path))
    .map(({ path, message }) => errorAt(path, message.replace(", ignored.", ".")));
  return review.approved && dropped.length > 0 ? { findings: dropped } : review;
}

/** The draft with references for its secrets, and with the schemas that it leaves to MCP servers. */
async function storedForm<Draft extends object>(
  deployment: Deployment,
  { definition, secrets }: { definition: Draft; secrets: SecretValues },
  { offline }: ReviewOptions,
): Promise<{ draft: Draft; secrets: SecretValues }> {
  const whole = offline ? definition : await withRemoteSchemas(deployment, definition, secrets);
  return { draft: await withStoredSecrets(deployment.store, whole, secrets), secrets };
}

/** Compiles a draft and checks it against the deployment. Paths are those in the draft. */
async function check(
  deployment: Deployment,
  draft: AgentDraft,
  attached: Attachments["attached"],
  inlineSecrets: SecretValues,
  options: ReviewOptions,
): Promise<{ compiled?: CompiledAgent; destinations: OutboundUrl[]; findings: Finding[] }> {
  const resolution = resolveAttachments(draft, attached);
  const { definition, locate } = resolution;
  const { value: compiled, findings } = await compileAndLint(resolution);
  const secrets = Object.fromEntries(
    Object.values(inlineSecrets).map((value) => [inlineCredentialId(deployment.store, value), value]),
  );
  const missing = await deploymentFindings(deployment, { definition, compiled, secrets }, options);
  return {
    compiled,
    destinations: compiled?.destinations.map(locate) ?? [],
    findings: [...findings, ...missing.map(locate)],
  };
}

async function conclude(
  { store }: Deployment,
  candidate: Omit<NonNullable<Review["approved"]>, "credentials"> | undefined,
  found: readonly Finding[],
): Promise<Review> {
  const findings = [...new Map(found.map((finding) => [`${finding.path}\n${finding.message}`, finding])).values()];
  if (!candidate || hasErrors(findings)) return { findings };
  const credentials = await storedCredentialsIn(store.database, candidate.draft);
  return { approved: { ...candidate, credentials }, findings };
}

function agentAround(tool: ToolDefinition): AgentDraft {
  const { value } = parseAgent({
    name: tool.name,
    caller_identity: { enabled: true },
    opening_hours: { weekly: {} },
    time_zone: "UTC",
  });
  if (!value) throw new TypeError("A tool's name is also an assistant's.");
  return { ...value, tools: [tool] };
}

function validAttachmentsOf(input: JsonObject): PlacedAttachment[] {
  return attachmentsOf(Object(input))
    .slice(0, MAX_TOOLS)
    .flatMap(([path, entry]): PlacedAttachment[] => {
      const { value } = checkWith(attachmentSchema, entry);
      return value ? [[path, value]] : [];
    });
}

async function attachedCredentialFindings(
  { vault }: Deployment,
  entries: PlacedAttachment[],
  attached: Attachments["attached"],
): Promise<Finding[]> {
  const found = await mapYielding(entries, async ([path, { enabled }]) => {
    const { row, version } = (enabled && attached.get(path)) || {};
    const tool: JsonObject = JSON.parse(version?.definition ?? row?.draft ?? "{}");
    return underPath(path, await credentialFindings(vault, tool, secretNamesIn(tool)));
  });
  return found.flat();
}

/** Imported tools may have hyphens in their names; CallAgent's API takes none. */
function keyFindings({ key }: JsonObject): Finding[] {
  const message = "Use letters, digits and underscores, starting with a letter or underscore.";
  return typeof key === "string" && key.includes("-") ? [{ level: "error", path: "key", message }] : [];
}

/**
 * Hosts that do not resolve and credentials that are not set. Each is an error when it is first written,
 * and a warning after, so that one failing look-up does not block every other edit.
 */
async function referenceFindings(
  { egress, vault }: Deployment,
  input: JsonObject,
  destinations: OutboundUrl[],
  { before = "", offline }: ReviewOptions,
): Promise<Finding[]> {
  await yieldIfDue();
  const knownHosts = new Set(before.toLowerCase().match(/(?<="https?:\/\/)[^/?#"]+/g));
  const isNew = ({ url, path }: OutboundUrl): boolean => {
    const written = asText(readPath(input, splitPath(path)));
    // CallAgent does not resolve a templated URL until the call runs.
    return written !== "" && !written.includes("{{") && !knownHosts.has(url.host);
  };
  const known = new Set(before === "" ? [] : secretNamesIn(JSON.parse(before)));
  await yieldIfDue();
  const byUrlAlone = {
    async refusalOf(url: URL): Promise<EgressError | undefined> {
      const refusal = egress.policy.refuseUrl(url);
      return refusal === undefined ? undefined : new EgressError("blocked", refusal);
    },
  };
  return [
    ...(await destinationFindings(offline ? byUrlAlone : egress, destinations, (at) =>
      isNew(at) ? "error" : "warning",
    )),
    ...(await credentialFindings(vault, input, secretNamesIn(input), (name) =>
      known.has(name) ? "warning" : "error",
    )),
  ];
}
