import { randomBytes } from "node:crypto";
import { type Workspace, workspaceSettingsSchema } from "../definitions/workspace.ts";
import { notFound } from "../lib/errors.ts";
import { WorkQueue } from "../lib/work-queue.ts";
import { reloadOnChange } from "../store/cluster/cluster.ts";
import { scoped } from "../store/database/scope.ts";
import { deleteRows, insertRow, listRows, type PageRequest, readRows, updateRows } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import { deleteSetupNotes } from "../store/workspaces.ts";

/** A workspace's own keys and addresses of providers, by the names that they have in the environment. */
export type ProviderVariables = Readonly<Record<string, string>>;

export interface StoredWorkspace {
  workspace: Workspace;
  variables: ProviderVariables;
}

/** Every workspace's settings, in memory and the same on each node. */
export class Workspaces {
  /** Runs on every node, when a workspace has changed or is gone. */
  onChange: (id: string) => unknown = () => {};
  readonly #store: Store;
  readonly #known = new Map<string, StoredWorkspace & { text: string }>();
  /** Serialises reloads, or a slow one would bring an earlier state back. */
  readonly #loads = new WorkQueue();

  constructor(store: Store) {
    this.#store = store;
    reloadOnChange(store.cluster, "workspaces", (id) => this.load(typeof id === "string" ? id : undefined));
  }

  get count(): number {
    return this.#known.size;
  }

  get all(): Workspace[] {
    return [...this.#known.values()].map(({ workspace }) => workspace);
  }

  find(id: string): StoredWorkspace | undefined {
    return this.#known.get(id);
  }

  get(id: string): StoredWorkspace {
    const found = this.#known.get(id);
    if (!found) throw notFound("workspace", id);
    return found;
  }

  /** Catches up with the store, for one workspace or for all. */
  async load(only?: string): Promise<void> {
    const changed = await this.#loads.run(() => this.#read(only));
    await Promise.all(changed.map((id) => this.onChange(id)));
  }

  list(page: PageRequest): Promise<{ id: string; created_at: string }[]> {
    return listRows(this.#store.database, "workspaces", page);
  }

  /** `fill` gets a workspace that has the defaults, and no name. */
  async create(fill: (blank: StoredWorkspace) => StoredWorkspace): Promise<StoredWorkspace> {
    // It is in every row and most indexes, so it is shorter than a UUID.
    const own = { id: `ws_${randomBytes(8).toString("hex")}`, created_at: new Date().toISOString() };
    const workspace = { ...own, ...workspaceSettingsSchema.omit({ name: true }).parse({}), name: "" };
    const columns = this.#columnsOf(fill({ workspace, variables: {} }));
    await insertRow(this.#store.database, "workspaces", { ...own, status: "active", ...columns });
    await this.#publish(own.id);
    return this.get(own.id);
  }

  /** `change` gets the workspace as it is stored, and no other change runs meanwhile. */
  update(id: string, change: (current: StoredWorkspace) => StoredWorkspace): Promise<StoredWorkspace> {
    const { database, cluster } = this.#store;
    return cluster.exclusively(`workspace:${id}`, async () => {
      await this.load(id);
      await updateRows(database, "workspaces", { id, status: "active" }, this.#columnsOf(change(this.get(id))));
      await this.#publish(id);
      return this.get(id);
    });
  }

  /** From now on it does not exist for anyone, and has no keys or members. Its other rows are still to be deleted. */
  async retire(id: string): Promise<void> {
    const tombstone = {
      status: "deleting",
      settings: "{}",
      sealed: null,
      created_at: new Date().toISOString(),
    } as const;
    const own = scoped(this.#store.database, id);
    await own.transaction().execute(async (transaction) => {
      await updateRows(transaction, "workspaces", { id }, tombstone);
      for (const table of ["api_keys", "members"] as const) await deleteRows(transaction, table, {});
      await deleteSetupNotes(transaction, id);
    });
    await this.#publish(id);
  }

  #columnsOf({ workspace, variables }: StoredWorkspace): { settings: string; sealed: string } {
    const { id: _id, created_at: _created, ...settings } = workspace;
    return { settings: JSON.stringify(settings), sealed: this.#store.keyring.seal(JSON.stringify(variables)) };
  }

  async #publish(id: string): Promise<void> {
    await Promise.all([this.load(id), this.#store.cluster.announce("workspaces", id)]);
  }

  /** Resolves to the ids of those that have changed. */
  async #read(only: string | undefined): Promise<string[]> {
    const { database, keyring } = this.#store;
    const rows = await readRows(database, "workspaces", { status: "active", ...(only && { id: only }) });
    const stored = new Set(rows.map(({ id }) => id));
    const changed = (only ? [only] : [...this.#known.keys()]).filter((id) => !stored.has(id) && this.#known.delete(id));
    for (const { id, created_at, settings, sealed } of rows) {
      const text = `${settings}${sealed}`;
      if (this.#known.get(id)?.text === text) continue;
      const workspace = { id, ...workspaceSettingsSchema.parse(JSON.parse(settings)), created_at };
      this.#known.set(id, { workspace, variables: sealed ? JSON.parse(keyring.open(sealed)) : {}, text });
      changed.push(id);
    }
    return changed;
  }
}
