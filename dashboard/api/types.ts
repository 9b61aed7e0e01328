// The API's replies. Only types come from src/, so none of the gateway's code is bundled.
import type { Attachment } from "../../src/definitions/agent.ts";
import type { Finding as ApiFinding } from "../../src/lib/finding.ts";
import type { SessionRecord as StoredRecord } from "../../src/store/sessions/session-records.ts";

export type { ApiKey } from "../../src/auth/api-keys.ts";
export type { Timings, TranscriptLine } from "../../src/definitions/record.ts";
export type { Attempt, ToolCall } from "../../src/definitions/tool-call.ts";
export type { CheckResult, DoctorReport } from "../../src/doctor/report.ts";
export type { ListedSession } from "../../src/store/sessions/session-records.ts";

/** One that was read from a vendor's report has no cost. */
export type SessionRecord = Omit<StoredRecord, "cost"> & Partial<Pick<StoredRecord, "cost">>;

export interface Finding extends ApiFinding {
  /** Another screen, on which it is mended. */
  screen?: [href: string, name: string];
}

/** What a form edits: JSON whose shape only a schema knows. */
export type Values = Record<string, unknown>;

export type DraftKind = "assistants" | "tools";

export interface Draft extends Values {
  id: string;
  name: string;
  description?: string;
  revision: number;
  origin: string | null;
  has_unpublished_changes: boolean;
  published_version: number | null;
  updated_at: string;
}

export interface Tool extends Draft {
  key: string;
  type: string;
  risk_level: string;
}

export type ToolEntry = Partial<Attachment> & Values;

export interface Agent extends Draft {
  tools: ToolEntry[];
  caller_identity?: { enabled: boolean; label?: string };
  public_page?: { slug: string };
  required_variables?: string[];
}

export interface Version extends Values {
  id: string;
  version: number;
  is_published: boolean;
  created_at: string;
}

export interface Named {
  id: string;
  name: string;
}

export function isValues(value: unknown): value is Values {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export const valuesIn = (value: unknown): Values => (isValues(value) ? value : {});
export const listIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const textIn = (value: unknown): string => (typeof value === "string" ? value : "");
