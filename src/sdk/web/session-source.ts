import { CallwrightError } from "./errors.ts";

/** A `socket_url`, or the reply of `POST /api/v1/sessions`, or its `data`. */
export type SessionTicket = string | { socket_url: string } | { data: { socket_url: string } };

export type SessionSource =
  /** The address of an assistant's public page. Its sessions are anonymous. */
  | { page: string; session?: never }
  /** A session that your server has started. A function is asked at each start. */
  | { session: SessionTicket | (() => SessionTicket | Promise<SessionTicket>); page?: never };

const ANSWER_WITHIN_MS = 30_000;

/** Gives `data`. Sends no header of its own, so another site needs no preflight. */
export async function askPage<Data>(page: string, method: "GET" | "POST", route: string): Promise<Data> {
  const url = new URL(page, location.href);
  url.pathname = url.pathname.replace(/\/*$/, route);
  const { data, error } = await fetch(url, {
    method,
    credentials: "omit",
    signal: AbortSignal.timeout(ANSWER_WITHIN_MS),
  })
    .then((response) => response.json())
    .catch((cause: unknown) => {
      const message = "The assistant cannot be reached. Check the connection and try again.";
      throw new CallwrightError("session_unavailable", message, cause);
    });
  if (!data) throw new CallwrightError(error?.type ?? "session_unavailable", error?.message ?? `${page} is no page.`);
  return data;
}

export async function socketUrlOf({ page, session }: SessionSource): Promise<URL> {
  const ticket = Object(
    page ? await askPage(page, "POST", "/sessions") : typeof session === "function" ? await session() : session,
  );
  const given = `${ticket.socket_url ?? ticket.data?.socket_url ?? ticket}`;
  if (!/^wss?:\/\//.test(given)) {
    const fix = ticket.error?.message ?? "Give the reply of POST /api/v1/sessions, and never an API key.";
    throw new CallwrightError("session_unavailable", `The session has no socket_url. ${fix}`);
  }
  const url = new URL(given);
  const isLoopback = /^(localhost|127\.[\d.]+|\[::1\])$/.test(url.hostname);
  if (location.protocol === "https:" && url.protocol === "ws:" && !isLoopback) {
    const fix = "Set CALLWRIGHT_PUBLIC_URL to the gateway's https:// address.";
    throw new CallwrightError("connection_failed", `A secure page cannot open a ws:// socket. ${fix}`);
  }
  return url;
}
