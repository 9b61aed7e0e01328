import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from "fastify";
import type { z } from "zod";
import { GatewayError, invalid } from "../definitions/errors.ts";
import { checkWith, type Finding } from "../definitions/finding.ts";
import { MAX_JSON_DEPTH, parseJson } from "../definitions/json.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { errorReply } from "./errors.ts";
import type { Route } from "./route.ts";
import { routes } from "./routes/index.ts";
import { serveSessionSockets } from "./session-socket.ts";

const MAX_BODY_BYTES = 1024 * 1024;
const NO_BYTES = Buffer.alloc(0);
const decoder = new TextDecoder();

// Routes check their input with zod, so Fastify need not load its own schema compilers.
const unusedCompiler = (): never => {
  throw new Error("Routes do not use Fastify's schemas.");
};

export function createServer(gateway: Gateway): FastifyInstance {
  const refuse = (error: unknown, request: FastifyRequest, reply: FastifyReply): void => {
    const { status, body } = errorReply(error);
    if (status >= 500) gateway.log.error({ err: error, route: request.routeOptions?.url }, "A request failed.");
    void reply.code(status).send(body);
  };
  const app = Fastify({
    bodyLimit: MAX_BODY_BYTES,
    forceCloseConnections: true,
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
  for (const route of routes) {
    app.route({
      method: route.method,
      url: route.url,
      bodyLimit: route.maxBodyBytes,
      onRequest: (request, _reply, done) =>
        done(route.access === "public" ? undefined : refusalOfKey(gateway, request)),
      handler: (request, reply) => answer(gateway, route, request, reply),
    });
  }
  const closeSockets = serveSessionSockets(app.server, gateway);
  app.addHook("preClose", async () => closeSockets());
  return app;
}

function refusalOfKey({ apiKeys }: Gateway, { headers }: FastifyRequest): GatewayError | undefined {
  const key = /^bearer +(.+)$/i.exec(headers.authorization ?? "")?.[1] ?? headers["x-api-key"];
  if (typeof key === "string" && apiKeys.accepts(key)) return undefined;
  return new GatewayError("unauthorized", {
    problem: key === undefined ? "The request has no API key." : "The API key is not valid.",
    fix: "Send one as Authorization: Bearer KEY, or X-API-Key: KEY.",
  });
}

async function answer(gateway: Gateway, route: Route, request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
  const findings: Finding[] = [];
  const checked = (schema: z.ZodType, input: unknown): unknown => {
    const result = checkWith(schema, input);
    if (result.value === undefined) throw invalid("The request", result.findings);
    findings.push(...result.findings);
    return result.value;
  };
  const bytes = Buffer.isBuffer(request.body) ? request.body : NO_BYTES;
  const body = route.body && checked(route.body, jsonOf(bytes));
  const query = route.query && checked(route.query, { ...Object(request.query) });
  const page = {};
  const data = await route.handle({
    gateway,
    body,
    bytes,
    query,
    params: Object(request.params),
    findings,
    page,
    request,
    reply,
  });
  if (reply.sent) return undefined;
  void reply.code(route.status ?? 200);
  if (route.contentType) return reply.type(String(reply.getHeader("content-type") ?? route.contentType)).send(data);
  return { data, ...page, findings: findings.length > 0 ? findings : undefined };
}

function jsonOf(bytes: Buffer): unknown {
  const value = bytes.length === 0 ? {} : parseJson(decoder.decode(bytes));
  if (value !== undefined) return value;
  throw new GatewayError("bad_request", {
    problem: `The body is not JSON, or nests deeper than ${MAX_JSON_DEPTH} levels.`,
    fix: "Send a JSON object.",
  });
}
