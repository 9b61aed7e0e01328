import { inPlainWords, plainFinding } from "./messages.ts";
import type { Finding } from "./types.ts";

export interface Reply<Data> {
  data: Data;
  findings?: Finding[];
  next_cursor?: string | null;
}

export class ApiError extends Error {
  readonly status: number;
  readonly findings: Finding[];

  constructor(status: number, message: string, findings: Finding[] = []) {
    super(message);
    this.status = status;
    this.findings = findings;
  }
}

export const hasStatus = (error: unknown, status: number): boolean =>
  error instanceof ApiError && error.status === status;

export const findingsOf = (error: unknown): Finding[] => (error instanceof ApiError ? error.findings : []);

/** Relative to the page, so that it works under a proxy's path prefix too. */
export const gatewayUrl = (path: string): string => new URL(`.${path}`, location.href).href;

export const apiUrl = (path: string): string => gatewayUrl(`/api/v1${path}`);

export function withQuery(path: string, query: Record<string, string | number | undefined | null>): string {
  const [base = "", search] = path.split("?");
  const parameters = new URLSearchParams(search);
  for (const [name, value] of Object.entries(query)) {
    if (value) parameters.set(name, String(value));
    else parameters.delete(name);
  }
  return parameters.size > 0 ? `${base}?${parameters}` : base;
}

export async function fetchJson<Body>(url: string, options?: RequestInit): Promise<Body> {
  const response = await fetch(url, options).catch(() => {
    throw new ApiError(0, "The gateway cannot be reached. Check that it is running, and try again.");
  });
  const body = await response.json().catch(() => undefined);
  if (Array.isArray(body?.findings)) body.findings = body.findings.map(plainFinding);
  if (response.ok && body) return body;
  const message = body?.error?.message ?? `The gateway's reply (HTTP ${response.status}) cannot be read. Try again.`;
  throw new ApiError(response.status, inPlainWords(message), body?.findings);
}

/** Text and files are sent as they are, and anything else as JSON. */
export function request<Data>(
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE",
  path: string,
  body?: unknown,
  { headers, signal }: { headers?: Record<string, string>; signal?: AbortSignal } = {},
): Promise<Reply<Data>> {
  const isRaw = typeof body === "string" || body instanceof Blob || body instanceof FormData;
  return fetchJson(apiUrl(path), {
    method,
    signal,
    // Without it, the gateway does not accept the cookie for a change.
    headers: { "x-requested-with": "dashboard", ...headers },
    body: isRaw ? body : JSON.stringify(body),
  });
}
