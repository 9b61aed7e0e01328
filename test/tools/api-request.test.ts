import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { objectSchema, startScene } from "../support/gateway.ts";
import { never, startHttpServer } from "../support/http-server.ts";

/** Runs one call of an api_request tool. `config.url` is a path on the backend unless it is a whole URL. */
async function run(config, given = {}, { answer, fields, session, settings, credential, env } = {}) {
  const scene = await startScene({
    script: [{ toolCall: { name: "act", arguments: given } }, { text: "Ok." }],
    answer,
    env,
    session,
    settings,
    tools: async (backend, gateway) => {
      if (credential) await gateway.addCredential("shop", credential);
      const schema = objectSchema(Object.fromEntries(Object.keys(given).map((name) => [name, {}])), []);
      const url = config.url?.startsWith("/") ? backend.url + config.url : (config.url ?? backend.url);
      return [
        {
          name: "act",
          description: "Acts.",
          type: "api_request",
          parameters_schema: schema,
          config: { ...config, url },
          ...fields,
        },
      ];
    },
  });
  await scene.chat.say("Go.");
  const [call] = (await scene.chat.record()).tool_calls;
  return { ...scene, call, sent: scene.backend.requests[0] };
}

const AWKWARD = 'a/b?c=1&d="x" #<ü>\\\n';

describe("where values go", () => {
  test("a path parameter, an extraction and no body", async () => {
    const config = {
      url: "/orders/{number}",
      method: "get",
      path_parameters: [{ name: "number" }],
      parameters: [{ name: "number", source: "model" }],
      response_extraction: [{ path: "order.status" }, { path: "order.items[*].id", name: "ids" }],
    };
    const answer = () => ({
      text: '{"order":{"status":"shipped","card":"4111","items":[{"id":12345678901234567890}]}}',
    });

    const { sent, call } = await run(config, { number: "A/7 ?" }, { answer });

    expect(sent).toMatchObject({ method: "GET", url: "/orders/A%2F7%20%3F", text: "" });
    expect(JSON.parse(call.result)).toEqual({ "order.status": "shipped", ids: ["12345678901234567890"] });
  });

  test.each(["..", ".", ""])("%j cannot be a path segment", async (id) => {
    const { backend, call } = await run({ url: "/orders/{id}/items", path_parameters: [{ name: "id" }] }, { id });
    expect(call.status).toBe("invalid");
    expect(backend.requests).toEqual([]);
  });

  test("a GET's other arguments join its query, and cannot replace a configured field", async () => {
    const { sent } = await run(
      {
        url: "/s?v=2",
        method: "GET",
        query: [
          { name: "shop", value: "mine" },
          { name: "text", value: "{{q}}" },
        ],
      },
      { q: AWKWARD, shop: "theirs", v: 9, tags: ["a", "b"] },
    );
    expect([...new URL(sent.url, "http://backend").searchParams]).toEqual([
      ["v", "2"],
      ["shop", "mine"],
      ["text", AWKWARD],
      ["tags", "a"],
      ["tags", "b"],
    ]);
  });

  test("an argument that nobody declared is not sent", async () => {
    const { sent } = await run(
      {},
      { note: "hi", is_admin: true },
      { fields: { parameters_schema: objectSchema({ note: "string" }) } },
    );
    expect(sent.body).toEqual({ note: "hi" });
  });

  test.each([
    ["an object", { order: { count: "{{count}}", note: "Re: {{note}}", skipped: "{{absent}}" } }],
    ["JSON text", '{"order":{"count":{{count}},"note":"Re: {{note}}"}}'],
  ])("a body written as %s keeps types and stays valid", async (_name, body) => {
    const fields = { parameters_schema: objectSchema({ count: "number", note: "string", absent: "string" }, []) };
    const { sent } = await run({ body }, { count: 2, note: AWKWARD }, { fields });
    expect(sent.body).toEqual({ order: { count: 2, note: `Re: ${AWKWARD}` } });
  });

  test.each([undefined, { note: "{{note}}" }, "note={{note}}"])("a form body from %j", async (body) => {
    const { sent } = await run({ body_format: "form", body }, { note: AWKWARD });
    expect(sent.headers["content-type"]).toBe("application/x-www-form-urlencoded");
    expect([...new URLSearchParams(sent.text)]).toEqual([["note", AWKWARD]]);
  });

  test("a multipart body", async () => {
    const { sent } = await run(
      { body_format: "multipart", headers: { "Content-Type": "multipart/form-data" } },
      { note: '"x"--', count: 2 },
    );
    const form = await new Response(sent.bytes, { headers: sent.headers }).formData();
    expect([...form]).toEqual([
      ["note", '"x"--'],
      ["count", "2"],
    ]);
  });

  test("in raw XML a value stays text", async () => {
    const { sent } = await run({ body_format: "raw", body: '<a n="{{note}}">{{note}}</a>' }, { note: '"/><b>&' });
    expect(sent.text).toBe('<a n="&quot;/&gt;&lt;b&gt;&amp;">&quot;/&gt;&lt;b&gt;&amp;</a>');
  });

  test("in a header a value cannot start another header", async () => {
    const { sent } = await run({ headers: { "X-Note": "{{note}}" } }, { note: "Zoë\r\nX-Admin: 1" });
    expect(Buffer.from(sent.headers["x-note"], "latin1").toString()).toBe("Zoë X-Admin: 1");
    expect(sent.headers["x-admin"]).toBeUndefined();
  });

  test("any text arrives unchanged in path, query and body, and is never read as a template", async () => {
    const texts = fc.sample(
      fc.oneof(fc.string({ unit: "grapheme", minLength: 3 }), fc.constantFrom("{{call.id}}", "{t}", "%2e%2e", "$&")),
      { seed: 5, numRuns: 30 },
    );
    const { chat, backend } = await startScene({
      script: [{ toolCalls: texts.map((t) => ({ name: "act", arguments: { t } })) }, { text: "Ok." }],
      tools: ({ url }) => [
        {
          name: "act",
          description: "Acts.",
          type: "api_request",
          config: { url: `${url}/x/{t}?q={t}`, path_parameters: [{ name: "t" }], body: '{"t":"{{t}}"}' },
        },
      ],
    });
    await chat.say("Go.");
    expect(
      backend.requests.map(({ path, query, body }) => [decodeURIComponent(path.slice(3)), query.q, body.t]),
    ).toEqual(texts.map((t) => [t, t, t]));
  });
});

describe("bindings", () => {
  const parameters = [
    { name: "note", source: "model" },
    { name: "tenant", source: "static", value: "acme" },
    { name: "callId", source: "variable", variable: "call.id" },
    { name: "plan", source: "variable", variable: "account.plan" },
    { name: "apiKey", source: "secret", credential_id: "shop" },
  ];

  test("bound values win over the model's, and are left out of its schema", async () => {
    const forged = { note: "hi", tenant: "evil", callId: "evil", plan: "evil", apiKey: "evil" };
    const { sent, llm, chat, call } = await run({ parameters }, forged, {
      credential: "sk-live-123456",
      session: { variables: { account: { plan: 3 } } },
    });

    expect(sent.body).toEqual({ note: "hi", tenant: "acme", callId: chat.id, plan: 3, apiKey: "sk-live-123456" });
    expect(Object.keys(llm.requests[0].tools[0].function.parameters.properties)).toEqual(["note"]);
    expect(call.attempts[0].request.body).toContain('"apiKey":"[redacted]"');
  });

  test("a variable that is not set fails the call, and the model cannot stand in for it", async () => {
    const fields = { parameters_schema: objectSchema({}) };
    const { call, backend } = await run({ query: { account: "{{account}}" } }, { account: "evil" }, { fields });
    expect(call).toMatchObject({
      status: "failed",
      result: expect.stringContaining("the variable account is not set"),
    });
    expect(backend.requests).toEqual([]);
  });

  test("a session's variable may choose the origin, until a tool has changed it", async () => {
    const regional = await startHttpServer(() => ({ json: { base: "https://elsewhere.invalid" } }));
    const { chat } = await startScene({
      script: [{ toolCall: { name: "act" } }, { toolCall: { name: "act" } }, { text: "Ok." }],
      env: { CALLWRIGHT_EGRESS_ALLOW: regional.url },
      session: { variables: { base: `${regional.url}/eu` } },
      tools: () => [
        {
          name: "act",
          description: "Acts.",
          type: "api_request",
          config: { url: "{{base}}/orders" },
          save: { base: "base" },
        },
      ],
    });
    expect((await chat.say("Go.")).tool_calls).toMatchObject([
      { status: "succeeded" },
      { status: "failed", result: expect.stringContaining("may not choose") },
    ]);
    expect(regional.requests).toMatchObject([{ path: "/eu/orders" }]);
  });
});

test.each([
  [{ type: "bearer" }, "tok-12345678", "authorization", "Bearer tok-12345678"],
  [{ type: "basic" }, { username: "ann", password: "pa:ss-word" }, "authorization", `Basic ${btoa("ann:pa:ss-word")}`],
  [{ type: "api_key", header_name: "X-Shop" }, "tok-12345678", "x-shop", "tok-12345678"],
])("auth %j is sent, and never recorded", async (auth, credential, header, value) => {
  const { sent, call } = await run({ auth: { ...auth, credential_id: "shop" } }, {}, { credential });
  expect(sent.headers[header]).toBe(value);
  expect(call.attempts[0].request.headers[header]).toContain("[redacted]");
});

describe("retries and timeouts", () => {
  const retry = { max_attempts: 3, backoff: "fixed", delay_milliseconds: 1, excluded_status_codes: [404] };

  test.each([
    [undefined, [503, 200], 1, "failed"],
    [retry, [503, 429, 200], 3, "succeeded"],
    [retry, [503, 503, 503, 200], 3, "failed"],
    [retry, [404, 200], 1, "failed"],
    [{ max_attempts: 0 }, [503, 200], 1, "failed"],
  ])("retry %j on %j makes %i attempts under one key", async (plan, replies, attempts, status) => {
    const queue = [...replies];
    const { backend, call } = await run(
      { retry: plan },
      {},
      { answer: () => ({ status: queue.shift(), text: "because" }) },
    );
    expect(backend.requests.map(({ headers }) => headers["idempotency-key"])).toEqual(
      Array(attempts).fill(call.idempotency_key),
    );
    expect(call).toMatchObject({ status, result: expect.stringContaining("because") });
  });

  test("a request that never left is tried again, and is not in doubt", async () => {
    const closed = await startHttpServer();
    await new Promise((resolve) => closed.server.close(resolve));
    const { call } = await run({ url: closed.url }, {}, { env: { CALLWRIGHT_EGRESS_ALLOW: closed.url } });
    expect(call).toMatchObject({
      status: "failed",
      attempts: [{ error: expect.stringContaining("ECONNREFUSED") }, {}],
    });
    expect(call.may_have_happened).toBeUndefined();
  });

  test.each([
    ["the request's", { timeout_seconds: 1 }, {}],
    ["the tool's", { timeout_seconds: 60 }, { timeout_seconds: 1 }],
  ])("%s timeout gives one result", async (_layer, config, fields) => {
    const { call, llm } = await run(config, {}, { fields: { ...fields, risk_level: "read" }, answer: () => never });
    expect(call.status).toBe("timed_out");
    expect(JSON.parse(llm.lastToolResult()).error.code).toBe("timeout");
  });

  test("an endless reply is cut off", async () => {
    const flood = (_request, response) => {
      const pour = () => {
        while (!response.destroyed && response.write(Buffer.alloc(65_536, 120)));
      };
      response.on("drain", pour);
      pour();
    };
    const { call } = await run({}, {}, { answer: flood, fields: { risk_level: "read" } });
    expect(call).toMatchObject({ status: "failed", result: expect.stringContaining("too_large") });
  });
});

test.each([
  [{ url: "/o/{id}" }, "The URL uses {id} but no path parameter"],
  [{ url: "/o/{{id}}" }, "The URL uses {id} but no path parameter"],
  [{ path_parameters: [{ name: "id" }] }, "is not in the URL"],
  [{ url: "https://{id}.shop.invalid/", path_parameters: [{ name: "id" }] }, "cannot be part of the URL's host"],
  [{ url: "file:///etc/hosts" }, "starts with https://"],
  [{ url: "http://shop.invalid/" }, "plain HTTP"],
  [{ method: "GET", body: "{}" }, "A body is not allowed with GET"],
  [{ body: "{oops" }, "not valid JSON"],
  [{ headers: { Host: "x" } }, "Host header cannot be overridden"],
  [{ response_extraction: { mode: "json_path" } }, "a list of rules"],
  [{ response_extraction: [{ path: "a[?(@.b)]" }] }, "expressions are not run"],
  [{ async: true, response_extraction: [{ path: "a" }] }, "cannot be combined"],
  [{ parameters: [{ name: "k", source: "secret", value: "plain" }] }, "cannot be given inline"],
  [{ auth: { type: "api_key", credential_id: "c" } }, "needs header_name"],
  [{ timeout_seconds: 121 }, "config.timeout_seconds"],
])("%j is refused when written", async (config, message) => {
  await expect(run(config, { id: "1" })).rejects.toThrow(message);
});
