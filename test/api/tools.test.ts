import { expect, test } from "vitest";
import { toolKinds } from "../../src/tools/registry.ts";
import { startHttpServer } from "../support/http-server.ts";
import { startApi, UNRESOLVABLE } from "./scene.ts";

test("a tool is read back with its defaults, and aliases in one spelling", async () => {
  const { v1, backend } = await startApi();
  const created = await v1("POST", "/tools", {
    name: "Note a complaint",
    description: "Record a complaint about a delivery.",
    type: "api_request",
    config: { url: backend.url },
    messages: [
      { type: "request-start", message: "Noting that." },
      { type: "request_pending", content: "Hm." },
    ],
  });
  expect(created.status).toBe(201);
  expect(created.body.data).toMatchObject({
    key: "note_a_complaint",
    config: { method: "POST", body_format: "json" },
    messages: [{ type: "request_start", content: "Noting that.", blocking: false }],
    timeout_seconds: 20,
    risk_level: "write",
    is_async: false,
    requires_confirmation: false,
    status: "draft",
  });
  expect(created.body.findings).toContainEqual(expect.objectContaining({ level: "warning", path: "messages[1].type" }));
  expect((await v1("GET", `/tools/${created.body.data.id}`)).body.data).toEqual(created.body.data);
});

test("each mistake is a 422 under its field, and stores nothing", async () => {
  const { v1, data, parcelTool, backend } = await startApi();
  const unlisted = await startHttpServer();
  const at = (url) => ({ config: { url, path_parameters: [] } });
  const secret = { name: "token", source: "secret" };
  const mistakes = [
    [{ config: { url: undefined } }, "config", /config\.url/],
    [
      at(`https://${UNRESOLVABLE}/a`),
      "config",
      /^Request URL rejected: The hostname "x+\.invalid" could not be resolved\.$/,
    ],
    [at(unlisted.url), "config", /^Request URL rejected/],
    [at(`${backend.url}/{code}`), "config", /The URL uses \{code\} but no path parameter of that name is defined/],
    [at(`${backend.url}/{{code}}`), "config", /The URL uses \{code\} but no path parameter of that name is defined/],
    [{ config: { url: backend.url } }, "config", /"code" is not in the URL/],
    [{ config: { response_extraction: { mode: "json", json_path: "a" } } }, "config", /list/],
    [{ config: { response_extraction: [{ path: "a[?(@.b)]" }] } }, "config", /dot or bracket/],
    [{ config: { response_extraction: [{ path: "a" }], async: true } }, "config", /async/],
    [{ config: { body: "{}" } }, "config", /not allowed with GET/],
    [{ config: { method: "POST", body: "{nope" } }, "config", /JSON/],
    [{ config: { method: "TRACE" } }, "config", /PATCH/],
    [{ config: { headers: [{ name: "host", value: "other" }] } }, "config", /host/i],
    [{ config: { retry: { max_attempts: 6 } } }, "config", /5/],
    [{ config: { timeout_seconds: 121 } }, "config", /120/],
    [{ config: { auth: { type: "bearer" } } }, "config", /credential_id/],
    [{ config: { auth: { type: "bearer", credential_id: "absent" } } }, "config.auth.credential_id", /not set/],
    [{ config: { parameters: [{ ...secret, value: "plain" }] } }, "config", /credential/],
    [{ config: { parameters: [{ name: "shop", source: "static" }] } }, "config", /Required/],
    [{ key: "find-parcel" }, "key", /underscores/],
    [{ key: "1st" }, "key", /underscores/],
    [{ description: "x".repeat(2001) }, "description", /2000/],
    [{ type: "markDoNotCall" }, "type", /not a tool type/],
    [{ timeout_seconds: 0 }, "timeout_seconds", /1/],
    [{ risk_level: "mild" }, "risk_level", /privileged/],
    [{ parameters_schema: { type: "object", properties: { code: { type: "wrong" } } } }, "parameters_schema", /./],
  ];
  for (const [fields, field, message] of mistakes) {
    const { status, body } = await v1("POST", "/tools", parcelTool(fields));
    expect({ fields, status, ...body.error }).toMatchObject({
      status: 422,
      type: "validation_error",
      errors: { [field]: expect.arrayContaining([expect.stringMatching(message)]) },
    });
  }
  expect([await data("GET", "/tools"), await data("GET", "/credentials"), unlisted.requests]).toEqual([[], [], []]);
});

test("one reply names every faulty field, whichever check finds it", async () => {
  const { v1 } = await startApi();
  const config = { url: `https://${UNRESOLVABLE}/{id}`, retry: { max_attempts: 9 }, headers: { Host: "a" } };
  const { body } = await v1("POST", "/tools", { type: "api_request", key: "a b", timeout_seconds: 500, config });
  expect(Object.keys(body.error.errors).sort()).toEqual([
    "config",
    "config.headers",
    "config.retry.max_attempts",
    "config.url",
    "description",
    "key",
    "name",
    "timeout_seconds",
  ]);
  expect(body.error.errors["config.url"]).toHaveLength(2);
});

test("a templated URL is not resolved, and a function with no server is reported but stored", async () => {
  const { v1, data, parcelTool } = await startApi();
  const config = { url: `https://${UNRESOLVABLE}/{{variables.shop}}`, path_parameters: [] };
  expect((await v1("POST", "/tools", parcelTool({ config }))).status).toBe(201);

  const { id } = await data("POST", "/tools", { name: "note", description: "Take a note.", type: "function" });
  for (const [method, path] of [
    ["GET", ""],
    ["GET", "/validate"],
    ["POST", "/publish"],
  ]) {
    const { status, body } = await v1(method, `/tools/${id}${path}`);
    expect([status, JSON.stringify(body.findings)]).toEqual([200, expect.stringContaining("no server URL")]);
  }
});

test("versions are immutable, can be compared, and restore into the draft", async () => {
  const { v1, data, parcelTool, publish } = await startApi();
  const first = await publish("tools", parcelTool());
  const path = `/tools/${first.id}`;
  expect((await data("POST", `${path}/publish`)).version_id).toBe(first.version_id);
  expect(await data("PATCH", path, { description: "Changed." })).toMatchObject({ has_unpublished_changes: true });
  const change = { path: "description", from: first.description, to: "Changed." };
  expect(await data("GET", `${path}/versions/1/diff`)).toEqual([change]);
  await data("POST", `${path}/publish`);

  expect(await data("GET", `${path}/versions/1/diff?to=2`)).toEqual([change]);
  const page = await v1("GET", `${path}/versions?limit=1`);
  expect(page.body.data).toMatchObject([{ version: 2, is_published: true }]);
  expect((await v1("GET", `${path}/versions?cursor=${page.body.next_cursor}`)).body).toMatchObject({
    data: [{ id: first.version_id, version: 1, description: first.description }],
    next_cursor: null,
  });
  expect(await data("POST", `${path}/versions/1/restore`)).toMatchObject({
    description: first.description,
    published_version: 2,
  });
  expect((await v1("GET", `${path}/versions/3`)).status).toBe(404);

  const copy = await data("POST", `${path}/duplicate`);
  expect(copy).toMatchObject({
    name: "Find parcel (copy)",
    key: "find_parcel_copy",
    config: first.config,
    status: "draft",
  });
  await data("DELETE", path);
  expect((await v1("GET", path)).status).toBe(404);
  expect(await data("GET", "/tools")).toEqual([copy]);
});

test("edits of different fields all survive, and a stale one is refused", async () => {
  const { v1, data, parcelTool } = await startApi();
  const read = await v1("POST", "/tools", parcelTool());
  const path = `/tools/${read.body.data.id}`;
  const edits = { name: "Renamed", description: "Changed.", timeout_seconds: 7, metadata: { team: "ops" } };
  await Promise.all(Object.entries(edits).map(([field, value]) => data("PATCH", path, { [field]: value })));

  const stale = { headers: { "if-match": read.headers.get("etag") } };
  expect((await v1("PATCH", path, { name: "Lost" }, stale)).status).toBe(409);
  expect((await v1("PUT", path, read.body.data)).status).toBe(409);
  expect((await v1("POST", `${path}/publish`, undefined, stale)).status).toBe(409);
  expect((await v1("DELETE", path, undefined, stale)).status).toBe(409);
  expect((await v1("PATCH", path, { name: "Lost", timeout_seconds: 0 })).status).toBe(422);
  expect(await data("GET", path)).toMatchObject({ ...edits, revision: 5 });

  const rivals = await Promise.all(["A", "B", "C"].map((name) => v1("PATCH", path, { name, revision: 5 })));
  expect(rivals.map(({ status }) => status).sort()).toEqual([200, 409, 409]);
});

test("a merge patch reaches inside config, null removes a field, and PUT removes the rest", async () => {
  const { data, parcelTool } = await startApi();
  const tool = await data("POST", "/tools", parcelTool({ metadata: { a: 1 }, read_back: "Shall I?" }));
  const path = `/tools/${tool.id}`;
  const deep = { headers: { "content-type": "application/merge-patch+json" } };
  expect((await data("PATCH", path, { config: { timeout_seconds: 3 } }, deep)).config).toEqual({
    ...tool.config,
    timeout_seconds: 3,
  });
  expect(await data("PATCH", path, { metadata: null })).not.toHaveProperty("metadata");
  expect(await data("PUT", path, parcelTool())).not.toHaveProperty("read_back");
});

test("a secret comes back as a reference, which a write keeps and a trial masks", async () => {
  const secret = "parcel-secret-0123456789";
  const { v1, data, parcelTool, backend } = await startApi({ answer: ({ headers }) => ({ json: headers }) });
  const tool = await data("POST", "/tools", parcelTool({ config: { headers: { Authorization: `Bearer ${secret}` } } }));
  const path = `/tools/${tool.id}`;
  expect(tool.config.headers.Authorization).toMatch(/^Bearer \{\{secret\.\w+\}\}$/);
  expect(await data("PUT", path, tool)).toEqual(tool);
  await data("PUT", path, { ...tool, config: { ...tool.config, timeout_seconds: 5 } });

  const trial = await v1("POST", `${path}/test`, { arguments: { code: "A/7" } });
  expect(backend.requests).toMatchObject([{ url: "/v1/A%2F7", headers: { authorization: `Bearer ${secret}` } }]);
  expect(trial.body.data).toMatchObject({
    status: "succeeded",
    result: expect.stringContaining("[redacted]"),
    attempts: [{ request: { method: "GET", url: `${backend.url}/v1/A%2F7` }, reply: { status: 200 } }],
  });
  await data("POST", `${path}/publish`);
  const reads = await Promise.all([path, "/tools", `${path}/versions`, "/credentials"].map((url) => v1("GET", url)));
  for (const { text } of [trial, ...reads]) expect(text).not.toContain(secret);
  expect(await data("POST", `${path}/test`, { version: "published" })).toMatchObject({ status: "invalid" });
});

test("a list pages without gaps or repeats, and searches names as text", async () => {
  const { v1, data, parcelTool } = await startApi();
  const names = ["One", "Two", "100% sure", "Four", "Five"];
  await Promise.all(names.map((name) => data("POST", "/tools", parcelTool({ name }))));
  const seen = [];
  for (let query = "limit=2"; query; ) {
    const { body } = await v1("GET", `/tools?${query}`);
    seen.push(...body.data.map(({ name }) => name));
    query = body.next_cursor && `limit=2&cursor=${body.next_cursor}`;
  }
  expect(seen.sort()).toEqual(names.sort());
  expect(await data("GET", "/tools?q=%25")).toMatchObject([{ name: "100% sure" }]);
  expect(await data("GET", "/tools?q=TWO")).toHaveLength(1);
  expect(Object.keys((await v1("GET", "/tools?limit=0&cursor=x")).body.error.errors)).toEqual(["limit", "cursor"]);
});

test("every registered type is described", async () => {
  const types = await (await startApi()).data("GET", "/tool-types");
  expect(types.map(({ type }) => type)).toEqual(Object.keys(toolKinds));
  expect(types.find(({ type }) => type === "api_request")).toMatchObject({
    label: "API request",
    default_risk_level: "write",
    config_schema: { required: ["url"], properties: { method: { default: "POST" }, parameters: { type: "array" } } },
  });
});
