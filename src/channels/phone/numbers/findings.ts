import type { AgentDefinition } from "../../../definitions/agent.ts";
import { type DialTarget, parseDialTarget } from "../../../definitions/dial-target.ts";
import type { NumberSettings } from "../../../definitions/phone-number.ts";
import type { ToolDefinition } from "../../../definitions/tool.ts";
import { errorAt, type Finding, warningAt } from "../../../lib/finding.ts";
import { traitsOf } from "../../../tools/registry.ts";
import { carriers } from "../carriers/index.ts";

const TARGET_NAMES: Record<DialTarget["kind"], string> = {
  number: "a number",
  sip: "a SIP URI",
  extension: "a bare extension",
  queue: "a queue",
};

/** Undefined if the carrier can send a live call there. */
export function transferObstacle({ carrier }: NumberSettings, kind: DialTarget["kind"]): string | undefined {
  const { label, can } = carriers[carrier];
  if (can.transfersTo.length === 0) return `${label} cannot transfer a live phone call.`;
  return can.transfersTo.includes(kind) ? undefined : `${label} cannot transfer to ${TARGET_NAMES[kind]}.`;
}

export function numberFindings(
  settings: NumberSettings,
  isPublished: boolean,
  publicUrl: string | undefined,
): Finding[] {
  const findings: Finding[] = [];
  const fallback = parseDialTarget(settings.fallback_destination ?? "");
  const obstacle = fallback && transferObstacle(settings, fallback.kind);
  if (obstacle) findings.push(errorAt("fallback_destination", `${obstacle} Remove this, or change it.`));
  if (fallback?.kind === "number" && fallback.number === settings.number)
    findings.push(errorAt("fallback_destination", "That is this very number. Give another."));
  if (!isPublished) findings.push(warningAt("assistant_id", "The assistant cannot take calls until it is published."));
  if (!publicUrl && carriers[settings.carrier].usesWebhooks)
    findings.push(
      warningAt(
        "",
        "A carrier cannot reach this gateway. Set CALLWRIGHT_PUBLIC_URL to the gateway's public HTTPS address.",
      ),
    );
  return findings;
}

/** Warns of each tool that the carrier of one of these numbers cannot serve. */
export function carrierFindings({ tools }: AgentDefinition, numbers: readonly NumberSettings[]): Finding[] {
  const canText = numbers.some(({ carrier }) => carriers[carrier].can.sms);
  const obstaclesTo = (tool: ToolDefinition, settings: NumberSettings): string[] => {
    const { label, can } = carriers[settings.carrier];
    const { sms, sipRequests, transfersTo = [] } = traitsOf(tool).carrierNeeds?.(tool.config) ?? {};
    if (sms && !canText) return [`${label} cannot send a text.`];
    if (sipRequests && !can.sipRequests) return [`${label} passes no SIP requests on.`];
    return [...new Set(transfersTo.flatMap((kind) => transferObstacle(settings, kind) ?? []))];
  };
  return tools.flatMap((tool, index) =>
    numbers.flatMap((settings) =>
      obstaclesTo(tool, settings).map((obstacle) =>
        warningAt(`tools[${index}]`, `${obstacle} So "${tool.key}" fails on calls of ${settings.number}.`),
      ),
    ),
  );
}
