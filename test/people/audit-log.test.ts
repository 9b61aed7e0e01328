import { expect, test } from "vitest";
import { actionOf } from "../../src/api/audit.ts";
import { routes } from "../../src/api/routes/index.ts";
import { API_KEY } from "../support/client.ts";
import { startGateway, startScene } from "../support/gateway.ts";
import { addMember, addWorkspace, browserAt, PASSWORD } from "../support/people.ts";

const LOG = "/api/v1/audit-log";
const brief = (entries) => entries.map(({ action, subject_id }) => [action, subject_id]);

test("changes are logged newest first, with who made them and the id of what they concern", async () => {
  const gateway = await startGateway();
  const editor = await addMember(gateway, "editor");
  const { id } = await editor.call("POST", "/api/v1/assistants", { name: "Desk", system_prompt: "Help." });
  await editor.call("PATCH", `/api/v1/assistants/${id}`, { name: "Front desk" });
  await editor.call("POST", `/api/v1/assistants/${id}/publish`);
  const copy = await editor.call("POST", `/api/v1/assistants/${id}/duplicate`);
  const telenow = await editor.call("POST", "/api/agents", { name: "Other", systemPrompt: "Help." });
  const credential = await gateway.addCredential("crm", "crm-secret-value");
  await gateway.call("DELETE", "/api/v1/credentials/crm");
  expect((await editor.request("DELETE", "/api/v1/tools/absent")).status).toBe(404);

  const entries = await gateway.call("GET", LOG);
  expect(brief(entries)).toEqual([
    ["credential.delete", credential],
    ["credential.create", credential],
    ["agent.create", telenow.id],
    ["assistant.duplicate", copy.id],
    ["assistant.publish", id],
    ["assistant.update", id],
    ["assistant.create", id],
    ["sign_in", editor.id],
    ["member.join", editor.id],
    ["member.invite", editor.id],
  ]);
  expect(entries[0].actor).toEqual({ type: "key", id: "CALLWRIGHT_API_KEY", name: "CALLWRIGHT_API_KEY" });
  expect(entries[4]).toMatchObject({
    actor: { type: "member", id: editor.id, name: editor.email },
    address: "127.0.0.1",
    route: "POST /api/v1/assistants/:id/publish",
    details: { version: 1 },
  });

  const count = async (query) => (await gateway.call("GET", `${LOG}?${query}`)).length;
  const filters = [`subject_id=${id}`, `actor_id=${editor.id}`, "action=agent.create", "to=2020-01-01"];
  expect(await Promise.all(filters.map(count))).toEqual([3, 7, 1, 0]);
  const { data, next_cursor } = (await gateway.request("GET", `${LOG}?limit=4`)).body;
  expect([...data, ...(await gateway.call("GET", `${LOG}?cursor=${next_cursor}`))]).toEqual(entries);
  expect(await gateway.call("GET", `${LOG}/actions`)).toEqual(entries.map(({ action }) => action).sort());
});

test("it holds no secret and no caller's number, and a repeated request is logged once", async () => {
  const { gateway, backend, assistant } = await startScene();
  const number = "+14155550123";
  const chat = await gateway.startSession(assistant.id, { identifier: number });
  await gateway.addCredential("crm", "crm-secret-value");
  const hook = await gateway.call("POST", "/api/v1/hooks", { url: backend.url, events: ["call.ended"] });
  const makeKey = () =>
    gateway.call("POST", "/api/v1/api-keys", { name: "CI", scope: "read" }, { headers: { "idempotency-key": "1" } });
  const [{ key, id }] = [await makeKey(), await makeKey()];
  const viewer = await addMember(gateway, "viewer");
  await browserAt(gateway).signIn(viewer.email, "a mistyped password");
  await gateway.call("POST", "/api/v1/do-not-call", { numbers: [number] });
  await gateway.call("DELETE", `/api/v1/do-not-call/${number}`);
  await gateway.call("POST", "/api/v1/erasures", { identifier: number });

  const { text, body } = await gateway.request("GET", LOG);
  for (const secret of ["crm-secret-value", hook.signing_secret, key, PASSWORD, "mistyped", number.slice(2)])
    expect(text).not.toContain(secret);
  expect(body.data[0]).toMatchObject({ action: "caller.erase", details: { count: 1, session_ids: [chat.id] } });
  expect(brief(body.data)).toEqual(
    expect.arrayContaining([
      ["do_not_call.delete", null],
      ["sign_in.fail", viewer.id],
    ]),
  );
  expect(body.data.filter(({ subject_id }) => subject_id === id)).toHaveLength(1);
});

test("conversations make no entries, but watching one does, and so does a person's reading", async () => {
  const { gateway, chat, assistant } = await startScene({ script: [{ text: "Hello." }] });
  await chat.say("Hello?");
  await chat.record();
  expect(brief(await gateway.call("GET", LOG))).toEqual([["assistant.import", assistant.id]]);

  const viewer = await addMember(gateway, "viewer");
  for (let count = 0; count < 3; count++) await viewer.call("GET", `/api/v1/sessions/${chat.id}`);
  await viewer.request("GET", `/api/v1/sessions/${chat.id}/recording`);
  await chat.follow();
  await expect
    .poll(async () => (await gateway.call("GET", `${LOG}?subject_id=${chat.id}`)).map(({ action }) => action))
    .toEqual(["session.watch", "session.read"]);
});

test("each workspace has its own log, which also shows what the operator does to it", async () => {
  const gateway = await startGateway();
  const north = await addWorkspace(gateway, "North");
  const id = await north.addCredential("crm", "crm-secret-value");

  expect(brief(await north.call("GET", LOG))).toEqual([["credential.create", id]]);
  expect(brief(await gateway.call("GET", LOG))).toEqual([["workspace.create", north.id]]);
  expect(await gateway.call("GET", `${LOG}?subject_id=${id}`)).toEqual([]);

  const headers = { "x-api-key": API_KEY };
  await (await fetch(`${gateway.url}/api/v1/workspaces/${north.id}/export`, { headers })).text();
  for (const client of [gateway, north])
    expect(brief(await client.call("GET", LOG))[0]).toEqual(["workspace.export", north.id]);
});

test("no route edits the log, and a change stays out of it only by being named here", () => {
  expect(routes.filter(({ method, url }) => url.startsWith(LOG) && method !== "GET")).toEqual([]);
  const changes = routes.filter(({ method, access }) => method !== "GET" && !["public", "sessions"].includes(access));
  expect(changes.filter((route) => !actionOf(route)).map(({ url }) => url)).toEqual([
    // These two log in each workspace that they touch.
    "/api/v1/password",
    "/api/v1/sign-in-workspace",
    "/api/v1/assistants/:id/test-session",
    // It changes nothing.
    "/api/v1/voices/sample",
  ]);
});
