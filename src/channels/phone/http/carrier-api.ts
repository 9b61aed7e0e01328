import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import type { EgressError } from "../../../egress/errors.ts";
import { isSuccess } from "../../../egress/exchange.ts";
import { messageOf } from "../../../lib/errors.ts";
import { asText, type JsonObject, objectOr, parseJson } from "../../../lib/json.ts";
import { Redactor } from "../../../lib/redactor.ts";
import { CarrierError, type CarrierHost } from "../carrier.ts";

const TIMEOUT_MS = 10_000;
const RETRY_DELAYS_429_MS = [250, 1000, 2000];
const MAX_REPLY_BYTES = 256 * 1024;
/** Carriers give these for a bad destination and for a bad account alike. Smartflo refuses with a 200. */
const UNCLEAR_STATUSES = [200, 400, 403, 422];
const CHECK_CREDENTIALS = " Check the number's credentials.";

/** It goes into the path of each request. */
export const idSchema = z
  .string()
  .trim()
  .regex(/^[\w-]{1,128}$/, "Copy it from the carrier's console: letters, digits, - and _.");

/** It goes into a header. */
export const secretSchema = z
  .string()
  .trim()
  .regex(/^[!-~]{1,4000}$/, "Copy it from the carrier's console, with no spaces.");

export interface ApiProfile<Credentials> {
  label: string;
  baseUrl(credentials: Credentials): string;
  /** From the origin on. A resource that starts with a slash is a whole path already. */
  pathOf?(resource: string, credentials: Credentials): string;
  authHeaders(credentials: Credentials): Record<string, string>;
  /** A resource that is cheap to read, and only with the right credentials. */
  checkResource(credentials: Credentials): string;
  /** Bodies are URL-encoded, not JSON. A list is a repeated field, and undefined is left out. */
  takesForms?: boolean;
  /** The origins that a callback may name as its `regionUrl`. */
  regions?: RegExp;
  /** The error codes that mean that the dialled number cannot be called. */
  badNumberCodes?: readonly number[];
}

interface RequestOptions {
  method?: "GET" | "POST" | "PUT" | "DELETE";
  /** As a callback gave it. It is followed only if it is the carrier's own. */
  regionUrl?: string;
  /** In place of the carrier's `takesForms`. */
  isForm?: boolean;
}

/** One account's REST requests. None has an idempotency key, so only a 429 is retried. */
export class CarrierApi<Credentials> {
  readonly credentials: Credentials;
  /** For a carrier whose credentials need not name the account: what a signed callback or its API has said. */
  accountId: string | undefined;
  readonly #carrier: ApiProfile<Credentials>;
  readonly #host: CarrierHost;
  readonly #base: URL;
  readonly #redactor = new Redactor();

  constructor(carrier: ApiProfile<Credentials>, credentials: Credentials, host: CarrierHost) {
    this.credentials = credentials;
    this.#carrier = carrier;
    this.#host = host;
    this.#base = new URL(host.apiBaseUrl ?? carrier.baseUrl(credentials));
    for (const [name, value] of Object.entries(Object(credentials)))
      if (/token|key|secret/.test(name)) this.#redactor.add(String(value));
  }

  async send(
    resource: string,
    fields?: object,
    { method = "POST", regionUrl, isForm = this.#carrier.takesForms }: RequestOptions = {},
  ): Promise<JsonObject> {
    const { pathOf, authHeaders } = this.#carrier;
    const path = pathOf && !resource.startsWith("/") ? pathOf(resource, this.credentials) : resource;
    const pairs = Object.entries(fields ?? {}).flatMap(([name, value]) =>
      [value ?? []].flat().map((item): [string, string] => [name, String(item)]),
    );
    const body = isForm ? new URLSearchParams(pairs).toString() : JSON.stringify(fields);
    const type = isForm ? "application/x-www-form-urlencoded" : "application/json";
    const headers = { ...authHeaders(this.credentials), "content-type": type };
    // A base URL may or may not be written with the start of the API's own path.
    const prefix = this.#base.pathname.replace(/\/$/, "");
    const url = new URL(path.startsWith(`${prefix}/`) ? path : prefix + path, this.#regionOf(regionUrl) ?? this.#base);
    if (method === "GET" && pairs.length > 0) url.search = new URLSearchParams(pairs).toString();
    const request = { url, method, headers, body: method === "GET" ? undefined : body, trusted: true };

    for (let attempt = 0; ; attempt++) {
      const reply = await this.#host.egress
        .send({ ...request, signal: AbortSignal.timeout(TIMEOUT_MS), maxBytes: MAX_REPLY_BYTES })
        .catch((error: EgressError) => {
          throw new CarrierError(`${this.#carrier.label} did not answer: ${messageOf(error)}`, error.sent);
        });
      const answer = objectOr(parseJson(reply.body.toString()));
      if (isSuccess(reply.status) && answer.success !== false) return answer;
      const pauseMs = reply.status === 429 ? RETRY_DELAYS_429_MS[attempt] : undefined;
      if (pauseMs === undefined) throw this.#refusal(reply.status, answer);
      await sleep(pauseMs);
    }
  }

  async check(): Promise<void> {
    await this.send(this.#carrier.checkResource(this.credentials), undefined, { method: "GET" }).catch(
      ({ message, about, isInDoubt }: CarrierError) => {
        const advice = `Check the number's credentials, and that this machine can reach ${this.#base.origin}.`;
        throw new CarrierError(
          message.endsWith(CHECK_CREDENTIALS) ? message : `${message} ${advice}`,
          isInDoubt,
          about,
        );
      },
    );
  }

  /** Credentials are sent there, so it must be the carrier's own origin, or the host of the operator's base URL. */
  #regionOf(written: string = ""): URL | undefined {
    if (!URL.canParse(written)) return undefined;
    const region = new URL(written);
    const isOwn =
      this.#base.origin === this.#carrier.baseUrl(this.credentials)
        ? this.#carrier.regions?.test(region.origin)
        : region.protocol === this.#base.protocol && region.hostname === this.#base.hostname;
    return isOwn ? region : undefined;
  }

  #refusal(status: number, answer: JsonObject): CarrierError {
    const { code, message, error, detail, title, RestException } = objectOr(Object(answer.errors)[0] ?? answer);
    const said = this.#redactor.text(asText(message ?? error ?? detail ?? title ?? Object(RestException).Message));
    const advice = status === 401 ? CHECK_CREDENTIALS : "";
    return new CarrierError(
      `${this.#carrier.label} answered ${status}${said && `: ${said.slice(0, 300)}`}${advice}`,
      status >= 500,
      this.#carrier.badNumberCodes?.includes(Number(code))
        ? "destination"
        : UNCLEAR_STATUSES.includes(status)
          ? "unclear"
          : "setup",
    );
  }
}
