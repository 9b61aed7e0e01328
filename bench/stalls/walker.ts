import { setTimeout as sleep } from "node:timers/promises";
import { routes } from "../../src/api/routes/index.ts";
import { API_KEY } from "../../test/support/client.ts";
import type { startServer } from "../processes.ts";

/** Work that a request leaves behind starts within this, and is counted with it. */
const SETTLING_MS = 25;

/** These take a public address, or a browser and an identity provider. */
const NOT_WALKED = ["POST /api/v1/numbers/:id/point", "GET /api/v1/sso", "GET /api/v1/sso-callback"];

interface Options {
  /** Gives the request a row of its own. */
  label?: string;
  headers?: Record<string, string>;
}

/** As in the router, a fixed segment wins over a parameter. */
const patterns = routes
  .map(({ method, url }) => ({
    name: `${method} ${url}`,
    pattern: new RegExp(`^${method} ${url.replace(/:\w+/g, "[^/]+").replace("*", ".*")}$`),
  }))
  .sort((one, other) => one.name.split(":").length - other.name.split(":").length);

/** Sends one request at a time, and notes under its route the longest that the gateway's loop was held meanwhile. */
export class Walker {
  /** By route, and label if it has one. */
  readonly stallsMs = new Map<string, number>();
  readonly repliesMs = new Map<string, number>();
  /** The last that was set. */
  cookie = "";
  readonly #walked = new Set(NOT_WALKED);
  readonly #server: Awaited<ReturnType<typeof startServer>>;

  constructor(server: Awaited<ReturnType<typeof startServer>>) {
    this.#server = server;
  }

  get missedRoutes(): string[] {
    return patterns.map(({ name }) => name).filter((name) => !this.#walked.has(name));
  }

  /** Resolves to the reply's `data`, or its text. A refusal throws, since it would have done none of the work. */
  async ask(method: string, path: string, body?: unknown, { label, headers }: Options = {}) {
    const url = new URL(path, this.#server.url);
    const isRaw = typeof body === "string" || body instanceof Uint8Array || body instanceof URLSearchParams;
    await this.#longestStretchMs();
    const startedAt = performance.now();
    const response = await fetch(url, {
      method,
      headers: headers?.cookie ? headers : { "x-api-key": API_KEY, ...headers },
      body: isRaw ? body : JSON.stringify(body),
    });
    const type = response.headers.get("content-type") ?? "";
    const text = type.includes("event-stream") ? await response.body.cancel().then(() => "") : await response.text();
    if (!response.ok) throw new Error(`${method} ${url.pathname} answered ${response.status}: ${text.slice(0, 1000)}`);
    const replyMs = performance.now() - startedAt;
    this.cookie = response.headers.get("set-cookie")?.split(";")[0] ?? this.cookie;
    await sleep(SETTLING_MS);

    const { name } = patterns.find(({ pattern }) => pattern.test(`${method} ${url.pathname}`));
    const row = label ? `${name} (${label})` : name;
    this.#walked.add(name);
    this.repliesMs.set(row, Math.max(this.repliesMs.get(row) ?? 0, replyMs));
    this.stallsMs.set(row, Math.max(this.stallsMs.get(row) ?? 0, await this.#longestStretchMs()));
    return type.includes("application/json") ? JSON.parse(text).data : text;
  }

  async readAll(...paths: string[]): Promise<void> {
    for (const path of paths) await this.ask("GET", path);
  }

  async #longestStretchMs(): Promise<number> {
    const written = this.#server.nextOutput();
    process.kill(this.#server.pid, "SIGUSR2");
    return Number(await written);
  }
}
