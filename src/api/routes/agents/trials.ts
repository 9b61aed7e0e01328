import { randomUUID } from "node:crypto";
import * as z from "zod";
import type { CompiledAgent } from "../../../agents/compile-agent.ts";
import { type ManagedKind, managedAgents, managedTools } from "../../../agents/drafts/kinds.ts";
import { trialSchema, tryTool } from "../../../agents/tool-trial.ts";
import { type Caller, channelSchema, isPhoneCall, resolveCaller } from "../../../definitions/caller.ts";
import { invalid } from "../../../lib/errors.ts";
import { jsonObjectSchema } from "../../../lib/json.ts";
import { defineRoute, type RouteInput } from "../../route.ts";
import { openDraft, versionChoiceSchema } from "./resource.ts";

const requestSchema = z.strictObject({
  arguments: jsonObjectSchema.default({}),
  variables: jsonObjectSchema.default({}),
  caller: z
    .strictObject({
      number: z.string().max(100).optional(),
      identifier: z.string().max(500).optional(),
      channel: channelSchema.optional(),
    })
    .default({}),
  version: versionChoiceSchema,
});
type TrialInput = RouteInput<z.infer<typeof requestSchema>, undefined>;

function callerOf({ body: { caller } }: TrialInput): Caller {
  const { number, identifier, channel = number ? "phone_inbound" : "chat" } = caller;
  const contact = isPhoneCall(channel) ? number : (identifier ?? number);
  return resolveCaller(randomUUID(), channel, { contact, identifier });
}

async function compiledFor(kind: ManagedKind, input: TrialInput): Promise<CompiledAgent> {
  const { editor, row } = await openDraft({ kind }, input);
  const { version } = input.body;
  const text = version === "draft" ? row.draft : (await editor.version(row, String(version))).definition;
  const { approved, findings } = await editor.review(text, { offline: true, withToolDrafts: true });
  if (!approved) throw invalid(`The ${kind.name}`, findings);
  return approved.compiled;
}

const ofTool = defineRoute({
  method: "POST",
  url: "/api/v1/tools/:id/test",
  summary: "Really run a tool, with no model, and show its request, the reply and what the model would get",
  access: "admin",
  body: requestSchema,
  data: trialSchema,
  async handle(input) {
    const compiled = await compiledFor(managedTools, input);
    const [name = ""] = compiled.tools.keys();
    const request = { ...input.body, name, agentId: "", caller: callerOf(input) };
    return tryTool(input.gateway, { runnable: { compiled } }, request);
  },
});

const ofAgent = defineRoute({
  method: "POST",
  url: "/api/v1/assistants/:id/test-tool",
  summary: "Really run one of an assistant's tools, with its server, variables and caller identity",
  access: "admin",
  body: requestSchema.extend({ name: z.string().min(1).max(200) }),
  data: trialSchema,
  async handle(input) {
    const { gateway, body, params } = input;
    const request = { ...body, agentId: params.id ?? "", caller: callerOf(input) };
    const compiled = await compiledFor(managedAgents, input);
    // Tools that a URL declares exist only once it has been asked, as a conversation would ask it.
    const own = gateway.versions.ofDraft(compiled, request.caller.session_id);
    const resolved = compiled.tools.has(body.name) ? own : await gateway.versions.forParty(own, request);
    return tryTool(gateway, resolved, request);
  },
});

export const trialRoutes = [ofTool, ofAgent];
