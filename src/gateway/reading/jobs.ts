// Readings that cannot be split into steps. Each takes and gives plain JSON, so that a thread can do it.
import { type AssistantDraft, parseAssistant } from "../../definitions/assistant.ts";
import type { Checked } from "../../definitions/finding.ts";
import type { Json, JsonObject } from "../../definitions/json.ts";
import { parseDocumentText } from "../../dialects/agent-text.ts";
import { type ImportedAgent, importAgent } from "../../dialects/import-agent.ts";
import { liftSecrets, type SecretValues } from "../../dialects/inline-secrets.ts";
import { readSignatures } from "../../dialects/swml/signatures.ts";
import { readToolImport } from "../../dialects/tool-import/tool-import.ts";

export const jobs = {
  document: (text: string): Checked<Json> => parseDocumentText(text),
  agent: (document: Json): ImportedAgent => importAgent(document),
  draft(input: JsonObject): Checked<{ definition: AssistantDraft; secrets: SecretValues }> {
    const { value, findings } = parseAssistant(input);
    return { value: value && liftSecrets(value), findings };
  },
  signatures: readSignatures,
  tools: readToolImport,
};

export type JobName = keyof typeof jobs;
/** An argument on its way to the thread: text, or `[json]`, which crosses faster than its objects would. */
export type Packed = string | [string];
