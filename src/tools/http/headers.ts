import * as z from "zod";
import { secretReference } from "../../definitions/secrets/secret-reference.ts";
import { entriesOf, type ServerDefinition } from "../../definitions/tool.ts";
import type { JsonObject } from "../../lib/json.ts";
import { renderChecked } from "../bindings.ts";
import type { AddressContext, BoundCall, CompileContext } from "../tool-kind.ts";

export const authSchema = z.strictObject({
  type: z.enum(["none", "bearer", "basic", "api_key", "oauth2"]),
  credential_id: z.string().min(1).nullish(),
  oauth_connection_id: z.string().min(1).nullish(),
  /** For `api_key`: the header that carries it. `header` and `name` are other spellings. */
  header_name: z.string().optional(),
  header: z.string().optional(),
  name: z.string().optional(),
});
export type Auth = z.infer<typeof authSchema>;

export interface HeaderSource {
  name: string;
  value: string;
  path: string;
}

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const SET_BY_TRANSPORT = [
  "content-length",
  "transfer-encoding",
  "connection",
  "keep-alive",
  "upgrade",
  "expect",
  "te",
  "accept-encoding",
];

export function authHeader(auth: Auth | undefined, context: CompileContext): HeaderSource[] {
  if (!auth || auth.type === "none") return [];
  const path = "config.auth";
  const credential = auth.credential_id ?? auth.oauth_connection_id;
  const name = auth.type === "api_key" ? (auth.header_name ?? auth.header ?? auth.name) : "authorization";
  if (!credential)
    context.report("error", `${path}.credential_id`, `${auth.type} auth needs credential_id or oauth_connection_id.`);
  if (!name)
    context.report("error", `${path}.header_name`, "api_key auth needs header_name, the header to send the key in.");
  if (!credential || !name) return [];
  if (auth.type === "basic") return [{ name, value: `Basic ${secretReference(`${credential}|base64`)}`, path }];
  return [{ name, value: `${auth.type === "api_key" ? "" : "Bearer "}${secretReference(credential)}`, path }];
}

export function headersOfServer({ headers, credential_id, secret }: ServerDefinition, path: string): HeaderSource[] {
  const bearer = credential_id && { authorization: `Bearer ${secretReference(credential_id)}` };
  const own = Object.entries({ ...bearer, ...(secret && { "X-Vapi-Secret": secret }) });
  return [...entriesOf(headers), ...own].map(([name, value]) => ({ name, value, path }));
}

/** Later sources win. A header whose placeholders leave it empty is not sent. */
export function compileHeaders(
  sources: readonly HeaderSource[],
  context: AddressContext,
): (call: Pick<BoundCall, "secret">) => Record<string, string> {
  const headers = sources.flatMap(({ name: given, value, path }) => {
    const name = given.trim().toLowerCase();
    if (!HEADER_NAME.test(name))
      context.report("error", path, `"${given}" is not a header name. Use letters, digits and hyphens.`);
    else if (name === "host") context.report("error", path, "The Host header cannot be overridden. Remove it.");
    else if (SET_BY_TRANSPORT.includes(name))
      context.report("warning", path, `${given} is ignored: the gateway manages it.`);
    else return [{ name, template: context.template(value, path) }];
    return [];
  });
  return (call) => {
    const rendered: Record<string, string> = { "user-agent": "Callwright" };
    for (const { name, template } of headers) {
      const value = asHeaderValue(renderChecked(template, call as JsonObject));
      if (value !== "") rendered[name] = value;
    }
    return rendered;
  };
}

/** For a name in lower case: whether a document may set that header. */
export function isOwnHeader(name: string): boolean {
  return HEADER_NAME.test(name) && name !== "host" && !SET_BY_TRANSPORT.includes(name);
}

// A line break would start another header, and the wire takes bytes, so other text goes as UTF-8.
export function asHeaderValue(text: string): string {
  return Buffer.from(text.replace(/\p{Cc}+/gu, " ").trim()).toString("latin1");
}
