/** A value that a connection holds. */
export interface CredentialField {
  name: string;
  label: string;
  secret: boolean;
  /** `token`: needed without OAuth. `oauth`: needed with it. `threads`: needed to receive messages. */
  needed: "always" | "token" | "oauth" | "threads" | "never";
  options?: readonly string[];
}

export interface OAuthEndpoints {
  consentUrl: string;
  tokenUrl: string;
  scopes: readonly string[];
  scopeSeparator?: string;
  consentQuery?: Record<string, string>;
  clientAuth?: "basic";
  pkce?: boolean;
}

/** A vendor that an account can be connected at. */
export interface Connector {
  label: string;
  origin: string;
  fields: readonly CredentialField[];
  oauth?: OAuthEndpoints;
}

const secret = (name: string, label: string, needed: CredentialField["needed"]): CredentialField => ({
  name,
  label,
  secret: true,
  needed,
});
const plain = (...given: Parameters<typeof secret>): CredentialField => ({ ...secret(...given), secret: false });

const tokenOrOAuth = (tokenLabel: string): CredentialField[] => [
  secret("access_token", tokenLabel, "token"),
  plain("client_id", "OAuth client ID", "oauth"),
  secret("client_secret", "OAuth client secret", "oauth"),
  secret("refresh_token", "Refresh token, if you already have one", "never"),
];

const google = (...scopes: string[]): Pick<Connector, "fields" | "oauth"> => ({
  fields: tokenOrOAuth("Access token, which lasts an hour"),
  oauth: {
    consentUrl: "https://accounts.google.com/o/oauth2/v2/auth",
    tokenUrl: "https://oauth2.googleapis.com/token",
    scopes: scopes.map((scope) => `https://www.googleapis.com/auth/${scope}`),
    // Without both, a second consent brings no refresh token.
    consentQuery: { access_type: "offline", prompt: "consent" },
    pkce: true,
  },
});

const metaWebhook = [
  secret("app_secret", "App secret", "threads"),
  plain("verify_token", "Webhook verify token, generated if left out", "never"),
];

const table = {
  google_calendar: {
    label: "Google Calendar",
    origin: "https://www.googleapis.com",
    ...google("calendar.events", "calendar.freebusy"),
  },
  google_sheets: { label: "Google Sheets", origin: "https://sheets.googleapis.com", ...google("spreadsheets") },
  slack: {
    label: "Slack",
    origin: "https://slack.com",
    fields: tokenOrOAuth("Bot token"),
    oauth: {
      consentUrl: "https://slack.com/oauth/v2/authorize",
      tokenUrl: "https://slack.com/api/oauth.v2.access",
      scopes: ["chat:write", "chat:write.public"],
      scopeSeparator: ",",
    },
  },
  gohighlevel: {
    label: "GoHighLevel",
    origin: "https://services.leadconnectorhq.com",
    fields: [...tokenOrOAuth("Private integration token"), plain("location_id", "Location ID", "token")],
    oauth: {
      consentUrl: "https://marketplace.gohighlevel.com/oauth/chooselocation",
      tokenUrl: "https://services.leadconnectorhq.com/oauth/token",
      scopes: ["calendars.readonly", "calendars/events.write", "contacts.readonly", "contacts.write"],
    },
  },
  whatsapp: {
    label: "WhatsApp",
    origin: "https://graph.facebook.com",
    fields: [
      secret("access_token", "System user token", "always"),
      plain("phone_number_id", "Phone number ID", "always"),
      ...metaWebhook,
    ],
  },
  instagram: {
    label: "Instagram",
    origin: "https://graph.facebook.com",
    fields: [
      secret("access_token", "Page or Instagram token", "always"),
      plain("account_id", "Instagram account ID", "always"),
      { ...plain("login", "The login that issued the token", "never"), options: ["facebook", "instagram"] },
      ...metaWebhook,
    ],
  },
  hubspot: {
    label: "HubSpot",
    origin: "https://api.hubapi.com",
    fields: tokenOrOAuth("Private app token"),
    oauth: {
      consentUrl: "https://app.hubspot.com/oauth/authorize",
      tokenUrl: "https://api.hubapi.com/oauth/2026-09/token",
      scopes: ["oauth", "crm.objects.contacts.read", "crm.objects.contacts.write"],
      // Not every plan has leads, and a required scope that the plan lacks fails the whole consent.
      consentQuery: { optional_scope: "crm.objects.leads.write" },
    },
  },
  airtable: {
    label: "Airtable",
    origin: "https://api.airtable.com",
    fields: tokenOrOAuth("Personal access token"),
    oauth: {
      consentUrl: "https://airtable.com/oauth2/v1/authorize",
      tokenUrl: "https://airtable.com/oauth2/v1/token",
      scopes: ["data.records:write", "schema.bases:read"],
      clientAuth: "basic",
      pkce: true,
    },
  },
  stripe: {
    label: "Stripe",
    origin: "https://api.stripe.com",
    fields: [secret("access_token", "Secret or restricted key", "always")],
  },
  razorpay: {
    label: "Razorpay",
    origin: "https://api.razorpay.com",
    fields: [plain("key_id", "Key ID", "always"), secret("key_secret", "Key secret", "always")],
  },
  calcom: { label: "Cal.com", origin: "https://api.cal.com", fields: [secret("access_token", "API key", "always")] },
  calendly: {
    label: "Calendly",
    origin: "https://api.calendly.com",
    fields: [secret("access_token", "Personal access token", "always")],
  },
} satisfies Record<string, Connector>;

export type ConnectorName = keyof typeof table;
export const connectors: Readonly<Record<ConnectorName, Connector>> = table;
export const CONNECTOR_NAMES = Object.keys(table) as [ConnectorName, ...ConnectorName[]];

export function baseUrlVariable(name: ConnectorName, of: "api" | "oauth" = "api"): string {
  return `${name.toUpperCase()}${of === "oauth" ? "_OAUTH" : ""}_BASE_URL`;
}

export const BASE_URL_VARIABLES = CONNECTOR_NAMES.flatMap((name) => [
  baseUrlVariable(name),
  ...(connectors[name].oauth ? [baseUrlVariable(name, "oauth")] : []),
]);

/** `pending`: it waits for consent. `unauthorized`: the vendor refuses its token. `failed`: it got a 403, or its test failed. */
export const CONNECTION_STATUSES = ["pending", "untested", "ok", "unauthorized", "rate_limited", "failed"] as const;
export type ConnectionStatus = (typeof CONNECTION_STATUSES)[number];
