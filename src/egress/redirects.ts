import { EgressError } from "./errors.ts";
import type { OutboundRequest, Reply } from "./exchange.ts";

export interface RedirectOptions {
  /** How many redirects to follow. By default none is, and the 3xx reply is returned. */
  maxRedirects?: number;
  /** The body holds a credential, so it may not be sent on to another origin. */
  bodyIsSecret?: boolean;
}

const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);
// Any other header may be a credential under a name that only its owner knows.
const CROSS_ORIGIN_HEADERS = ["accept", "accept-language", "content-type", "idempotency-key", "user-agent"];

/** The request that follows a redirect, or undefined if the reply is not one. */
export function redirected<R extends OutboundRequest & RedirectOptions>(request: R, reply: Reply): R | undefined {
  const { location } = reply.headers;
  if (!REDIRECT_STATUSES.has(reply.status) || typeof location !== "string") return undefined;
  if (!URL.canParse(location, request.url.href)) return undefined;

  const url = new URL(location, request.url);
  const becomesGet = reply.status === 303 || (reply.status <= 302 && request.method === "POST");
  const leavesOrigin = url.origin !== request.url.origin;
  if (leavesOrigin && !becomesGet && request.bodyIsSecret) {
    throw new EgressError("blocked", `A body that holds a secret is not redirected to ${url.origin}.`, { sent: true });
  }
  const headers = Object.entries(request.headers).filter(
    ([name]) => (!leavesOrigin || CROSS_ORIGIN_HEADERS.includes(name)) && !(becomesGet && name === "content-type"),
  );
  return {
    ...request,
    url,
    headers: Object.fromEntries(headers),
    ...(becomesGet && { method: "GET", body: undefined }),
  };
}
