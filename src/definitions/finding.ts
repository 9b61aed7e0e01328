import { z } from "zod";
import { joinPath } from "./path.ts";

export const findingSchema = z.object({
  /** `error`: it cannot work. `warning`: it is ignored, or is likely a mistake. `info`: advice. */
  level: z.enum(["error", "warning", "info"]),
  path: z.string(),
  message: z.string(),
});
export type Finding = z.infer<typeof findingSchema>;

export function hasErrors(findings: readonly Finding[]): boolean {
  return findings.some((finding) => finding.level === "error");
}

export function underPath(prefix: string, findings: readonly Finding[]): Finding[] {
  if (prefix === "") return [...findings];
  return findings.map((finding) => {
    const separator = finding.path === "" || finding.path.startsWith("[") ? "" : ".";
    return { ...finding, path: `${prefix}${separator}${finding.path}` };
  });
}

export function describeFinding({ path, message }: Finding): string {
  return path === "" ? message : `${path}: ${message}`;
}

export function findingsFromIssues(issues: readonly z.core.$ZodIssue[]): Finding[] {
  return issues.map((issue) => ({ level: "error", path: joinPath(issue.path), message: issue.message }));
}

export interface Checked<T> {
  /** Absent when a finding is an error. */
  value?: T;
  findings: Finding[];
}

const plainMessages: z.core.$ZodErrorMap = (issue) =>
  issue.input === undefined && issue.code !== "custom" ? "Required; add this field." : undefined;

/** Parses with a schema of strict objects, but reports each unknown key as an ignored field instead of failing. */
export function checkWith<T>(schema: z.ZodType<T>, input: unknown): Checked<T> {
  const parsed = schema.safeParse(input, { error: plainMessages });
  if (parsed.success) return { value: parsed.data, findings: [] };

  const unknownKeys = parsed.error.issues.flatMap((issue) =>
    issue.code === "unrecognized_keys" ? issue.keys.map((key) => [...issue.path, key]) : [],
  );
  const trimmed = structuredClone(input);
  const ignored = unknownKeys.filter((path) => removeAt(trimmed, path));
  if (ignored.length === 0) return { findings: findingsFromIssues(parsed.error.issues) };

  const retried = checkWith(schema, trimmed);
  const warnings = ignored.map(
    (path): Finding => ({
      level: "warning",
      path: joinPath(path),
      message: "Unknown field, ignored. Check its spelling.",
    }),
  );
  return { ...retried, findings: [...warnings, ...retried.findings] };
}

function removeAt(root: unknown, path: readonly PropertyKey[]): boolean {
  const parent = path.slice(0, -1).reduce((value, key) => Object(value)[key], root);
  const key = path.at(-1) ?? "";
  return Object.hasOwn(Object(parent), key) && delete Object(parent)[key];
}
