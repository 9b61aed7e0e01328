import { DEFAULT_TIMEOUT_SECONDS } from "../../definitions/tool.ts";
import type { Agent, AgentTool } from "../../engine/agent.ts";
import type { Finding } from "../../lib/finding.ts";
import { traitsOf } from "../../tools/registry.ts";

/** A raised timeout is the one sign in a file that its author expects a wait. */
export function silenceFindings(tool: AgentTool, agent: Agent): Finding[] {
  const { messages, hold_audio_url, trigger, config } = tool.definition;
  const seconds = Math.max(tool.timeoutMs / 1000, Number(config.timeout_seconds) || 0);
  const isCovered =
    Boolean(hold_audio_url ?? agent.definition.call_handling?.hold_audio_url) ||
    messages.some(({ type }) => type === "request_start" || type === "request_delayed");
  if (seconds <= DEFAULT_TIMEOUT_SECONDS || isCovered || tool.isAsync || tool.isTerminal || tool.takesLine || trigger)
    return [];
  const message = `The caller may hear silence for ${seconds} s. Add a filler, such as "One moment.", to say as the request starts.`;
  return [{ level: "info", path: "messages", message }];
}

export function riskFindings({ definition }: AgentTool): Finding[] {
  const { config, risk_level } = definition;
  const method = traitsOf(definition).httpMethod?.(config);
  if (method === "GET" && risk_level === undefined) {
    const message =
      'This GET is treated as a write. If it changes nothing, set risk_level to "read", so that it can start early and be retried.';
    return [{ level: "info", path: "risk_level", message }];
  }
  if (risk_level !== "read" || !["PUT", "PATCH", "DELETE"].includes(method ?? "")) return [];
  const message = `A ${method} marked "read" may be started on a guess, repeated or cut off. Set risk_level to "write" or above.`;
  return [{ level: "warning", path: "risk_level", message }];
}

/** A visitor brings no variables. */
export function publicPageFindings({ definition }: Agent): Finding[] {
  const { public_page, start_webhook, required_variables = [], variables = {} } = definition;
  const missing = required_variables.filter((name) => (variables[name] ?? "") === "");
  // Only a webhook in our own format is asked about web conversations.
  if (!public_page || missing.length === 0 || (start_webhook && !start_webhook.protocol)) return [];
  const message = `The public page cannot supply ${missing.join(", ")}, so it fails for every visitor. Give each a starting value in variables, stop requiring it, or remove the page.`;
  return [{ level: "warning", path: "required_variables", message }];
}

export function privacyFindings({ definition }: Agent): Finding[] {
  if (definition.privacy !== "none") return [];
  const needsContent = {
    "call_handling.record": definition.call_handling?.record,
    "analysis.schema": definition.analysis?.schema,
    "post_prompt.prompt": definition.post_prompt?.prompt,
  };
  const message =
    "This has no effect, since privacy is none and no content is kept. Set privacy to redacted to use it.";
  return Object.entries(needsContent).flatMap(([path, isSet]) => (isSet ? { level: "warning", path, message } : []));
}
