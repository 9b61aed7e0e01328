import type { Gateway } from "../../app.ts";
import { languagesOf } from "../../definitions/agent.ts";
import type { PublicPage } from "../../definitions/public-page.ts";
import { GatewayError } from "../../lib/errors.ts";
import { factsOf, type PageFacts } from "../../page/facts.ts";
import { findAgentBySlug } from "../../store/agent-versions.ts";
import { errorReply } from "../errors.ts";
import type { RouteInput } from "../route.ts";
import { socketUrl, VISITOR } from "../session-socket.ts";
import { conversationPage, notice, renderPage, socketOrigin } from "./html.ts";
import { Visits } from "./visits.ts";

type Input = Pick<RouteInput, "gateway" | "params" | "request" | "reply">;
type Published = PublicPage & { agentId: string; facts: PageFacts };

const visits = new WeakMap<Gateway, Visits>();

function visitsTo(gateway: Gateway): Visits {
  const known = visits.get(gateway) ?? new Visits(gateway.log, gateway.store.cluster.limits);
  visits.set(gateway, known);
  return known;
}

/** The cause may name the operator's settings or servers, so only the log gets it. */
async function hidingCause<T>({ log }: Gateway, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof GatewayError && error.code === "session_declined")
      throw new GatewayError(error.code, { problem: "The assistant cannot take this conversation.", fix: "" });
    if (error instanceof GatewayError && error.code === "rate_limited")
      throw new GatewayError(error.code, { ...error, problem: "All lines are busy.", fix: "Try again later." });
    log.error({ err: error }, "A public page could not serve a visitor.");
    throw new GatewayError("agent_unreachable", {
      problem: "The assistant is not available.",
      fix: "Try again later.",
    });
  }
}

async function publishedPage({ gateway, params, request, reply }: Input): Promise<Published> {
  visitsTo(gateway).spend("requests", request, reply);
  const agent = await findAgentBySlug(gateway.store.database, params.slug ?? "");
  const version = agent && (await hidingCause(gateway, gateway.versions.published(agent.id)));
  const definition = version?.runnable.compiled.agent.definition;
  if (!agent || !definition?.public_page) {
    const fix = "Check the address. If the assistant is yours, turn on its public page and publish it.";
    throw new GatewayError("not_found", { problem: "No assistant is published here.", fix });
  }
  const { name, public_page: page } = definition;
  const facts = factsOf(name, page, languagesOf(definition)[0]?.language);
  const text_only = await gateway.voices.assertSetUp(definition).then(
    () => undefined,
    () => true,
  );
  return { ...page, agentId: agent.id, facts: { ...facts, text_only } };
}

function originsOf({ origins }: PublicPage): string[] | undefined {
  return origins?.map((url) => new URL(url).origin);
}

/** For a script, which may be on another site. Any site may read a refusal, so that its developer learns the cause. */
async function pageForScript(input: Input): Promise<Published> {
  const { gateway, request, reply } = input;
  void reply.headers({ "access-control-allow-origin": "*", "cache-control": "no-store" });
  const page = await publishedPage(input);
  const { origin, "sec-fetch-site": site } = request.headers;
  const { publicUrl } = gateway.settings;
  const own = [`http://${request.host}`, `https://${request.host}`, publicUrl && new URL(publicUrl).origin];
  if (!origin || site === "same-origin" || own.includes(origin) || (originsOf(page)?.includes(origin) ?? true))
    return page;
  throw new GatewayError("forbidden", {
    problem: "This site may not use the assistant.",
    fix: "Add its origin to public_page.origins.",
  });
}

export async function showPage(input: Input): Promise<void> {
  const { gateway, request, reply } = input;
  const { publicUrl } = gateway.settings;
  const shown = await publishedPage(input).then(
    (page) => ({
      ...conversationPage(page.facts),
      connectsTo: socketOrigin(publicUrl),
      framedBy: ["'self'", ...(originsOf(page) ?? ["*"])].join(" "),
    }),
    (error: unknown) => {
      if (!(error instanceof GatewayError)) throw error;
      void reply.code(errorReply(error).status);
      return notice(error.code === "not_found" ? "Nobody is here" : "Please try again later", error.message);
    },
  );
  await reply.send(renderPage(shown, request, reply));
}

export async function describePage(input: Input): Promise<PageFacts> {
  return (await pageForScript(input)).facts;
}

/** Nothing of the request reaches the session: a visitor could claim any identifier or variable. */
export async function startVisit(input: Input): Promise<{ socket_url: string }> {
  const { gateway, request, reply } = input;
  const page = await pageForScript(input);
  const { id } = await visitsTo(gateway).admit(page, request, reply, () =>
    hidingCause(gateway, gateway.sessions.start({ agentId: page.agentId, channel: "web", mayLackSpeech: true })),
  );
  return { socket_url: socketUrl(gateway, id, request.host, VISITOR) };
}
