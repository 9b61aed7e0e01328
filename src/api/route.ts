import type { FastifyReply, FastifyRequest } from "fastify";
import type * as z from "zod";
import type { Gateway } from "../app.ts";
import type { ApiKey } from "../auth/api-keys.ts";
import type { ConversationEvent } from "../definitions/event.ts";
import type { Finding } from "../lib/finding.ts";
import type { JsonObject } from "../lib/json.ts";
import type { AuditEntry, Role } from "../store/schema/people.ts";
import type { PublicReference } from "../store/workspaces.ts";
import type { ErrorReply } from "./errors.ts";

export interface RouteInput<Body = unknown, Query = unknown> {
  /** That of the key's workspace. */
  gateway: Gateway;
  /** Absent on a public route. */
  key: ApiKey | undefined;
  /** Present if the reply is kept for a repeat of the request. */
  idempotencyKey: string | undefined;
  /** For a route that `hasEvents`. Absent if nobody wants them. */
  emit: ((event: ConversationEvent) => void) | undefined;
  body: Body;
  /** The body as it came. */
  bytes: Buffer;
  query: Query;
  params: Readonly<Record<string, string>>;
  /** Whatever is added here is sent beside the data. */
  findings: Finding[];
  /** A list says here where its next page starts, or null on the last. It is sent beside the data. */
  page: { next_cursor?: string | null };
  request: FastifyRequest;
  /** A handler that streams hijacks this, and returns nothing. */
  reply: FastifyReply;
}

export interface Envelope {
  data: unknown;
  next_cursor?: string | null;
  findings?: Finding[];
}

/** How a route appears in the audit log. Nothing given here may be a secret, or name or quote a caller. */
export interface AuditMark<Body, Query, Data> {
  /** Such as `recording.download`. By default it is made from the URL. */
  action?: string;
  when?(input: RouteInput<Body, Query>): boolean;
  /** By default the reply's `id`, or else the URL's. */
  subject?(input: RouteInput<Body, Query>): string | null;
  /** Not for a route that streams. */
  details?(data: Data, input: RouteInput<Body, Query>): AuditEntry["details"];
}

/** One row of the API. The server is built from a table of these. */
export interface Route<Body = unknown, Query = unknown, Data = unknown> {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  url: string;
  summary: string;
  /**
   * The scope that a key needs, if it is not an admin's. `any` takes every key, `public` takes none, and `operator` only
   * the default workspace's admins. `member` takes no key, only a person who has signed in.
   */
  access: "public" | "any" | "read" | "sessions" | "admin" | "operator" | "member";
  /**
   * The least role that may use it, where `access` does not say: `owner` for what could raise a person's rights or take
   * a workspace's data away, and `analyst` for a read that shows nothing that callers said and not who they are.
   */
  role?: Role;
  /** Without it, every change is logged but those of conversations, which a `sessions` key may make. No read is. */
  audit?: AuditMark<Body, Query, NoInfer<Data>> | false;
  /** For a public route: the row whose workspace serves it. Without one, the default workspace does. */
  names?(
    request: FastifyRequest<{ Params: Record<string, string>; Querystring: Record<string, unknown> }>,
  ): PublicReference;
  /** For a JSON body. Without it the handler reads `bytes`. */
  body?: z.ZodType<Body>;
  /** What /openapi.json shows as the body, where the handler does the checking. */
  documentedBody?(): z.ZodType;
  query?: z.ZodType<Query>;
  /** What `data` holds. */
  data: z.ZodType<Data>;
  /** For a reply that is not JSON. Text, bytes or a stream that the handler returns is sent as it is. */
  contentType?: string;
  /** With Accept: text/event-stream, the reply is what the handler emits. */
  hasEvents?: boolean;
  /** Its handler keeps track of what it has done, so a request that a crash cut off may run again. */
  isSafeToResume?: boolean;
  status?: number;
  maxBodyBytes?: number;
  handle(input: RouteInput<Body, Query>): Promise<NoInfer<Data> | undefined>;
}

export function defineRoute<Body = undefined, Query = undefined, Data = unknown>(
  route: Route<Body, Query, Data>,
): Route {
  return route;
}

/** For a route that is not public. */
export function keyOf({ key }: Pick<RouteInput, "key">): ApiKey {
  if (!key) throw new Error("A public route has no key.");
  return key;
}

/**
 * Every POST that creates or acts for an API key. Signing in does neither, and its cookie must not be stored.
 * A reply that is not JSON cannot be kept.
 */
export function takesIdempotencyKey({ method, access, contentType }: Route): boolean {
  return method === "POST" && !contentType && (access === "sessions" || access === "admin" || access === "operator");
}

/** Routes that follow another platform's API, and the envelope that its clients expect. */
export interface PlatformApi {
  name: string;
  routes: readonly Route[];
  /** Also for a URL that has no route, so that its error has this envelope. */
  ownsUrl(url: string): boolean;
  /** Sent beside `data`. */
  successFields: JsonObject;
  errorBody(body: ErrorReply["body"]): object;
  /** The fields of `errorBody` for /openapi.json, apart from `errors` and `findings`. */
  errorFields: z.ZodRawShape;
}
