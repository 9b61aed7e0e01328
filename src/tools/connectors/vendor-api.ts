import type * as z from "zod";
import { type ConnectorName, connectors } from "../../definitions/connectors/connectors.ts";
import { isSuccess } from "../../egress/exchange.ts";
import { capped, ToolError } from "../../engine/tools/outcomes.ts";
import { asText, type Json, parseJson } from "../../lib/json.ts";
import { readPath, splitPath } from "../../lib/path.ts";
import { Redactor } from "../../lib/redactor.ts";
import { encodeUrlPart } from "../../lib/url.ts";
import type { HttpAnswer, HttpRequest } from "../http/transport.ts";
import { type Account, type Trouble, urlUnder } from "./account.ts";

type Fields = Record<string, string | number | undefined>;

export interface VendorRequest {
  path: string;
  query?: Fields;
  /** With this or `form` it is a POST, and otherwise a GET. */
  json?: object;
  form?: Fields;
  method?: "PATCH";
  headers?: Record<string, string>;
  /** A POST that changes nothing. */
  isRead?: boolean;
}

/** Throws if no reply comes. */
export type Send = (request: HttpRequest, isRead: boolean) => Promise<HttpAnswer>;

/** The vendor answered, and not with what was asked for. */
export class VendorError extends ToolError {
  readonly httpStatus: number;
  readonly body: Json;
  /** A write that may have taken effect all the same. */
  readonly inDoubt: boolean;
  readonly retryAfterSeconds: number | undefined;

  constructor(trouble: Trouble, reply: { httpStatus: number; body: Json; inDoubt: boolean }) {
    super(trouble.code, trouble.message);
    this.httpStatus = reply.httpStatus;
    this.body = reply.body;
    this.inDoubt = reply.inDoubt;
    this.retryAfterSeconds = trouble.retryAfterSeconds;
  }
}

const DETAIL_CHARACTERS = 400;
const DETAIL_PATHS = [
  "error.error_data.details",
  "error.message",
  "error.description",
  "message",
  "error.type",
  "error",
];

/** Vendors that say in the body, and not by 401 or 429, that a token is dead or a limit is reached. */
const BODY_CODES: Partial<Record<ConnectorName, { path: string; unauthorized?: RegExp; rateLimited: RegExp }>> = {
  google_calendar: { path: "error.errors[0].reason", rateLimited: /rateLimitExceeded|quotaExceeded/i },
  slack: {
    path: "error",
    unauthorized: /^(?:invalid_auth|not_authed|account_inactive|token_revoked|token_expired)$/,
    rateLimited: /^rate_?limited$/,
  },
  whatsapp: { path: "error.code", unauthorized: /^190$/, rateLimited: /^(?:4|80007|130429|131056)$/ },
  instagram: { path: "error.code", unauthorized: /^190$/, rateLimited: /^(?:4|17|32|613|80002)$/ },
};
const AIRTABLE_PAUSE_SECONDS = 30;

/** For a path: each value stays one segment. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  if (values.some((value) => /^\.{0,2}$/.test(value)))
    throw new ToolError("bad_setting", "Not run: an ID that the request needs is empty, or is only dots.");
  return String.raw(parts, ...values.map(encodeUrlPart));
}

/** Requests to one account: its address and token, and one reading of every vendor's failures. */
export class VendorApi {
  readonly account: Account;
  readonly #send: Send;

  constructor(account: Account, send: Send) {
    this.account = account;
    this.#send = send;
  }

  /** Rejects with a `ToolError`, which is a `VendorError` if the vendor answered, or with what `send` threw. */
  async request<Reply>(request: VendorRequest, schema: z.ZodType<Reply>): Promise<Reply> {
    const { account } = this;
    const isRead = request.isRead ?? !(request.json ?? request.form);
    const { label } = connectors[account.connector];
    let token = await account.token();
    for (let isRenewed = false; ; isRenewed = true) {
      const answer = await this.#send(this.#prepare(request, token), isRead);
      const { httpStatus } = answer;
      const body = parseJson(answer.text) ?? answer.text;
      const isAccepted = isSuccess(httpStatus) && Object(body).ok !== false;
      const parsed = isAccepted ? schema.safeParse(body) : undefined;
      if (parsed?.success) {
        await account.report();
        return parsed.data;
      }
      const inDoubt = answer.inDoubt || (!isRead && (isAccepted || httpStatus >= 500));
      let trouble = isAccepted
        ? { code: "bad_reply", message: `${label} answered in a form that could not be read.` }
        : troubleOf(account.connector, answer, body, token);
      if (trouble.status === "unauthorized" && !isRenewed) {
        const refused = token;
        token = await account.token(refused);
        if (token !== refused && isRead) continue;
        // A write that has left is not sent again unasked.
        if (token !== refused)
          trouble = { code: "token_renewed", message: `${label}'s token had lapsed, and is renewed. Call this again.` };
      }
      if (trouble.status) await account.report(trouble);
      throw new VendorError(trouble, { httpStatus, body, inDoubt });
    }
  }

  #prepare({ path, query = {}, json, form, method, headers }: VendorRequest, token: string): HttpRequest {
    const { baseUrl, connector, trusted } = this.account;
    const url = urlUnder(baseUrl, path);
    url.search = encodeFields(query);
    const body = form ? encodeFields(form) : json && JSON.stringify(json);
    return {
      url,
      trusted,
      method: method ?? (body === undefined ? "GET" : "POST"),
      headers: {
        "user-agent": "Callwright",
        accept: "application/json",
        authorization: connector === "razorpay" ? `Basic ${Buffer.from(token).toString("base64")}` : `Bearer ${token}`,
        ...(json && { "content-type": "application/json; charset=utf-8" }),
        ...(form && { "content-type": "application/x-www-form-urlencoded" }),
        ...headers,
      },
      body,
    };
  }
}

function encodeFields(fields: Fields): string {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)])).toString();
}

function troubleOf(connector: ConnectorName, { httpStatus, headers }: HttpAnswer, body: Json, token: string): Trouble {
  const { label } = connectors[connector];
  const at = (place: string): string => asText(readPath(body, splitPath(place)));
  const codes = BODY_CODES[connector];
  const code = codes ? at(codes.path) : "";
  // What a vendor says of a bad key often quotes part of it, so none of that is passed on.
  if (httpStatus === 401 || codes?.unauthorized?.test(code)) {
    const message = `${label} refused the connection's token: it was revoked, has expired or lacks a scope. Its owner must connect it again.`;
    return { code: "connection_unauthorized", status: "unauthorized", message };
  }
  if (httpStatus === 429 || codes?.rateLimited.test(code)) {
    const asked = Number(headers["retry-after"] ?? (connector === "calendly" && headers["x-ratelimit-reset"]));
    const usual = connector === "airtable" ? AIRTABLE_PAUSE_SECONDS : undefined;
    const retryAfterSeconds = asked > 0 && asked <= 86_400 ? Math.ceil(asked) : usual;
    const message = `${label}'s rate limit is reached. Try again ${retryAfterSeconds ? `in ${retryAfterSeconds} s` : "shortly"}.`;
    return { code: "rate_limited", status: "rate_limited", message, retryAfterSeconds };
  }
  const redactor = new Redactor();
  redactor.add(token);
  const detail = capped(redactor.text(DETAIL_PATHS.map(at).find(Boolean) ?? asText(body)), DETAIL_CHARACTERS);
  const lead = isSuccess(httpStatus) ? `${label} refused it:` : `${label} answered HTTP ${httpStatus}.`;
  // Any other refusal is about one request, and says nothing of the account.
  const status = httpStatus === 403 ? "failed" : undefined;
  return { code: "vendor_error", message: `${lead} ${detail}`.trim(), status };
}

/** For `catch`: the fallback's result if the vendor refused with this status. */
export function onStatus<T>(status: number, fallback: (error: VendorError) => T): (error: unknown) => T {
  return (error) => {
    if (error instanceof VendorError && error.httpStatus === status) return fallback(error);
    throw error;
  };
}
