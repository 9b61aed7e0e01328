import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from "fastify";
import type { Gateway } from "../app.ts";
import type { ApiKey } from "../auth/api-keys.ts";
import { DEFAULT_WORKSPACE } from "../definitions/workspace.ts";
import { GatewayError, HeldElsewhere } from "../lib/errors.ts";
import type { Finding } from "../lib/finding.ts";
import { MAX_JSON_DEPTH, parseJson } from "../lib/json.ts";
import { platformApiAt } from "../platforms/routes.ts";
import { encryptOldRecordings } from "../sessions/recordings/recording-upgrade.ts";
import { Admission, admittedKey } from "./admission.ts";
import { audited } from "./audit.ts";
import { checked, errorReply } from "./errors.ts";
import { EventStream } from "./event-stream.ts";
import { Idempotency } from "./idempotency.ts";
import { encodeYielding, holdsLongList } from "./long-reply.ts";
import { hereOrRelayed, relayRequest } from "./relay.ts";
import { type Envelope, type Route, type RouteInput, takesIdempotencyKey } from "./route.ts";
import { routes } from "./routes/index.ts";
import { keyOfCookie } from "./sign-in-cookie.ts";
import { serveSockets } from "./sockets.ts";

const MAX_BODY_BYTES = 1024 * 1024;
const MAX_UPLOAD_MS = 300_000;
const WORKSPACE_PROVIDERS =
  " In this workspace, set variables under provider_keys with PATCH /api/v1/workspace, or ask the operator for a grant.";
const JSON_TYPE = "application/json; charset=utf-8";
const NO_BYTES = Buffer.alloc(0);
const decoder = new TextDecoder();

// Routes check their input with zod, so Fastify need not load its own schema compilers.
const unusedCompiler = (): never => {
  throw new Error("Routes do not use Fastify's schemas.");
};

/** Serves every workspace of the host that `gateway` is on. */
export function createServer(gateway: Gateway): FastifyInstance {
  const { host } = gateway;
  const refuse = (error: unknown, request: FastifyRequest, reply: FastifyReply): void => {
    const { status, body } = errorReply(error, request.routeOptions?.bodyLimit);
    gateway.monitor.metrics.requestErrors.add(1, body.error.type);
    const retryAfter = Object(error).retryAfterSeconds ?? (status === 503 ? 1 : undefined);
    if (retryAfter) void reply.header("retry-after", retryAfter);
    if (body.error.type === "provider_not_configured" && admittedKey(request)?.workspace_id !== DEFAULT_WORKSPACE)
      body.error.message += WORKSPACE_PROVIDERS;
    if (status >= 500 && body.error.type !== "unavailable")
      gateway.log.error({ err: error, route: request.routeOptions?.url }, "A request failed.");
    void reply
      .code(status)
      .type("application/json")
      .send(platformApiAt(request.url)?.errorBody(body) ?? body);
  };
  const app = Fastify({
    bodyLimit: MAX_BODY_BYTES,
    requestTimeout: MAX_UPLOAD_MS,
    forceCloseConnections: true,
    trustProxy: gateway.settings.trustedProxies,
    frameworkErrors: refuse,
    routerOptions: { ignoreTrailingSlash: true },
    schemaController: { compilersFactory: { buildValidator: unusedCompiler, buildSerializer: unusedCompiler } },
  });
  // `curl -d` labels JSON as a form, so the content type decides nothing.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, bytes, done) => done(null, bytes));
  app.setErrorHandler(refuse);
  app.setNotFoundHandler(({ method, url }) => {
    throw new GatewayError("not_found", {
      problem: `There is no route ${method} ${url.split("?")[0]}.`,
      fix: "See docs/api.md.",
    });
  });
  const { cluster } = gateway.store;
  const admission = new Admission(gateway.apiKeys);
  const stopping = new AbortController();
  const idempotency = new Idempotency(gateway.log, stopping.signal);
  for (const route of routes.map(audited)) {
    const serve = async (request: FastifyRequest, reply: FastifyReply): Promise<unknown> => {
      const workspaceId = admittedKey(request)?.workspace_id;
      const own = workspaceId
        ? (host.ifOpen(workspaceId) ?? (await host.open(workspaceId)))
        : await host.openFor(route.names?.(Object(request)));
      const run = async (): Promise<unknown> => answer(route, inputOf(own, route, request, reply), idempotency);
      const isLimited =
        workspaceId && own.workspace.limits.requests_per_minute !== null && !setsLimits(route, workspaceId);
      return isLimited ? own.quota.serve(run, (error) => error instanceof HeldElsewhere) : run();
    };
    const refusalOf = admission.checkFor(route);
    app.route({
      method: route.method,
      url: route.url,
      bodyLimit: route.maxBodyBytes,
      onRequest(request, reply, done) {
        // A client that keeps its connection would keep coming to a node that is stopping.
        if (gateway.intake.isClosed) reply.raw.shouldKeepAlive = false;
        const admit = (signedIn?: ApiKey): void => done(refusalOf(request, reply, signedIn));
        if (request.headers.cookie && route.access !== "public") keyOfCookie(gateway, request).then(admit, done);
        else admit();
      },
      handler: (request, reply) =>
        cluster.isShared
          ? hereOrRelayed(
              gateway,
              request.raw,
              () => serve(request, reply),
              (connection) => relayRequest(connection, request, reply, bytesOf(request)),
            )
          : serve(request, reply),
    });
  }
  let upgrading: Promise<void> | undefined;
  app.addHook("onListen", async () => {
    gateway.intake.listeningAt = app.listeningOrigin;
    cluster.accept((connection) => app.server.emit("connection", connection));
    upgrading = encryptOldRecordings(gateway, stopping.signal);
    await cluster.takeWork(true);
  });
  const closeSockets = serveSockets(app.server, gateway);
  app.addHook("preClose", async () => {
    stopping.abort();
    closeSockets();
    await upgrading;
  });
  return app;
}

/** No limit may keep the operator from changing it. */
function setsLimits({ access, url }: Route, workspaceId: string): boolean {
  return access === "operator" || (workspaceId === DEFAULT_WORKSPACE && url === "/api/v1/workspace");
}

function inputOf(gateway: Gateway, route: Route, request: FastifyRequest, reply: FastifyReply): RouteInput {
  const key = admittedKey(request);
  // A body can take minutes to come.
  if (key) gateway.apiKeys.assertValid(key.id);
  const findings: Finding[] = [];
  const bytes = bytesOf(request);
  const given = request.headers["idempotency-key"];
  return {
    gateway,
    key,
    idempotencyKey: given && takesIdempotencyKey(route) ? String(given) : undefined,
    emit: undefined,
    body: route.body && checked("The request", route.body, jsonOf(bytes), findings),
    bytes,
    query: route.query && checked("The request", route.query, { ...Object(request.query) }, findings),
    params: Object(request.params),
    findings,
    page: {},
    request,
    reply,
  };
}

async function answer(route: Route, input: RouteInput, idempotency: Idempotency): Promise<unknown> {
  const { gateway, request, reply, findings, page } = input;
  const wantsEvents = route.hasEvents && request.headers.accept?.includes("text/event-stream");
  const stream = wantsEvents ? new EventStream(input) : undefined;
  input.emit = stream && ((event) => stream.send(event));
  const run = async (given: typeof input): Promise<Envelope> => ({
    ...platformApiAt(route.url)?.successFields,
    data: await route.handle(given),
    ...page,
    findings: findings.length > 0 ? findings : undefined,
  });
  try {
    const envelope = await (input.idempotencyKey ? idempotency.once(route, input, run) : run(input));
    if (!stream && !reply.sent) {
      void reply.code(route.status ?? 200);
      if (!route.contentType)
        return holdsLongList(envelope) ? reply.type(JSON_TYPE).send(await encodeYielding(envelope)) : envelope;
      return reply.type(String(reply.getHeader("content-type") ?? route.contentType)).send(envelope.data);
    }
  } catch (err) {
    if (!stream?.hasBegun) throw err;
    // The failure has reached the stream as an error event.
    gateway.log.error({ err, session_id: input.params.id }, "A turn could not be recorded.");
  }
  stream?.end();
  return undefined;
}

function bytesOf({ body }: FastifyRequest): Buffer {
  return Buffer.isBuffer(body) ? body : NO_BYTES;
}

function jsonOf(bytes: Buffer): unknown {
  const value = bytes.length === 0 ? {} : parseJson(decoder.decode(bytes));
  if (value !== undefined) return value;
  throw new GatewayError("bad_request", {
    problem: `The body is not JSON, or nests deeper than ${MAX_JSON_DEPTH} levels.`,
    fix: "Send a JSON object.",
  });
}
