import * as z from "zod";
import { managedAgents } from "../../agents/drafts/kinds.ts";
import { Chat } from "../../channels/chat.ts";
import { CHANNELS, canReconnect, hasSocket, isSpoken } from "../../definitions/caller.ts";
import { utteranceSchema } from "../../definitions/record.ts";
import { toolCallSchema } from "../../definitions/tool-call.ts";
import { invalid } from "../../lib/errors.ts";
import { warningAt } from "../../lib/finding.ts";
import { jsonObjectSchema } from "../../lib/json.ts";
import type { SessionRequest } from "../../sessions/sessions.ts";
import { sessionRecordSchema } from "../../store/sessions/session-records.ts";
import { EventStream } from "../event-stream.ts";
import { defineRoute, type RouteInput } from "../route.ts";
import { socketUrl } from "../session-socket.ts";
import { openDraft } from "./agents/resource.ts";

const KEEP_ALIVE_MS = 25_000;

const turnSchema = z.object({
  text: z.string(),
  tool_calls: z.array(
    toolCallSchema.pick({ id: true, name: true, arguments: true, status: true, result: true, latency_ms: true }),
  ),
  interrupted: z.boolean(),
  ended: z.boolean(),
});

const openingSchema = z.strictObject({
  channel: z.enum(CHANNELS.filter(hasSocket)).default("chat"),
  /** `text`: its socket will open with `mode=text`, so it starts even if the agent's speech is not set up. */
  mode: z.enum(["voice", "text"]).optional(),
  identifier: z.string().max(500).nullish(),
  variables: jsonObjectSchema.nullish(),
});
const openedSchema = z.object({ id: z.string(), socket_url: z.string(), greeting: z.string().optional() });

async function open(
  { gateway, key, body, request, findings }: RouteInput<z.infer<typeof openingSchema>, undefined>,
  agent: Pick<SessionRequest, "agentId" | "draft">,
): Promise<z.infer<typeof openedSchema>> {
  const { id, conversation, runnable, watch } = await gateway.sessions.start({
    ...agent,
    channel: body.channel,
    mayLackSpeech: body.mode === "text",
    identifier: body.identifier ?? undefined,
    variables: body.variables ?? undefined,
  });
  watch.continueTrace(request.headers, true);
  const warning = gateway.costs.budget.warning();
  if (warning) findings.push(warningAt("", warning));
  // A browser is greeted when its socket opens, and can be heard.
  const greeting =
    !isSpoken(body.channel) && runnable.compiled.agent.hasOpening && (await conversation.greet(false)).text;
  return { id, socket_url: socketUrl(gateway, id, request.host, key), greeting: greeting || undefined };
}

const start = defineRoute({
  method: "POST",
  url: "/api/v1/sessions",
  summary: "Start a conversation with an assistant's published version",
  access: "sessions",
  status: 201,
  body: z.strictObject({ assistant_id: z.string().min(1), ...openingSchema.shape }),
  data: openedSchema,
  handle: (input) => open(input, { agentId: input.body.assistant_id }),
});

const startWithDraft = defineRoute({
  method: "POST",
  url: "/api/v1/assistants/:id/test-session",
  summary: "Start a conversation with an assistant's draft, which callers do not get. Its tools really run",
  access: "admin",
  audit: false,
  status: 201,
  body: openingSchema,
  data: openedSchema,
  async handle(input) {
    const { editor, row } = await openDraft({ kind: managedAgents }, input);
    const { approved, findings } = await editor.review(row.draft, { offline: true, withToolDrafts: true });
    if (!approved) throw invalid("The draft", findings);
    return open(input, { agentId: row.id, draft: approved.compiled });
  },
});

const message = defineRoute({
  method: "POST",
  url: "/api/v1/sessions/:id/messages",
  summary: "Say something, and get the turn's outcome, or with Accept: text/event-stream its events",
  access: "sessions",
  hasEvents: true,
  body: z.strictObject({ text: utteranceSchema }),
  data: turnSchema.extend({ error: z.object({ code: z.string(), message: z.string() }).optional() }),
  async handle({ gateway, body, params, request, reply, emit, idempotencyKey }) {
    const session = await gateway.sessions.get(params.id ?? "");
    const { conversation } = session;
    // No socket has opened this session, and its start hooks must still come first.
    if (canReconnect(session.caller.channel) && session.runnable.compiled.agent.hasOpening)
      await conversation.greet(false);
    session.watch.continueTrace(request.headers);
    const turn = Chat.of(session).send(body.text, emit);
    const turnNumber = conversation.state.caller_turns;
    // A client that has gone hears no outcome, so for repeats the turn must count as interrupted.
    // One that sent an Idempotency-Key will come back for it.
    if (!idempotencyKey)
      reply.raw.on("close", () => {
        if (reply.raw.writableEnded || conversation.state.caller_turns !== turnNumber) return;
        Chat.of(session).abandon();
        conversation.interrupt();
      });
    return turn;
  },
});

const events = defineRoute({
  method: "GET",
  url: "/api/v1/sessions/:id/events",
  summary: "Follow a conversation's events, as text/event-stream, until it ends",
  access: "read",
  audit: { action: "session.watch" },
  /** `onlooker`: the reader is not the caller, so a chat still keeps what is said between requests for its next reply. */
  query: z.object({ onlooker: z.enum(["true", "false"]).optional() }),
  data: z.never(),
  async handle({ gateway, key, params, query, reply }) {
    const session = await gateway.sessions.get(params.id ?? "");
    const { conversation } = session;
    const stream = new EventStream({ gateway, key, reply });
    const reason = conversation.state.end_reason;
    if (reason !== undefined) stream.send({ type: "session_end", reason });
    if (reason !== undefined || reply.raw.destroyed) return void stream.end();

    stream.open();
    const onlookers = query.onlooker === "true" ? 1 : 0;
    session.followers++;
    session.onlookers += onlookers;
    const keepAlive = setInterval(() => stream.open(), KEEP_ALIVE_MS);
    const unsubscribe = conversation.watch((event) => {
      stream.send(event);
      if (event.type === "session_end") stream.end();
    });
    reply.raw.on("close", () => {
      session.followers--;
      session.onlookers -= onlookers;
      clearInterval(keepAlive);
      unsubscribe();
    });
    return undefined;
  },
});

const inject = defineRoute({
  method: "POST",
  url: "/api/v1/sessions/:id/inject",
  summary: "Add variables, context or speech to a live conversation. Speech waits for a pause",
  access: "sessions",
  body: z
    .strictObject({
      variables: jsonObjectSchema.optional(),
      context: utteranceSchema.optional(),
      say: utteranceSchema.optional(),
      user_text: utteranceSchema.optional(),
      respond: z.boolean().optional(),
      end: z.boolean().optional(),
    })
    .refine(
      (body) => Object.values(body).some(Boolean),
      "Give at least one of variables, context, say, user_text, respond and end.",
    ),
  data: turnSchema,
  async handle({ gateway, body: { user_text, end, ...injection }, params, request }) {
    const session = await gateway.sessions.get(params.id ?? "");
    const { conversation } = session;
    // A chat must be listening already, to keep what is said for its next reply.
    if (!isSpoken(session.caller.channel)) Chat.of(session);
    if (user_text || injection.say || injection.respond || end) {
      conversation.supervision.assertAgentHasIt();
      session.watch.continueTrace(request.headers);
    }
    const turn = await conversation.inject({ ...injection, userText: user_text, end: end ? "api_ended" : undefined });
    return turn ?? { text: "", tool_calls: [], interrupted: false, ended: conversation.ended };
  },
});

const end = defineRoute({
  method: "POST",
  url: "/api/v1/sessions/:id/end",
  summary: "End a conversation. Writes in flight still finish",
  access: "sessions",
  data: z.object({ id: z.string(), status: z.literal("ended"), end_reason: z.string() }),
  async handle({ gateway, params }) {
    const { id, conversation } = await gateway.sessions.get(params.id ?? "");
    await conversation.end("api_ended");
    return { id, status: "ended" as const, end_reason: conversation.state.end_reason ?? "" };
  },
});

const read = defineRoute({
  method: "GET",
  url: "/api/v1/sessions/:id",
  summary: "Read a conversation's record, live or ended",
  access: "read",
  // A program reads the record as part of running the conversation.
  audit: { when: ({ key }) => key?.member !== undefined },
  data: sessionRecordSchema,
  handle: ({ gateway, params }) => gateway.sessions.record(params.id ?? ""),
});

export const sessionRoutes = [start, startWithDraft, message, inject, events, end, read];
