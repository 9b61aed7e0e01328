// An agent in Telenow's format can be edited through either API, and each keeps what the other has set.

import { isDeepStrictEqual } from "node:util";
import { type Attachments, toolAttachedBy } from "../../agents/drafts/attachments.ts";
import { mergePatch } from "../../agents/drafts/shorthands.ts";
import { type AgentDraft, isAttachment } from "../../definitions/agent.ts";
import type { ToolDefinition } from "../../definitions/tool.ts";
import { isJsonObject, type Json, type JsonObject, omit } from "../../lib/json.ts";
import { readPath, splitPath } from "../../lib/path.ts";
import { mapYielding, yieldIfDue } from "../../lib/yield.ts";
import { Translation } from "../common/translation.ts";
import { nativeSpecOf, translateTool } from "./tool.ts";

/** Native fields, and where a Telenow document has each as it is. */
const PLACES = {
  name: "name",
  description: "description",
  system_prompt: "systemPrompt",
  first_message: "telephonyConfig.agentMsg",
  language: "sttConfig.language",
  "model.provider": "llmProvider",
  "model.name": "llmModel",
  "model.temperature": "llmConfig.temperature",
  "model.max_tokens": "llmConfig.maxTokens",
  "model.base_url": "llmConfig.baseUrl",
  "model.api_key": "llmConfig.apiKey",
  "transcriber.provider": "sttProvider",
  "transcriber.name": "sttModel",
  "voice.provider": "ttsProvider",
  "voice.name": "ttsVoice",
  "voice.model": "ttsModel",
  "call_handling.max_duration_seconds": "sessionConfig.maxDuration",
  "call_handling.record": "telephonyConfig.recording",
  "call_handling.voicemail_message": "metadata.voicemailMessage",
  caller_identity: "metadata.callerIdentity",
};
const TOOL_PLACES = { description: "description", requires_confirmation: "requiresConfirmation" };

/** The document of the draft `before`, with the changes that lead to `after`. */
export async function documentAfter(
  document: JsonObject,
  before: AgentDraft,
  after: AgentDraft,
  attached: Attachments["attached"],
): Promise<JsonObject> {
  await yieldIfDue();
  const patched = withChanges(document, PLACES, Object(before), Object(after));
  if (isDeepStrictEqual(before.tools, after.tools)) return patched;
  const written: JsonObject[] = Object(document.metadata).tools ?? [];
  // A spec that gave no tool, such as one for an unknown connector, is kept, after the others.
  const [specs, unused]: [JsonObject[], JsonObject[]] = [[], []];
  await mapYielding(written, (spec) => (translateTool(spec, "", "", new Translation()) ? specs : unused).push(spec));
  const tools = await mapYielding(after.tools, (entry, index): JsonObject => {
    if (isAttachment(entry)) {
      const { version, row } = attached.get(`tools[${index}]`) ?? {};
      return nativeSpecOf(entry, toolAttachedBy(entry, version?.definition ?? row?.draft ?? "{}"));
    }
    const at = before.tools.findIndex((other) => !isAttachment(other) && other.key === entry.key);
    const [spec, former] = [specs[at], before.tools[at]];
    return spec && former && fitsSpec(spec, Object(former), entry)
      ? withChanges(spec, TOOL_PLACES, Object(former), Object(entry))
      : nativeSpecOf(entry, entry);
  });
  return { ...patched, metadata: { ...Object(patched.metadata), tools: [...tools, ...unused] } };
}

/** Whether the spec of `former` can say all that has changed. */
function fitsSpec(spec: JsonObject, former: JsonObject, tool: ToolDefinition): boolean {
  const isGateWritable = !/^(?:transfer|end_call)$/i.test(String(spec.kind)) && !spec.callwright;
  const writable = isGateWritable ? Object.keys(TOOL_PLACES) : ["description"];
  return isDeepStrictEqual(omit(former, writable), omit(Object(tool), writable));
}

function withChanges(
  document: JsonObject,
  places: Record<string, string>,
  before: JsonObject,
  after: JsonObject,
): JsonObject {
  let changed: Json = document;
  for (const [native, own] of Object.entries(places)) {
    const [from, to = null] = [before, after].map((draft) => readPath(draft, splitPath(native)) ?? null);
    if (isDeepStrictEqual(from, to)) continue;
    const patchOf = (value: Json): Json => splitPath(own).reduceRight((inner, key) => ({ [key]: inner }), value);
    changed = mergePatch(mergePatch(changed, patchOf(null)), patchOf(to));
  }
  return Object(changed);
}

/** What `draft` becomes when its document, which read as `before`, now reads as `after`. */
export function draftAfter(
  draft: Json | undefined,
  before: Json | undefined,
  after: Json | undefined,
): Json | undefined {
  if (isDeepStrictEqual(before, after)) return draft;
  if (!isJsonObject(draft)) return after;
  const [former, next]: [JsonObject, JsonObject] = [Object(before), Object(after)];
  const merged = Object.keys({ ...next, ...draft })
    .map((key) => [key, draftAfter(draft[key], former[key], next[key])])
    .filter(([, value]) => value !== undefined);
  return merged.length > 0 ? Object.fromEntries(merged) : after;
}
