import { type AssistantDraft, parseAssistant } from "../definitions/assistant.ts";
import { type Finding, hasErrors } from "../definitions/finding.ts";
import { isJsonObject, type Json } from "../definitions/json.ts";
import { type Dialect, Translation } from "./dialect.ts";
import { liftSecrets, type SecretValues } from "./inline-secrets.ts";
import { native } from "./native.ts";
import { swml } from "./swml/swml.ts";
import { telenow } from "./telenow/telenow.ts";

/** In the order in which they are tried. */
const dialects: readonly Dialect[] = [swml, telenow, native];

export interface ImportedAgent {
  dialect: string | null;
  /** Absent when a finding is an error. Holds references in place of secrets. */
  assistant?: AssistantDraft;
  secrets: SecretValues;
  findings: Finding[];
  /** Gives a later finding about `assistant` its path in the file. */
  locate(finding: Finding): Finding;
}

/** Reads a parsed agent file of any dialect. */
export function importAgent(given: Json): ImportedAgent {
  // A saved API reply wraps the agent.
  const document = isJsonObject(given) && isJsonObject(given.data) && !("name" in given) ? given.data : given;
  const translation = new Translation();
  const locate = (finding: Finding): Finding => translation.locate(finding);
  const dialect = isJsonObject(document) ? dialects.find((candidate) => candidate.recognises(document)) : undefined;
  if (!dialect || !isJsonObject(document)) {
    const message = `It is no agent file that Callwright knows. Expected ${dialects.map(({ expects }) => expects).join("; or ")}.`;
    return { dialect: null, secrets: {}, findings: [{ level: "error", path: "", message }], locate };
  }

  dialect.translate(document, translation);
  // The round trip drops the fields that a dialect left undefined.
  const parsed = translation.assistant && parseAssistant(JSON.parse(JSON.stringify(translation.assistant)));
  const findings = [...translation.findings, ...(parsed?.findings.map(locate) ?? [])];
  if (!parsed?.value || hasErrors(findings)) return { dialect: dialect.name, secrets: {}, findings, locate };
  const { definition, secrets } = liftSecrets(parsed.value);
  return { dialect: dialect.name, assistant: definition, secrets, findings, locate };
}
