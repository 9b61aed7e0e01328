// Between the ids in a stored definition, and the keys and names that mean the same in any workspace.

import { attachmentsOf, findAttachments, mapAttachments, toolAttachedBy } from "../agents/drafts/attachments.ts";
import type { Attachment } from "../definitions/agent.ts";
import { renameSecrets, secretNamesIn } from "../definitions/secrets/secret-reference.ts";
import type { ToolDefinition } from "../definitions/tool.ts";
import { errorAt, type Finding } from "../lib/finding.ts";
import { isJsonObject, type Json, type JsonObject, mapStrings } from "../lib/json.ts";
import { didYouMean } from "../lib/spelling.ts";
import { readRows } from "../store/rows.ts";
import type { Database } from "../store/schema/tables.ts";
import { normaliseTool } from "../tools/parse-tool.ts";
import { traitsOf } from "../tools/registry.ts";
import type { HeldDraft } from "./holdings.ts";
import { asKey, type Kind } from "./protocol.ts";

/** Something that can be referred to. Those of the folder come first. */
export interface Target {
  kind: Kind;
  key: string;
  id: string;
  /** What else it may be called. */
  names: (string | undefined)[];
}

type Swap = (kind: Kind, reference: string, path: string) => string;

const SECRET_FIELDS = ["credential_id", "oauth_connection_id", "connection_id"];
const FOLDERS = { assistant: "agents", tool: "tools", knowledge_base: "knowledge", document: "knowledge" };

export const wordFor = (kind: Kind): string => (kind === "assistant" ? "agent" : kind.replace("_", " "));
export const folderFor = (kind: Kind): string => FOLDERS[kind];

/** For a tool, or an agent with its tools and squad. It takes a malformed one too. */
function swapReferences(given: Json, swap: Swap, prefix: string = ""): Json {
  if (!isJsonObject(given)) return given;
  if (typeof given.tool_id === "string") return { ...given, tool_id: swap("tool", given.tool_id, `${prefix}tool_id`) };
  const { handoffs, knowledgeBases } = traitsOf({ type: String(given.type).trim().toLowerCase() });
  if (isJsonObject(given.config) && (handoffs || knowledgeBases)) {
    const [kind, fields]: [Kind, RegExp] = handoffs
      ? ["assistant", /^assistant_id$/]
      : ["knowledge_base", /^knowledge_base_ids?$/];
    const config = mapStrings(normaliseTool(given).config ?? {}, (text, field) =>
      fields.test(field) ? swap(kind, text, `${prefix}config.${field}`) : text,
    );
    return { ...given, config };
  }
  const lists = ["tools", "squad"].flatMap((name) => {
    const list = given[name];
    return Array.isArray(list)
      ? [[name, list.map((one, at) => swapReferences(one, swap, `${prefix}${name}[${at}].`))]]
      : [];
  });
  return { ...given, ...Object.fromEntries(lists) };
}

/** The model chooses among destinations by their names, and an id would tell it nothing. */
function withNamedDestinations(given: Json, isKey: (reference: string) => boolean): Json {
  return JSON.parse(JSON.stringify(given), (field, value) =>
    field === "destinations" && Array.isArray(value)
      ? value.map((one) =>
          typeof one?.assistant_id === "string" && isKey(one.assistant_id) ? { name: one.assistant_id, ...one } : one,
        )
      : value,
  );
}

function swapSecrets(given: Json, names: ReadonlyMap<string, string>): Json {
  const rename = (name: string): string => names.get(name) ?? name;
  return mapStrings(given, (text, field) =>
    SECRET_FIELDS.includes(field) ? rename(text) : renameSecrets(text, rename),
  );
}

export class References {
  readonly #database: Database;
  readonly #targets: readonly Target[];
  readonly #byId: Map<string, Target>;
  /** Of credentials and connections, by id. */
  readonly #secretNames = new Map<string, string>();
  readonly #inlineNames = new Map<string, string>();

  private constructor(database: Database, targets: readonly Target[]) {
    this.#database = database;
    this.#targets = targets;
    this.#byId = new Map(targets.toReversed().map((target) => [target.id, target]));
  }

  static async among(database: Database, targets: readonly Target[]): Promise<References> {
    const references = new References(database, targets);
    const rows = [...(await readRows(database, "credentials")), ...(await readRows(database, "connections"))];
    for (const row of rows) {
      const isAlone = (): boolean =>
        rows.every((other) => other === row || other.name !== row.name || Object(other).is_inline);
      if (Object(row).is_inline) references.#inlineNames.set(row.id, row.name);
      else if (/^[\w-]+$/.test(row.name) && isAlone()) references.#secretNames.set(row.id, row.name);
    }
    return references;
  }

  find(kind: Kind, reference: string): Target | undefined {
    const ofKind = this.#targets.filter((target) => target.kind === kind);
    const wanted = asKey(reference);
    const named = ofKind.filter(({ names }) => names.includes(reference));
    return (
      ofKind.find(({ key, id }) => key === wanted || id === reference) ??
      (named.every(({ id }) => id === named[0]?.id) ? named[0] : undefined)
    );
  }

  /** A file's definition with ids for its keys. `held` is what it replaces, whose secrets it may name. */
  toStored(given: Json, held: HeldDraft | undefined, findings: Finding[]): Json {
    const named = withNamedDestinations(given, (reference) => !this.#byId.has(reference));
    const swapped = swapReferences(named, (kind, reference, path) => {
      const target = this.find(kind, reference);
      if (target) return target.id;
      const keys = this.#targets.filter((each) => each.kind === kind).map(({ key }) => key);
      const fix = `Name a file under ${folderFor(kind)}/, without its extension.`;
      findings.push(errorAt(path, `There is no ${wordFor(kind)} "${reference}".${didYouMean(reference, keys)} ${fix}`));
      return reference;
    });
    const aliases = held ? [...this.#aliases(held)] : [];
    return swapSecrets(swapped, new Map(aliases.map(([id, name]) => [name, id])));
  }

  /** Two definitions that run alike are the same in this form. A pinned tool is written out, as versions differ by workspace. */
  async toKeys(draft: JsonObject): Promise<Json> {
    const pinned = attachmentsOf(Object(draft)).filter(([, { pin_mode }]) => pin_mode === "pinned");
    const { attached } = await findAttachments(this.#database, pinned);
    const unpinned = (attachment: Attachment, path: string): Attachment | ToolDefinition => {
      const version = attached.get(path)?.version;
      if (!version) return attachment;
      const { tool_version_id, ...rest } = attachment;
      return attachment.enabled ? toolAttachedBy(attachment, version.definition) : { ...rest, pin_mode: "latest" };
    };
    const keyOf: Swap = (kind, reference) =>
      (
        this.#byId.get(reference) ??
        (kind === "knowledge_base"
          ? this.#targets.find((each) => each.kind === kind && each.names.includes(reference))
          : undefined)
      )?.key ?? reference;
    return swapSecrets(
      swapReferences(pinned.length > 0 ? mapAttachments(Object(draft), unpinned) : draft, keyOf),
      this.#secretNames,
    );
  }

  /** With a name for each secret that was written inline, so that another workspace can be given it. */
  withNamedSecrets(keyed: Json, held: HeldDraft): Json {
    return swapSecrets(keyed, this.#aliases(held));
  }

  #aliases({ key, row }: HeldDraft): Map<string, string> {
    const taken = new Set(this.#secretNames.values());
    const prefix = key.replace(/\W+/g, "_").slice(0, 24);
    const aliases = new Map<string, string>();
    for (const id of secretNamesIn(JSON.parse(row.draft))) {
      const own = this.#inlineNames.get(id);
      const name = own?.startsWith(prefix) ? own : `${prefix}_${own}`;
      if (own !== undefined && !taken.has(name) && ![...aliases.values()].includes(name)) aliases.set(id, name);
    }
    return aliases;
  }
}
