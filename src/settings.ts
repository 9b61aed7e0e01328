import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import * as z from "zod";
import { BASE_URL_VARIABLES } from "./definitions/connectors/connectors.ts";
import { HTTP_CARRIERS } from "./definitions/phone-number.ts";
import { AddressPolicy } from "./egress/policy.ts";
import { GatewayError, messageOf } from "./lib/errors.ts";
import { HOUR_MS } from "./lib/time-units.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

const allowlistSchema = z.string().transform((list, context) => {
  const entries = list.split(/[\s,]+/).filter(Boolean);
  try {
    new AddressPolicy(entries);
  } catch (error) {
    context.addIssue(messageOf(error));
  }
  return entries;
});

const proxiesSchema = z
  .string()
  .transform((list) => list.split(/[\s,]+/).filter(Boolean))
  .refine((entries) => {
    const address = z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()]);
    return entries.every((entry) => address.safeParse(entry).success && !entry.endsWith("/0"));
  }, "List the proxies' IP addresses or CIDR ranges, such as 127.0.0.1,10.0.0.0/8.");

const webUrl = z.url({ protocol: /^https?$/, error: "Use a whole URL that starts with http:// or https://." });

const HTTPS_OR_LOOPBACK = /^(?:https:|http:\/\/(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?(?:\/|$))/i;

const countOf = (unit: string, most: number): z.ZodType<number> => {
  const error = `Use a number of ${unit} above 0 and at most ${most}, with no unit.`;
  return z.coerce.number(error).positive(error).max(most, error);
};

const wholeNumber = (least: number, most: number): z.ZodType<number> => {
  const error = `Use a whole number from ${least} to ${most}, with no unit.`;
  return z.coerce.number(error).int(error).min(least, error).max(most, error);
};

const EVERY_INTERFACE = "0.0.0.0";
const ipv4 = z.ipv4("Use an IPv4 address, such as 192.0.2.10.");
const PORT = "Use a port from 1 to 65535.";
const port = z.coerce.number(PORT).int(PORT).min(1, PORT).max(65_535, PORT);
const portRange = z
  .string()
  .transform((range) => {
    const [, first, last] = /^(\d+)-(\d+)$/.exec(range.trim()) ?? [];
    return { first: Number(first), last: Number(last) };
  })
  .refine(
    ({ first, last }) => first >= 1024 && first < last && last <= 65_535,
    "Use a range of ports between 1024 and 65535, such as 10000-19999.",
  );

const environmentSchema = z.object({
  CALLWRIGHT_API_KEY: z.string().trim().optional(),
  CALLWRIGHT_DATA_DIR: z.string().optional(),
  CALLWRIGHT_DATABASE_URL: z
    .string()
    .trim()
    .regex(/^postgres(?:ql)?:\/\//i, "Use a URL such as postgres://user:password@host:5432/database.")
    .optional(),
  CALLWRIGHT_NODE_URL: z
    .url({ protocol: /^http$/, error: "Use this node's own address, such as http://10.0.0.5:8080." })
    .optional(),
  CALLWRIGHT_DRAIN_SECONDS: z
    .union(
      [z.literal("0").transform(Number), countOf("seconds", 86_400)],
      "Use a number of seconds from 0 to 86400, with no unit.",
    )
    .optional(),
  CALLWRIGHT_MAX_CALLS: countOf("calls", 1_000_000).optional(),
  CALLWRIGHT_SECRET_KEY: z
    .string()
    .min(32, "Use 32 characters or more, such as the output of `openssl rand -hex 32`.")
    .optional(),
  CALLWRIGHT_PREVIOUS_SECRET_KEY: z.string().optional(),
  CALLWRIGHT_PUBLIC_URL: webUrl.transform((url) => url.replace(/\/+$/, "")).optional(),
  CALLWRIGHT_TRUSTED_PROXIES: proxiesSchema.optional(),
  CALLWRIGHT_OIDC_ISSUER: z
    .string()
    .trim()
    .pipe(webUrl.regex(HTTPS_OR_LOOPBACK, "Use https://, unless the provider is on this machine."))
    .optional(),
  CALLWRIGHT_OIDC_CLIENT_ID: z.string().trim().optional(),
  CALLWRIGHT_OIDC_CLIENT_SECRET: z.string().trim().optional(),
  CALLWRIGHT_PASSWORDS: z.enum(["on", "off"], "Use on or off.").default("on"),
  CALLWRIGHT_EGRESS_ALLOW: allowlistSchema.default([]),
  CALLWRIGHT_RETENTION_DAYS: countOf("days", 36_500).optional(),
  CALLWRIGHT_IDLE_CHAT_HOURS: countOf("hours", 87_600).default(24),
  CALLWRIGHT_CIRCUIT_BREAKER: z.enum(["on", "off"], "Use on or off.").default("on"),
  CALLWRIGHT_LOG_LEVEL: z.enum(["debug", "info", "warn", "error", "silent"]).default("info"),
  CALLWRIGHT_LOCAL_MODEL: z.string().optional(),
  CALLWRIGHT_MODEL_DIR: z.string().optional(),
  CALLWRIGHT_SANDBOX_MEMORY_MB: wholeNumber(32, 1_000_000).default(512),
  CALLWRIGHT_SANDBOX_DISK_MB: wholeNumber(1, 1_000_000).default(128),
  CALLWRIGHT_SANDBOX_PROCESSES: wholeNumber(16, 4096).default(128),
  CALLWRIGHT_SANDBOX_COUNT: wholeNumber(1, 10_000).default(16),
  CALLWRIGHT_SIP_ADDRESS: ipv4.default("127.0.0.1"),
  CALLWRIGHT_SIP_PUBLIC_ADDRESS: ipv4.optional(),
  CALLWRIGHT_SIP_PORT: port.default(5060),
  CALLWRIGHT_SIP_LINK_PORT: port.default(5062),
  CALLWRIGHT_SIP_TLS_PORT: port.default(5061),
  CALLWRIGHT_SIP_TLS_CERT_FILE: z.string().optional(),
  CALLWRIGHT_SIP_TLS_KEY_FILE: z.string().optional(),
  CALLWRIGHT_SIP_TLS_CA_FILE: z.string().optional(),
  SSL_CERT_DIR: z.string().default("/etc/ssl/certs"),
  CALLWRIGHT_SIP_RTP_PORTS: portRange.prefault("10000-19999"),
  CALLWRIGHT_SIP_MEDIA_TIMEOUT_SECONDS: countOf("seconds", 86_400).default(30),
  ...Object.fromEntries(BASE_URL_VARIABLES.map((name) => [name, webUrl.optional()])),
  ...Object.fromEntries(HTTP_CARRIERS.map((name) => [`${name.toUpperCase()}_BASE_URL`, webUrl.optional()])),
});

type Variables = z.infer<typeof environmentSchema>;
export type SipSettings = ReturnType<typeof sipSettingsFrom>;
export type Settings = ReturnType<typeof settingsFrom>;

export interface SsoSettings {
  issuer: string;
  clientId: string;
  clientSecret: string | undefined;
}

function ssoFrom(values: Variables): SsoSettings | undefined {
  const { CALLWRIGHT_OIDC_ISSUER: issuer, CALLWRIGHT_OIDC_CLIENT_ID: clientId } = values;
  const { CALLWRIGHT_OIDC_CLIENT_SECRET: clientSecret, CALLWRIGHT_PASSWORDS: passwords } = values;
  if (issuer && clientId) return { issuer, clientId, clientSecret };
  if (!issuer && !clientId && !clientSecret && passwords === "on") return undefined;
  throw badSetting("To sign in with OpenID Connect, set both CALLWRIGHT_OIDC_ISSUER and CALLWRIGHT_OIDC_CLIENT_ID.");
}

function sipTlsFrom(values: Variables) {
  const { CALLWRIGHT_SIP_TLS_CERT_FILE: cert, CALLWRIGHT_SIP_TLS_KEY_FILE: key } = values;
  const { CALLWRIGHT_SIP_TLS_CA_FILE: ca, CALLWRIGHT_SIP_TLS_PORT: port } = values;
  if (!cert && !key && !ca) return undefined;
  if (!cert || !key) throw badSetting("Set both CALLWRIGHT_SIP_TLS_CERT_FILE and CALLWRIGHT_SIP_TLS_KEY_FILE.");
  if (port === values.CALLWRIGHT_SIP_PORT || port === values.CALLWRIGHT_SIP_LINK_PORT)
    throw badSetting("CALLWRIGHT_SIP_TLS_PORT: Use a port that no other CALLWRIGHT_SIP_ setting has.");
  const caDirectory = values.SSL_CERT_DIR;
  return { port, caDirectory, certFile: resolve(cert), keyFile: resolve(key), caFile: ca && resolve(ca) };
}

function sipSettingsFrom(values: Variables, dataDir: string | undefined) {
  const { CALLWRIGHT_SIP_ADDRESS: address, CALLWRIGHT_SIP_PORT: port, CALLWRIGHT_SIP_LINK_PORT: linkPort } = values;
  const publicAddress = values.CALLWRIGHT_SIP_PUBLIC_ADDRESS ?? address;
  if (publicAddress === EVERY_INTERFACE)
    throw badSetting("CALLWRIGHT_SIP_PUBLIC_ADDRESS: Give the one address at which trunks reach this machine.");
  if (port === linkPort) throw badSetting("CALLWRIGHT_SIP_LINK_PORT: Use another port than CALLWRIGHT_SIP_PORT.");
  return {
    /** Holds the proxy's configuration. Undefined if the gateway has no data directory. */
    directory: dataDir && resolve(dataDir, "sip"),
    /** Where the proxy and RTP listen. */
    address,
    /** Where a trunk reaches them. */
    publicAddress,
    port,
    /** On loopback, between the gateway and the proxy. */
    linkPort,
    tls: sipTlsFrom(values),
    rtpPorts: values.CALLWRIGHT_SIP_RTP_PORTS,
    mediaTimeoutMs: values.CALLWRIGHT_SIP_MEDIA_TIMEOUT_SECONDS * 1000,
  };
}

const badSetting = (problem: string): GatewayError => new GatewayError("bad_setting", { problem, fix: "" });

/** Throws one error that names every bad variable, `urlVariables` included. An empty variable counts as unset. */
export function readSettings(
  given: Environment,
  defaultDataDir?: string,
  urlVariables: readonly string[] = [],
): Settings {
  const env = Object.fromEntries(Object.entries(given).filter(([, value]) => value?.trim()));
  const parsed = environmentSchema.safeParse(env);
  const faults = parsed.error?.issues.map(({ path, message }) => `${String(path[0])}: ${message}`) ?? [];
  for (const name of urlVariables)
    for (const { message } of webUrl.optional().safeParse(env[name]).error?.issues ?? [])
      faults.push(`${name}: ${message}`);
  if (env.CALLWRIGHT_DATABASE_URL && !env.CALLWRIGHT_SECRET_KEY)
    faults.push("CALLWRIGHT_SECRET_KEY: With PostgreSQL, give every node the same key of 32 characters or more.");
  if (!parsed.success || faults.length > 0) throw badSetting(faults.join("\n"));
  return settingsFrom(parsed.data, env, parsed.data.CALLWRIGHT_DATA_DIR ?? defaultDataDir);
}

function settingsFrom(values: Variables, env: Environment, dataDir: string | undefined) {
  return {
    /** Providers and credentials read their own variables from it. */
    env,
    apiKey: values.CALLWRIGHT_API_KEY,
    /** Undefined keeps everything in memory. */
    dataDir: dataDir && resolve(dataDir),
    databaseUrl: values.CALLWRIGHT_DATABASE_URL,
    /** Where other nodes can connect to this one. */
    nodeUrl: values.CALLWRIGHT_NODE_URL,
    /** How long live calls may go on after SIGTERM. */
    drainMs: (values.CALLWRIGHT_DRAIN_SECONDS ?? Number.POSITIVE_INFINITY) * 1000,
    /** Voice calls on this node. */
    maxCalls: values.CALLWRIGHT_MAX_CALLS,
    secretKey: values.CALLWRIGHT_SECRET_KEY,
    previousSecretKey: values.CALLWRIGHT_PREVIOUS_SECRET_KEY,
    publicUrl: values.CALLWRIGHT_PUBLIC_URL,
    /** Whose X-Forwarded-For is believed. */
    trustedProxies: values.CALLWRIGHT_TRUSTED_PROXIES,
    sso: ssoFrom(values),
    takesPasswords: values.CALLWRIGHT_PASSWORDS === "on",
    egressAllow: values.CALLWRIGHT_EGRESS_ALLOW,
    /** How long a record is kept after its session ends. Undefined keeps it. */
    retentionMs: values.CALLWRIGHT_RETENTION_DAYS && values.CALLWRIGHT_RETENTION_DAYS * 24 * HOUR_MS,
    idleChatMs: values.CALLWRIGHT_IDLE_CHAT_HOURS * HOUR_MS,
    breaksCircuits: values.CALLWRIGHT_CIRCUIT_BREAKER === "on",
    logLevel: values.CALLWRIGHT_LOG_LEVEL,
    localModel: values.CALLWRIGHT_LOCAL_MODEL,
    modelDir:
      values.CALLWRIGHT_MODEL_DIR ?? join(env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "callwright", "models"),
    sip: sipSettingsFrom(values, dataDir),
    sandbox: {
      path: env.PATH ?? "/usr/local/bin:/usr/bin",
      privateFolders: [fileURLToPath(new URL("..", import.meta.url)), process.cwd(), dataDir ?? []].flat(),
      memoryMb: values.CALLWRIGHT_SANDBOX_MEMORY_MB,
      diskMb: values.CALLWRIGHT_SANDBOX_DISK_MB,
      processes: values.CALLWRIGHT_SANDBOX_PROCESSES,
      count: values.CALLWRIGHT_SANDBOX_COUNT,
    },
  };
}
