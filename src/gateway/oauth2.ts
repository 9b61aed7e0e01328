import { z } from "zod";
import { ToolError } from "../conversation/outcomes.ts";
import { messageOf } from "../definitions/errors.ts";
import { parseJson } from "../definitions/json.ts";
import { encodeUrlPart } from "../definitions/template/filters.ts";
import type { Egress } from "../egress/egress.ts";
import { isSuccess } from "../egress/exchange.ts";

export const oauth2Schema = z.strictObject({
  token_url: z.url({ protocol: /^https?$/ }),
  client_id: z.string().min(1),
  client_secret: z.string().min(1).optional(),
  /** With one, the refresh-token grant is used; without, client credentials. */
  refresh_token: z.string().min(1).optional(),
  scope: z.string().optional(),
  audience: z.string().optional(),
  /** Where the client's id and secret go. */
  client_auth: z.enum(["body", "basic"]).default("body"),
});
export type OAuth2Settings = z.infer<typeof oauth2Schema>;

const tokenReplySchema = z.object({
  access_token: z.string().min(1),
  expires_in: z.coerce.number().positive().optional().catch(undefined),
  refresh_token: z.string().min(1).optional().catch(undefined),
});

const TOKEN_TIMEOUT_MS = 15_000;
const ASSUMED_LIFETIME_SECONDS = 3600;
const RENEW_EARLY_SECONDS = 60;

/** Keeps one credential's access token fresh, with one request however many calls wait for it. */
export class AccessTokens {
  readonly #egress: Egress;
  readonly #keepRotated: (settings: OAuth2Settings) => Promise<void>;
  #settings: OAuth2Settings;
  #current: { token: string; renewAt: number } | undefined;
  #renewing: Promise<string> | undefined;

  constructor(settings: OAuth2Settings, egress: Egress, keepRotated: (settings: OAuth2Settings) => Promise<void>) {
    this.#settings = settings;
    this.#egress = egress;
    this.#keepRotated = keepRotated;
  }

  get secrets(): string[] {
    return [this.#settings.client_secret, this.#settings.refresh_token].filter((value) => value !== undefined);
  }

  async token(): Promise<string> {
    if (this.#current && Date.now() < this.#current.renewAt) return this.#current.token;
    this.#renewing ??= this.#renew().finally(() => {
      this.#renewing = undefined;
    });
    return this.#renewing;
  }

  /** Calls that were refused with the same old token cause one renewal between them. */
  discard(token: string): void {
    if (this.#current?.token === token) this.#current = undefined;
  }

  async #renew(): Promise<string> {
    const { token_url, client_id, client_secret, refresh_token, scope, audience, client_auth } = this.#settings;
    const grant = {
      grant_type: refresh_token ? "refresh_token" : "client_credentials",
      refresh_token,
      scope,
      audience,
    };
    const fields = Object.entries({ ...grant, ...(client_auth === "body" && { client_id, client_secret }) });
    const basic = Buffer.from([client_id, client_secret ?? ""].map(encodeUrlPart).join(":")).toString("base64");
    const reply = await this.#egress
      .send({
        url: new URL(token_url),
        method: "POST",
        headers: {
          "content-type": "application/x-www-form-urlencoded",
          accept: "application/json",
          ...(client_auth === "basic" && { authorization: `Basic ${basic}` }),
        },
        body: new URLSearchParams(
          fields.filter((field): field is [string, string] => field[1] !== undefined),
        ).toString(),
        signal: AbortSignal.timeout(TOKEN_TIMEOUT_MS),
        maxBytes: 1024 * 1024,
      })
      .catch((error: unknown) => {
        throw refused(messageOf(error));
      });
    const answer = parseJson(reply.body.toString());
    const { data } = tokenReplySchema.safeParse(answer);
    // Only the standard error code is quoted: a description may repeat the secret.
    if (!isSuccess(reply.status) || !data)
      throw refused(
        `Its token URL answered HTTP ${reply.status} (${/^[a-z_]{1,40}$/.exec(Object(answer).error ?? "")?.[0] ?? "no access token"}).`,
      );

    if (refresh_token && data.refresh_token && data.refresh_token !== refresh_token) {
      this.#settings = { ...this.#settings, refresh_token: data.refresh_token };
      await this.#keepRotated(this.#settings);
    }
    const lifetime = data.expires_in ?? ASSUMED_LIFETIME_SECONDS;
    this.#current = {
      token: data.access_token,
      renewAt: Date.now() + Math.max(lifetime - RENEW_EARLY_SECONDS, lifetime / 2) * 1000,
    };
    return data.access_token;
  }
}

function refused(cause: string): ToolError {
  return new ToolError("credential_failed", `Not run: the tool's oauth2 credential could not be renewed. ${cause}`);
}
