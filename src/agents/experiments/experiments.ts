import { randomUUID } from "node:crypto";
import type { AgentDefinition } from "../../definitions/agent.ts";
import { GatewayError, notFound } from "../../lib/errors.ts";
import type { Finding } from "../../lib/finding.ts";
import { Drafts } from "../../store/drafts.ts";
import { findRunningExperiment } from "../../store/experiments.ts";
import { findRow, insertRow, updateRows } from "../../store/rows.ts";
import type { DraftRow, ExperimentRow, VersionRow } from "../../store/schema/management.ts";
import type { Database } from "../../store/schema/tables.ts";
import type { Deployment } from "../deployment.ts";
import { Editor } from "../drafts/editor.ts";
import { managedAgents } from "../drafts/kinds.ts";
import { definitionToPublish, inTransaction } from "../drafts/saving.ts";
import type { ModelSource } from "../versions.ts";
import { WHOLE_SHARE } from "./split.ts";

/** A caller gets these from the published version, before any version is chosen. */
const READ_BEFORE_THE_CALL: Record<string, (definition: AgentDefinition) => unknown> = {
  public_page: ({ public_page }) => public_page,
  "call_handling.machine_detection": ({ call_handling }) => call_handling?.machine_detection,
};

const conflict = (problem: string, fix: string): GatewayError => new GatewayError("conflict", { problem, fix });

/** Makes one request's change to an agent's experiments. Each is one transaction, which every node's next call sees. */
export class Experiments {
  readonly #deployment: Deployment & { models: ModelSource };
  readonly #agentId: string;
  readonly #editor: Editor;
  readonly #findings: Finding[];

  constructor(deployment: Deployment & { models: ModelSource }, agentId: string, findings: Finding[]) {
    this.#deployment = deployment;
    this.#agentId = agentId;
    this.#editor = new Editor(deployment, managedAgents, findings);
    this.#findings = findings;
  }

  async get(id: string, database: Database = this.#deployment.store.database): Promise<ExperimentRow> {
    const experiment = await findRow(database, "experiments", { id, assistant_id: this.#agentId });
    if (!experiment) throw notFound("experiment", id);
    return experiment;
  }

  /** `wanted` is a version's number or id, or `draft`, which becomes a version without being published. */
  start(wanted: string, share: number): Promise<ExperimentRow> {
    const editor = this.#editor;
    return editor.withRow({ id: this.#agentId }, async (read) => {
      const existing = wanted === "draft" ? undefined : await editor.version(read, wanted);
      const approved = editor.approve(
        await editor.review(existing?.definition ?? read.draft, { id: read.id, withToolDrafts: true }),
      );
      // A call that cannot start leaves no record, so the comparison would never show this fault.
      if ("tools" in approved.draft) this.#deployment.models.create(approved.draft.model);
      return this.#change(async (transaction, drafts, row) => {
        const running = await findRunningExperiment(transaction, row.id);
        if (running) throw conflict(`The experiment ${running.id} is running.`, "Promote it or roll it back first.");
        const control = await drafts.findVersion(row.id, row.published_version_id ?? "");
        if (!control) throw conflict("The assistant has no published version to compare with.", "Publish it first.");
        const candidate = existing ?? (await drafts.addVersion(read, await definitionToPublish(transaction, approved)));
        if (candidate.definition === control.definition)
          throw conflict("That is the same as the published version.", "Change the draft, or name another version.");
        this.#warnOfUntried(control, candidate);
        const experiment: ExperimentRow = {
          id: randomUUID(),
          assistant_id: row.id,
          control_version_id: control.id,
          control_version: control.version,
          candidate_version_id: candidate.id,
          candidate_version: candidate.version,
          basis_points: Math.round(share * WHOLE_SHARE),
          status: "running",
          created_at: new Date().toISOString(),
          ended_at: null,
        };
        await insertRow(transaction, "experiments", experiment);
        return experiment;
      });
    });
  }

  setShare(id: string, share: number): Promise<ExperimentRow> {
    return this.#change(async (transaction) => {
      assertRunning(await this.get(id, transaction));
      await updateRows(transaction, "experiments", { id }, { basis_points: Math.round(share * WHOLE_SHARE) });
      return this.get(id, transaction);
    });
  }

  /** Publishes the candidate. The draft stays as it is. */
  promote(id: string): Promise<ExperimentRow> {
    return this.#change(async (transaction, drafts, row) => {
      const experiment = await this.get(id, transaction);
      if (experiment.status === "promoted" && row.published_version_id === experiment.candidate_version_id)
        return experiment;
      assertRunning(experiment);
      await this.#publish(drafts, row, experiment.candidate_version_id);
      return this.get(id, transaction);
    });
  }

  /** Gives all new calls to the control again, also after a promotion. */
  async rollBack(id: string): Promise<ExperimentRow> {
    const editor = this.#editor;
    const before = await this.get(id);
    // Nothing has kept the control's credentials from being deleted since.
    if (before.status === "promoted") {
      const control = await editor.version(await editor.drafts.get(this.#agentId), before.control_version_id);
      editor.approve(await editor.review(control.definition, { offline: true, id: this.#agentId }));
    }
    return this.#change(async (transaction, drafts, row) => {
      const experiment = await this.get(id, transaction);
      const { status, candidate_version_id, control_version_id, ended_at } = experiment;
      if (status === "rolled_back") return experiment;
      const isUndoable =
        status === "promoted" &&
        row.published_version_id === candidate_version_id &&
        !(await findRunningExperiment(transaction, row.id));
      if (isUndoable) await this.#publish(drafts, row, control_version_id);
      else if (status !== "running")
        throw conflict(
          "The assistant has been published again, or has another experiment, since this one.",
          `Restore version ${experiment.control_version} and publish it.`,
        );
      const ending = { status: "rolled_back" as const, ended_at: ended_at ?? new Date().toISOString() };
      await updateRows(transaction, "experiments", { id }, ending);
      return { ...experiment, ...ending };
    });
  }

  /** The agent is read inside the transaction, as another node may have published or deleted it. */
  #change<Result>(work: (transaction: Database, drafts: Drafts, row: DraftRow) => Promise<Result>): Promise<Result> {
    return inTransaction(this.#deployment.store, async (transaction) => {
      const drafts = new Drafts(transaction, "assistant");
      return work(transaction, drafts, await drafts.get(this.#agentId));
    });
  }

  async #publish(drafts: Drafts, row: DraftRow, versionId: string): Promise<void> {
    const version = await drafts.findVersion(row.id, versionId);
    if (!version) throw notFound("assistant version", versionId);
    const { public_page }: AgentDefinition = JSON.parse(version.definition);
    await drafts.makePublished(row, version, public_page?.slug);
    if (!row.origin) return;
    const message = `It is served from ${row.origin}, which replaces this version when it is next loaded. Make the change there too.`;
    this.#findings.push({ level: "warning", path: "", message });
  }

  #warnOfUntried(...versions: VersionRow[]): void {
    const definitions: AgentDefinition[] = versions.map(({ definition }) => JSON.parse(definition));
    for (const [path, read] of Object.entries(READ_BEFORE_THE_CALL)) {
      if (new Set(definitions.map((definition) => JSON.stringify(read(definition)))).size === 1) continue;
      const message = "The published version's setting applies to all calls until the candidate is promoted.";
      this.#findings.push({ level: "warning", path, message });
    }
  }
}

function assertRunning({ status }: ExperimentRow): void {
  if (status !== "running") throw conflict(`The experiment has ended: it is ${status}.`, "Start another.");
}
