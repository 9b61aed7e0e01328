import { hash } from "node:crypto";
import { parsePhoneNumberFromString } from "libphonenumber-js";
import { CONNECTOR_NAMES } from "../../src/definitions/connectors/connectors.ts";
import { startHttpServer } from "../support/http-server.ts";

export const TOKEN = "vendor-token-0123456789";
export const CLIENT = { client_id: "client-17", client_secret: "client-secret-0123456789" };
export const RAZORPAY_KEY = { key_id: "rzp_test_17", key_secret: "razorpay-secret-0123456789" };

const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;
const ok = (json, status = 200) => ({ status, json });
const google = (code, message, reason = "invalid") =>
  ok({ error: { code, message, errors: [{ reason, message }] } }, code);
export const metaError = (code, message, status = 400) =>
  ok({ error: { message, type: "OAuthException", code } }, status);
const highLevel = (statusCode, message) => ok({ statusCode, message }, statusCode);
const formOf = ({ text }) => Object.fromEntries(new URLSearchParams(text));

const UNAUTHORIZED = {
  slack: ok({ ok: false, error: "invalid_auth" }),
  whatsapp: metaError(190, "Error validating access token"),
  instagram: metaError(190, "Error validating access token"),
};

function add(list, prefix, fields) {
  list.push({ id: `${prefix}${list.length + 1}`, ...fields });
  return list.at(-1);
}

/** Each vendor's routes, as "METHOD path" patterns. They keep what they are sent in `data`. */
function routesOf(data) {
  const upsert = (list, prefix, fields) => {
    const known = list.find(
      ({ email, phone }) => (email && email === fields.email) || (phone && phone === fields.phone),
    );
    return [!known, known ? Object.assign(known, fields) : add(list, prefix, fields)];
  };
  const versioned =
    (version, handle) =>
    (request, ...rest) =>
      request.headers.version === version ? handle(request, ...rest) : highLevel(401, "version header was not found.");
  return {
    google_calendar: {
      "POST /calendar/v3/freeBusy"({ body: { timeMin, timeMax, items } }) {
        if (!RFC_3339.test(timeMin) || !RFC_3339.test(timeMax)) return google(400, "Bad Request");
        const busy = data.events
          .map(({ start, end }) => ({ start: new Date(start.dateTime), end: new Date(end.dateTime) }))
          .filter(({ start, end }) => start < new Date(timeMax) && end > new Date(timeMin));
        const [{ id }] = items;
        return ok({
          calendars: { [id]: id === "primary" ? { busy } : { busy: [], errors: [{ reason: "notFound" }] } },
        });
      },
      "POST /calendar/v3/calendars/primary/events"({ body }) {
        if (!/^[a-v\d]{5,1024}$/.test(body.id)) return google(400, "Invalid resource id value.");
        if (!RFC_3339.test(body.start.dateTime) || !RFC_3339.test(body.end.dateTime)) return google(400, "Bad Request");
        if (data.events.some(({ id }) => id === body.id)) return google(409, "Exists.", "duplicate");
        return ok(add(data.events, "", { status: "confirmed", ...body }));
      },
      "GET /calendar/v3/calendars/primary/events/(\\w+)"(_, id) {
        const event = data.events.find((each) => each.id === id);
        return event ? ok(event) : google(404, "Not Found", "notFound");
      },
    },
    google_sheets: {
      "GET /v4/spreadsheets/sheet-1/values/('Ann''s leads'!)?1:1": () => ok({ values: data.rows[0] && [data.rows[0]] }),
      "POST /v4/spreadsheets/sheet-1/values/('Ann''s leads'!)?1:1:append"({ query, body }) {
        if (!query.valueInputOption) return google(400, "'valueInputOption' is required but not specified");
        const typed = (cell) => (query.valueInputOption !== "RAW" && cell.startsWith("=") ? { formula: cell } : cell);
        data.rows.push(...body.values.map((row) => row.map(typed)));
        return ok({ updates: { updatedRange: `Leads!A${data.rows.length}` } });
      },
    },
    slack: {
      "POST /api/auth.test": () => ok({ ok: true }),
      "POST /api/chat.postMessage": ({ body }) =>
        ok(
          body.channel === "#desk"
            ? { ok: true, ts: add(data.posts, "17.", body).id }
            : { ok: false, error: "channel_not_found" },
        ),
    },
    gohighlevel: {
      "GET /calendars/": versioned("2021-04-15", () => ok({ calendars: [] })),
      "GET /calendars/cal-1/free-slots": versioned("2021-04-15", ({ query }) =>
        /^\d{13}$/.test(query.startDate) && query.endDate - query.startDate <= 31 * 86_400_000
          ? ok({ "2097-01-07": { slots: ["2097-01-07T10:00:00-05:00"] }, traceId: "trace" })
          : highLevel(422, ["Date range cannot be more than 31 days"]),
      ),
      "POST /calendars/events/appointments": versioned("2021-04-15", ({ body }) =>
        body.locationId && RFC_3339.test(body.startTime) && data.contacts.some(({ id }) => id === body.contactId)
          ? ok(add(data.appointments, "appointment-", body))
          : highLevel(400, "The contact was not found"),
      ),
      "POST /contacts/upsert": versioned("2021-07-28", ({ body }) => {
        if (!body.locationId) return highLevel(422, ["locationId should not be empty"]);
        const [isNew, contact] = upsert(data.contacts, "contact-", body);
        return ok({ new: isNew, contact });
      }),
      "GET /contacts/search/duplicate": versioned("2021-07-28", ({ query }) =>
        ok({
          contact:
            data.contacts.find(({ email, phone }) => (query.email ? email === query.email : phone === query.number)) ??
            null,
        }),
      ),
    },
    hubspot: {
      "GET /crm/v3/objects/contacts": () => ok({ results: [] }),
      "POST /crm/v3/objects/contacts": ({ body }) => ok(add(data.contacts, "", body.properties), 201),
      "PATCH /crm/v3/objects/contacts/(\\d+)": ({ body }, id) =>
        ok(Object.assign(data.contacts[id - 1], body.properties)),
      "POST /crm/v3/objects/contacts/batch/upsert": ({ body }) =>
        ok({ results: body.inputs.map(({ properties }) => upsert(data.contacts, "", properties)[1]) }),
      "POST /crm/v3/objects/contacts/search"({ body }) {
        // Numbers are indexed by their area code and local number alone.
        const indexed = ({ phone = "", ...contact }) => {
          const local = parsePhoneNumberFromString(phone, "US")?.nationalNumber;
          return { ...contact, phone: local, hs_searchable_calculated_phone_number: local };
        };
        const matches = (contact) =>
          body.filterGroups.some(({ filters }) =>
            filters.every(({ propertyName, value }) => indexed(contact)[propertyName] === value),
          );
        return ok({ results: data.contacts.filter(matches).map(({ id, ...properties }) => ({ id, properties })) });
      },
      "POST /crm/v3/objects/leads"({ body: { properties, associations } }) {
        const [{ to, types }] = associations;
        const isValid = properties.hs_lead_name && data.contacts[to.id - 1] && types[0].associationTypeId === 578;
        return isValid
          ? ok(add(data.leads, "9", { ...properties, contact: to.id }), 201)
          : ok({ message: "Invalid" }, 400);
      },
    },
    airtable: {
      "GET /v0/meta/whoami": () => ok({ id: "usr1" }),
      "GET /v0/meta/bases/app1/tables": () =>
        ok({ tables: [{ id: "tbl1", name: "New leads", fields: AIRTABLE_FIELDS }] }),
      "POST /v0/app1/New leads"({ body: { records } }) {
        const unknown = Object.keys(records[0].fields).find((name) => !["Name", "Size"].includes(name));
        if (unknown)
          return ok({ error: { type: "UNKNOWN_FIELD_NAME", message: `Unknown field name: "${unknown}"` } }, 422);
        return ok({ records: [add(data.records, "rec", records[0])] });
      },
    },
    whatsapp: {
      "GET /v23.0/(\\d+)": (_, id) => ok({ id }),
      "POST /v23.0/(\\d+)/messages"({ body }, from) {
        const isValid = body.messaging_product === "whatsapp" && body[body.type] && !(body.text?.body.length > 4096);
        const isAddressed = body.to ? /^\+?\d+$/.test(body.to) : /^[A-Z]{2}\.\w+$/.test(body.recipient);
        if (!isValid || !isAddressed) return metaError(100, "Invalid parameter");
        return ok({
          messaging_product: "whatsapp",
          messages: [{ id: add(data.messages, "wamid.", { from, ...body }).id }],
        });
      },
    },
    instagram: {
      "GET /v23.0/me": () => ok({ id: "1" }),
      "POST /v23.0/me/messages": ({ body }) =>
        Buffer.byteLength(body.message.text) < 1000
          ? ok({ recipient_id: body.recipient.id, message_id: add(data.messages, "mid.", body).id })
          : metaError(100, "The length of the message sent is over 1000 characters."),
    },
    stripe: {
      "GET /v1/payment_links": () => ok({ data: [] }),
      "POST /v1/payment_links"(request) {
        const form = formOf(request);
        const [amount, currency] = ["unit_amount", "currency"].map(
          (name) => form[`line_items[0][price_data][${name}]`],
        );
        if (request.body || !/^\d+$/.test(amount)) return ok({ error: { message: "Invalid integer" } }, 400);
        const key = request.headers["idempotency-key"];
        const link =
          data.links.find((each) => key && each.key === key) ??
          add(data.links, "plink_", { key, amount: Number(amount), currency, form });
        return ok({ id: link.id, url: `https://buy.stripe.com/${link.id}` });
      },
    },
    razorpay: {
      "GET /v1/payment_links": ({ query }) =>
        ok({ payment_links: data.links.filter(({ reference_id }) => reference_id === query.reference_id) }),
      "POST /v1/payment_links"({ body }) {
        const isRepeat = data.links.some(({ reference_id }) => reference_id === body.reference_id);
        if (isRepeat || !Number.isInteger(body.amount) || body.amount < 100 || body.reference_id.length > 40)
          return ok(
            { error: { description: isRepeat ? "reference_id already exists" : "amount: minimum is 100" } },
            400,
          );
        return ok(add(data.links, "plink_", { ...body, short_url: "https://rzp.io/i/one" }));
      },
    },
    calcom: {
      "GET /v2/me": () => ok({ status: "success" }),
      "POST /v2/event-types/(\\d+)/private-links": ({ headers }, type) =>
        headers["cal-api-version"] === "2024-09-04"
          ? ok(
              { status: "success", data: { bookingUrl: `https://cal.com/d/${add(data.links, "l", { type }).id}` } },
              201,
            )
          : undefined,
    },
    calendly: {
      "GET /users/me": () => ok({ resource: {} }),
      "POST /scheduling_links": ({ body }) =>
        body.max_event_count === 1 && body.owner_type === "EventType" && URL.canParse(body.owner)
          ? ok({ resource: { booking_url: `https://calendly.com/d/${add(data.links, "l", body).id}` } }, 201)
          : ok({ title: "Invalid Argument", message: "The supplied parameters are invalid." }, 400),
    },
  };
}

const AIRTABLE_FIELDS = [
  { name: "Name", type: "singleLineText" },
  { name: "Size", type: "singleSelect", options: { choices: [{ name: "Small" }, { name: "Large" }] } },
  { name: "Score", type: "formula", options: { isValid: true } },
];

/** An authorisation server whose codes and refresh tokens work once. */
function createOAuth(tokens) {
  const codes = new Map();
  const oauth = {
    refreshTokens: new Set(["refresh-token-0"]),
    grants: 0,
    consent({ query }) {
      const code = `code-${codes.size}`;
      codes.set(code, query);
      return {
        status: 302,
        headers: { location: `${query.redirect_uri}?${new URLSearchParams({ code, state: query.state })}` },
      };
    },
    token(request, connector) {
      const form = formOf(request);
      const basic = Buffer.from(request.headers.authorization?.slice(6) ?? "", "base64").toString();
      const client = connector === "airtable" ? basic : `${form.client_id}:${form.client_secret}`;
      if (client !== Object.values(CLIENT).join(":")) return ok({ error: "invalid_client" }, 401);
      const asked = codes.get(form.code);
      codes.set(form.code, undefined);
      const isProven =
        asked?.code_challenge === (form.code_verifier && hash("sha256", form.code_verifier, "base64url"));
      const isGood = form.code
        ? asked?.redirect_uri === form.redirect_uri && isProven
        : oauth.refreshTokens.delete(form.refresh_token);
      if (!isGood) return ok({ error: "invalid_grant" }, 400);
      const [access_token, refresh_token] = [`access-token-${++oauth.grants}`, `refresh-token-${oauth.grants}`];
      tokens.add(access_token);
      oauth.refreshTokens.add(refresh_token);
      if (connector === "slack") return ok({ ok: true, access_token });
      return ok({
        access_token,
        refresh_token,
        expires_in: 3600,
        locationId: connector === "gohighlevel" ? "location-9" : undefined,
      });
    },
  };
  return oauth;
}

/** All the vendors on one server, each under its name. `intercept(request, response, serve)` may answer instead. */
export async function startVendors() {
  const lists = ["events", "rows", "posts", "contacts", "appointments", "leads", "records", "messages", "links"];
  const data = Object.fromEntries(lists.map((name) => [name, []]));
  const tokens = new Set([TOKEN]);
  const routes = routesOf(data);
  const fake = { data, tokens, oauth: createOAuth(tokens), intercept: undefined };
  const serve = (request) => {
    const [, connector, path] = /^\/(\w+)(.*)$/.exec(decodeURIComponent(request.path));
    if (/\/(?:auth|authorize|chooselocation)$/.test(path)) return fake.oauth.consent(request);
    if (connector === "hubspot" && path.endsWith("/oauth/v1/token")) return ok({ message: "Retired." }, 404);
    if (/\/(?:token|oauth\.v2\.access)$/.test(path)) return fake.oauth.token(request, connector);
    const { authorization = "" } = request.headers;
    const isKnown =
      connector === "razorpay"
        ? authorization === `Basic ${btoa(Object.values(RAZORPAY_KEY).join(":"))}`
        : tokens.has(authorization.replace(/^Bearer /, ""));
    if (!isKnown) return UNAUTHORIZED[connector] ?? ok({ error: { message: `Invalid key: ${authorization}` } }, 401);
    const answers = Object.entries(routes[connector]).map(([pattern, handle]) => {
      const match = new RegExp(`^${pattern}$`).exec(`${request.method} ${path}`);
      return match && handle(request, ...match.slice(1));
    });
    return answers.find(Boolean) ?? ok({ error: { message: "Not found" } }, 404);
  };
  const { url, requests } = await startHttpServer((request, response) =>
    fake.intercept ? fake.intercept(request, response, () => serve(request)) : serve(request),
  );
  const env = Object.fromEntries(
    CONNECTOR_NAMES.flatMap((name) =>
      ["", "_OAUTH"].map((of) => [`${name.toUpperCase()}${of}_BASE_URL`, `${url}/${name}`]),
    ),
  );
  return Object.assign(fake, { url, requests, env });
}
