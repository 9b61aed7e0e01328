import { expect, test } from "vitest";
import { functionTool, objectSchema, startScene } from "../support/gateway.ts";

const text = (more) => ({ type: "string", ...more });
const TEN = text({ pattern: "^\\d{10}$" });
const calling = (given) => ({ toolCall: { name: "act", arguments: given } });

async function give(schema, value, { times = 1, session } = {}) {
  const { chat, backend } = await startScene({
    script: [...Array(times).fill(calling({ value })), { text: "Ok." }],
    tools: (backend) => [functionTool(backend, "act", { parameters_schema: objectSchema({ value: schema }) })],
    session,
  });
  const { tool_calls } = await chat.say("Here it is.");
  return { sent: backend.requests[0]?.body.arguments.value, results: tool_calls.map(({ result }) => result) };
}

test.each([
  [TEN, "four one five, double five five, oh one two three", "4155550123"],
  [TEN, "(415) 555-0123", "4155550123"],
  [TEN, "it's 415 556, no sorry, 555 0123", "4155550123"],
  [TEN, "four one six, I mean, four one five five five five zero one two three", "4155550123"],
  [TEN, "cuatro uno cinco, cincuenta y cinco, cinco cero, uno veintitrés", "4155550123"],
  [text({ pattern: "^\\d{3}-\\d{3}-\\d{4}$" }), "4155550123", "415-555-0123"],
  [text({ pattern: "^\\+1\\d{10}$" }), "415 555 0123", "+14155550123"],
  [text({ format: "e164" }), "plus four four, twenty, seven nine four six, oh nine five eight", "+442079460958"],
  [text({ format: "phone" }), "four one five five five five zero one two three", "4155550123"],
  [text({ pattern: "^ORD-[A-Z]{2}\\d{3}$" }), "j as in juliet, bravo, triple seven", "ORD-JB777"],
  [text({ pattern: "^ORD-\\d{4}$" }), "ord 12 34", "ORD-1234"],
  [text({ format: "email" }), "Ana dot Ruiz at example dot com", "ana.ruiz@example.com"],
  [text({ format: "email" }), "j as in juliet o underscore twenty one at mail dash box dot org", "jo_21@mail-box.org"],
  [text({ format: "email" }), "yes b r o o k e at example dot com please", "brooke@example.com"],
  [text({ format: "email" }), "info@capital-one.com.", "info@capital-one.com"],
  [text({ format: "phone" }), "415 555, no sorry, 556 0123", "4155560123"],
  [text({ format: "e164" }), "+44 (0)20 7946 0958", "+442079460958"],
  [text({ pattern: "^[A-Z0-9]{5,7}$" }), "SO14 4AT", "SO144AT"],
  [text({ pattern: "^[a-z_]+$" }), "j underscore doe", "j_doe"],
  [text({ format: "iban" }), "GB82 WEST 1234 5698 7654 32", "GB82WEST12345698765432"],
  [text({ enum: ["next_day", "2-day"] }), "Next day", "next_day"],
  [text({ enum: ["next_day", "2-day"] }), "two day", "2-day"],
  [
    { type: "array", items: objectSchema({ zip: text({ pattern: "^\\d{5}$" }) }) },
    [{ zip: "nine four one oh seven" }],
    [{ zip: "94107" }],
  ],
])("for %j, %j is sent as %j", async (schema, said, written) => {
  expect((await give(schema, said)).sent).toEqual(written);
});

test.each([
  [TEN, "four one five five five five", "must match pattern"],
  [TEN, "415 555 or maybe 0123", "must match pattern"],
  [text({ pattern: "^\\d+$" }), "12.50", "must match pattern"],
  [text({ pattern: "^\\d+$" }), "-5", "must match pattern"],
  [text({ pattern: "^\\d{4}-\\d{2}-\\d{2}$" }), "02-01-2027", "must match pattern"],
  [text({ pattern: "^\\+\\d{10,15}$" }), "415 555 0123", "must match pattern"],
  [text({ format: "phone" }), "555 012", "7 to 15 digits"],
  [text({ format: "credit-card" }), "4111 1111 1111 1112", "check digit"],
  [text({ format: "routing-number" }), "011000016", "check digit"],
  [TEN, "415 555 0123 no wait 556", "must match pattern"],
  [TEN, "+47 22 33 44 55", "must match pattern"],
  [text({ pattern: "^\\d{4}$" }), "one two three four. No, sorry.", "must match pattern"],
  [text({ pattern: "^\\d{3,6}$" }), "for five six seven", "must match pattern"],
  [text({ pattern: "^\\d+$" }), "two point five", "must match pattern"],
  [text({ pattern: "^\\d+$" }), "2-3", "must match pattern"],
  [text({ pattern: "^[A-Z0-9]{4,8}$" }), "not yet", "must match pattern"],
  [text({ format: "email" }), "capital a n a at example dot com", "must match format"],
  [text({ enum: ["5 mg"] }), ".5 mg", "must be one of"],
  [text({ enum: ["A+", "A-"] }), "a", "must be one of"],
])("for %j, nothing is guessed from %j", async (schema, said, problem) => {
  expect(await give(schema, said)).toEqual({ sent: undefined, results: [expect.stringContaining(problem)] });
});

test.each([
  ["web", [false, true]],
  ["chat", [false, false]],
])("on %s, two failures of a number offer the keypad: %j", async (channel, offers) => {
  const { results } = await give(TEN, "415", { times: 2, session: { channel } });

  expect(results.map((result) => result.includes("keypad"))).toEqual(offers);
});

async function readBack({ properties, given, settings, session, ...fields }) {
  const { chat } = await startScene({
    script: [calling(given)],
    tools: (backend) => [
      functionTool(backend, "act", { risk_level: "financial", parameters_schema: objectSchema(properties), ...fields }),
    ],
    settings,
    session,
  });
  return (await chat.say("Go.")).text;
}

const AT = { properties: { at: text({ format: "date-time" }) }, given: { at: "2027-01-05T14:00:00-06:00" } };
const PAYMENT = { properties: { amount: "number", currency: "string" }, given: { amount: 1234.5, currency: "eur" } };
const PHONE = {
  properties: { phone: text({ format: "phone" }) },
  given: { phone: "4155550123" },
  read_back: "Call {{phone}}?",
};

test.each([
  [{ ...AT, read_back: "On {{at}}?" }, "On Tuesday, January 5, 2027 at 2:00 PM?"],
  [{ ...AT, read_back: "At {{at|time}}?", settings: { time_zone: "America/New_York" } }, "At 3:00 PM?"],
  [{ ...AT, read_back: "Am {{at|date}}?", settings: { language: "de-DE" } }, "Am Dienstag, 5. Januar 2027?"],
  [
    {
      properties: { day: "string" },
      given: { day: "2027-03-01" },
      read_back: "{{day}}?",
      settings: { time_zone: "America/Denver" },
    },
    "Monday, March 1, 2027?",
  ],
  [{ properties: { day: "string" }, given: { day: "2027-02-30" }, read_back: "{{day|date}}?" }, "2027-02-30?"],
  [
    {
      properties: { amount: { type: "number", description: "Not in cents." }, currency: "string" },
      given: { amount: 4, currency: "USD" },
    },
    "To confirm: act, amount 4, currency USD. Shall I go ahead?",
  ],
  [
    {
      properties: { monto: "number", destinatario: "string" },
      given: { monto: 500, destinatario: "Ana" },
      read_back: "¿Sigo?",
    },
    "monto 500, destinatario Ana. ¿Sigo?",
  ],
  [
    {
      properties: { amount: "number", shop: "string", memo: "string" },
      given: { amount: 5, shop: "Elm", memo: "tea" },
      read_back: "{{amount}} to {{shop}}?",
    },
    "5 to Elm?",
  ],
  [PAYMENT, "To confirm: act, amount €1,234.50. Shall I go ahead?"],
  [{ ...PAYMENT, read_back: "¿Pago {{amount|money}}?", settings: { language: "es-ES" } }, "¿Pago 1234,50 €?"],
  [{ ...PAYMENT, read_back: "Pay {{amount}}?" }, "Pay €1,234.50?"],
  [{ ...PAYMENT, read_back: "Pay {{amount}} {{currency|upper}}?" }, "Pay 1234.5 EUR?"],
  [
    { properties: { amount_cents: "integer", currency: "string" }, given: { amount_cents: 500, currency: "USD" } },
    "To confirm: act, amount $5. Shall I go ahead?",
  ],
  [{ ...PHONE, session: { channel: "web" } }, "Call 4 1 5, 5 5 5, 0 1 2 3?"],
  [PHONE, "Call 4155550123?"],
  [{ properties: { code: "string" }, given: { code: "kx7-42" }, read_back: "{{code|spell}}?" }, "K X 7, 4 2?"],
  [
    {
      properties: { amount: "number", account: "string" },
      given: { amount: 500, account: "4500123" },
      read_back: "Pay into {{account}}?",
    },
    "amount 500. Pay into 4500123?",
  ],
  [
    {
      properties: { amount: "number", account: "string" },
      given: { amount: 500, account: "500" },
      read_back: "Pay into {{account}}?",
    },
    "amount 500. Pay into 500?",
  ],
  [
    { properties: { amount: "number" }, given: { amount: 5 }, read_back: "Pay the $5.50 fee?" },
    "amount 5. Pay the $5.50 fee?",
  ],
  [{ properties: { amount: "number" }, given: { amount: 5.5 }, read_back: "Pay the $5.50 fee?" }, "Pay the $5.50 fee?"],
  [
    {
      properties: { payment: "object" },
      given: { payment: { amount: 9, to: "Ana", memo: "rent" } },
      read_back: "Pay?",
    },
    "payment amount 9, payment to Ana. Pay?",
  ],
])("read-back %# is said as a person would", async (options, said) => {
  expect(await readBack(options)).toBe(said);
});

test("a result's template words its dates and money too", async () => {
  const messages = [{ type: "request_complete", content: "{{result.total}} is due on {{result.due}}." }];
  const { chat } = await startScene({
    script: [calling({})],
    answer: () => ({ json: { total: 40, currency: "GBP", due: "2027-01-05" } }),
    tools: (backend) => [functionTool(backend, "act", { reply: "message", messages })],
    settings: { language: "en-GB" },
  });

  expect((await chat.say("When?")).text).toMatch(/^£40 is due on Tuesday,? 5 January 2027\.$/);
});
