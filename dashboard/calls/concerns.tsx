import type { ReactNode } from "react";
import type { ReviewedSession } from "../../src/store/sessions/session-troubles.ts";
import { Badge, type Tone } from "../ui/badge.tsx";
import { BAD_ENDINGS, checkName } from "./wording.ts";

const SHOWN = 3;
const FAILED_CHECKS = ["model_failed", "speech_failed"];

/** By name, the worst first. */
export function concernsOf({ concerns = [], tool_failures, end_reason }: ReviewedSession): Map<string, Tone> {
  const named = (prefix: string): string[] =>
    concerns.filter((concern) => concern.startsWith(prefix)).map((concern) => concern.slice(prefix.length));
  const checks = named("check:");
  const found = new Map<string, Tone>();
  if (tool_failures?.unknown) found.set(checkName("write_in_doubt"), "alarm");
  const failures = [
    BAD_ENDINGS[end_reason ?? ""]?.[0] ?? [],
    checks.filter((name) => FAILED_CHECKS.includes(name)).map(checkName),
  ].flat();
  if (failures.length === 0 && concerns.includes("failed")) failures.push("Failed");
  if (tool_failures?.failed) failures.push("Tool failed");
  for (const name of [...failures, ...named("verdict:").map((name) => `Missed: ${name}`)]) found.set(name, "bad");
  for (const name of checks.map(checkName)) if (!found.has(name)) found.set(name, "warn");
  return found;
}

/** What went wrong in a conversation of a list. */
export function Concerns({ of }: { of: ReviewedSession }): ReactNode {
  const all = [...concernsOf(of)];
  return (
    <>
      {all.slice(0, SHOWN).map(([name, tone]) => (
        <Badge key={name} tone={tone}>
          {name}
        </Badge>
      ))}
      {all.length > SHOWN && <Badge>{all.length - SHOWN} more</Badge>}
    </>
  );
}
