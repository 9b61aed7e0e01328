import * as z from "zod";

export const apiKeySchema = z.object({
  id: z.string(),
  name: z.string(),
  scope: z.enum(["admin", "sessions", "read"]),
  /** The key's last characters, to recognise it by. */
  hint: z.string(),
  requests_per_minute: z.int().nullable(),
  created_at: z.iso.datetime(),
});

/** A tool or an agent: the draft that is edited, and which version is published. */
export type DraftRow = {
  id: string;
  name: string;
  /** The file or URL that `serve` loaded it from, or `push:` and its id. */
  origin: string | null;
  draft: string;
  /** The same in Telenow's format, if it was written in that. */
  document: string | null;
  /** Counts the changes to the draft. */
  revision: number;
  published_version_id: string | null;
  published_version: number | null;
  published_revision: number | null;
  /** The published version's `public_page.slug`. */
  slug: string | null;
  created_at: string;
  updated_at: string;
};

export type VersionRow = {
  id: string;
  owner_id: string;
  version: number;
  /** Self-contained: what runs. */
  definition: string;
  /** What was written, if it has attachments and so differs. */
  draft: string | null;
  document: string | null;
  created_at: string;
};

/** A share of an agent's new calls goes to the candidate, and the rest to the control, which is the published version. */
export const experimentSchema = z.object({
  id: z.string(),
  assistant_id: z.string(),
  control_version_id: z.string(),
  control_version: z.int(),
  candidate_version_id: z.string(),
  candidate_version: z.int(),
  /** The candidate's share, in ten-thousandths. */
  basis_points: z.int(),
  /** `superseded`: a third version was published. */
  status: z.enum(["running", "promoted", "rolled_back", "superseded"]),
  created_at: z.iso.datetime(),
  ended_at: z.iso.datetime().nullable(),
});
export type ExperimentRow = z.infer<typeof experimentSchema>;

export interface ManagementTables {
  api_keys: z.infer<typeof apiKeySchema> & { hash: string };
  assistants: DraftRow & { import_notes?: string | null };
  assistant_versions: VersionRow;
  experiments: ExperimentRow;
  tools: DraftRow;
  tool_versions: VersionRow;
  /** What the last push had for an agent, a tool, a knowledge base or a document. */
  folder_items: {
    item_id: string;
    key: string;
    path: string;
    /** Of the file, and of the item as the push left it. */
    digest: string;
    state: string;
    /** 1 if a push made it. No other is ever pruned. */
    is_made: number;
    /** Where the workspace's values went. */
    uses: string;
    /** A document's file, in base64. */
    source: string | null;
  };
}
