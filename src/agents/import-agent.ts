import type { AgentDraft } from "../definitions/agent.ts";
import { GatewayError, invalid } from "../lib/errors.ts";
import { type Finding, hasErrors } from "../lib/finding.ts";
import { isJsonObject, type Json, type JsonObject } from "../lib/json.ts";
import { fetchSource, storedDocument } from "../platforms/agents.ts";
import { expandSourceUrl, sourceFormat } from "../platforms/formats.ts";
import { Drafts } from "../store/drafts.ts";
import { writeImportNotes } from "../store/import-notes.ts";
import type { DraftRow } from "../store/schema/management.ts";
import type { Store } from "../store/store.ts";
import {
  credentialFindings,
  type Deployment,
  deploymentFindings,
  destinationFindings,
  withRemoteSchemas,
} from "./deployment.ts";
import { findAttachments } from "./drafts/attachments.ts";
import {
  type Approved,
  inTransaction,
  publishDraft,
  saveDraft,
  storedCredentialsIn,
  withStoredSecrets,
} from "./drafts/saving.ts";
import { type ImportReport, importReport, notesOf } from "./import-report.ts";
import { type InspectedAgent, type InspectOptions, inspectAgent } from "./inspect-agent.ts";
import { nobody } from "./party.ts";

export interface ImportResult {
  id: string;
  name: string;
  dialect: string | null;
  version_id: string;
  findings: Finding[];
  report: ImportReport;
}

export interface ImportTarget {
  /** The agent to replace, as it was read. */
  over?: DraftRow;
  revise?: InspectOptions["revise"];
  origin?: string;
  /** The only dialect to accept. */
  dialect?: string;
}

/** What the URL of an agent serves now. An agent with no URL is returned as it is. */
export async function inspectSource(deployment: Deployment, own: InspectedAgent): Promise<InspectedAgent> {
  const source = own.definition?.source;
  if (!source) return own;
  const services = { egress: deployment.egress, secrets: await deployment.vault.open([], own.secrets) };
  const { caller } = nobody();
  try {
    return await inspectAgent(await fetchSource(source, caller, {}, services, own.definition?.signing_secret));
  } catch (error) {
    if (!(error instanceof GatewayError)) throw error;
    return {
      ...own,
      dialect: sourceFormat.dialect,
      compiled: undefined,
      findings: [{ level: "error", path: sourceFormat.field, message: error.message }],
    };
  }
}

/**
 * Stores an agent document of any dialect and publishes it, all or nothing.
 * `origin` names where it came from: importing from there again makes a new version of the same agent.
 */
export async function importAgent(deployment: Deployment, document: Json, origin?: string): Promise<ImportResult> {
  const agents = new Drafts(deployment.store.database, "assistant");
  const over = origin === undefined ? undefined : await agents.find(origin, "origin");
  const { row, version_id, dialect, findings, report } = await publishDocument(deployment, document, { over, origin });
  return { id: row.id, name: row.name, dialect, version_id, findings, report };
}

export async function publishDocument(
  deployment: Deployment,
  document: Json,
  { over, revise, origin, dialect }: ImportTarget,
): Promise<Omit<ImportResult, "id" | "name"> & { row: DraftRow }> {
  const { store } = deployment;
  const inspected = await inspectAgent(expandSourceUrl(document), {
    findAttachments: (entries) => findAttachments(store.database, entries),
    complete: (draft, secrets) => withRemoteSchemas(deployment, draft, secrets),
    revise,
  });
  if (dialect && inspected.dialect !== dialect) {
    const message = `It is written in the ${inspected.dialect} format. Use POST /api/v1/assistants/import.`;
    inspected.findings.push({ level: "error", path: "", message });
  }
  const { findings, served } = await findingsForImport(deployment, inspected, over?.id);
  const { assistant } = inspected;
  if (!assistant || hasErrors(findings)) throw invalid("The agent", findings);

  const own = new Set([...inspected.findings, ...served.findings]);
  const lacking = findings.filter((finding) => !own.has(finding));
  const approved = await approvedForm(store, { ...inspected, assistant }, document);
  return inTransaction(store, async (transaction) => {
    const saving = { over, origin, document: approved.document };
    const saved = await saveDraft(store, transaction, "assistant", approved, saving);
    const { row, version } = await publishDraft(transaction, saved, approved);
    await writeImportNotes(transaction, row.id, notesOf(served, document));
    return { row, dialect: served.dialect, version_id: version.id, findings, report: importReport(served, lacking) };
  });
}

/** With those of what its URL serves, if it has one. */
export async function findingsForImport(
  deployment: Deployment,
  inspected: InspectedAgent,
  id: string | undefined,
): Promise<{ findings: Finding[]; served: InspectedAgent }> {
  const findings = [...(await findingsHere(deployment, inspected, id))];
  const served = hasErrors(findings) ? inspected : await inspectSource(deployment, inspected);
  if (served !== inspected) findings.push(...(await findingsHere(deployment, served, id)));
  if (served.definition?.public_page && !inspected.definition?.public_page) {
    const message = "This is ignored, since only the operator may open a page. Set it beside source.";
    findings.push(served.locate({ level: "warning", path: "public_page", message }));
  }
  return { findings, served };
}

export async function approvedForm(
  store: Store,
  inspected: InspectedAgent & { assistant: AgentDraft },
  document: Json,
): Promise<Approved & { document?: JsonObject }> {
  const isStored = inspected.dialect === storedDocument.dialect && isJsonObject(document);
  const stored = isStored ? await storedDocument.withoutSecrets(store, document, inspected.secrets) : undefined;
  const draft = await withStoredSecrets(store, inspected.assistant, inspected.secrets);
  return {
    draft,
    attached: inspected.attached ?? new Map(),
    secrets: stored?.secrets ?? inspected.secrets,
    credentials: await storedCredentialsIn(store.database, draft),
    document: stored?.document,
  };
}

/** The document's own findings, and what this deployment lacks to run it. */
async function findingsHere(
  deployment: Deployment,
  { compiled, findings, secrets, locate }: InspectedAgent,
  id: string | undefined,
): Promise<Finding[]> {
  if (!compiled) return findings;
  const { definition } = compiled.agent;
  const stored = compiled.secretNames.filter((name) => !Object.hasOwn(secrets, name));
  const missing = [
    ...(await destinationFindings(deployment.egress, compiled.destinations)),
    ...(await credentialFindings(deployment.vault, definition, stored)),
    ...(await deploymentFindings(deployment, { definition, compiled, secrets }, { id })),
  ];
  return [...findings, ...missing.map(locate)];
}
