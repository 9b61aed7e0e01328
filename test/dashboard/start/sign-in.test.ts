import { expect, onTestFinished, test, vi } from "vitest";
import { issueToken, LIFETIME_MS } from "../../../src/store/sign-ins.ts";
import { API_KEY } from "../../support/client.ts";
import { startGateway } from "../../support/gateway.ts";

const OWN_PAGE = { "x-requested-with": "dashboard", "sec-fetch-site": "same-origin" };

const send = ({ url }, method, path, headers, body) =>
  fetch(`${url}/api/v1${path}`, { method, headers, body: body && JSON.stringify(body) });
const cookieOf = (response) => response.headers.get("set-cookie").split(";")[0];
const signIn = async (gateway, key = API_KEY) =>
  cookieOf(await send(gateway, "POST", "/sign-in", { "x-api-key": key }));
const statusWith = async (gateway, cookie) => (await send(gateway, "GET", "/me", { cookie })).status;
const makeLink = ({ internals }) => issueToken(internals.store, "link", internals.apiKeys.adminDigest());

test("a key is exchanged for a cookie that scripts cannot read, with that key's scope", async () => {
  const gateway = await startGateway();
  const { key, id } = await gateway.call("POST", "/api/v1/api-keys", { name: "Viewer", scope: "read" });
  const response = await send(gateway, "POST", "/sign-in", { "x-api-key": key, origin: "https://calls.example" });
  expect(response.headers.get("set-cookie")).toMatch(/; HttpOnly; Secure; SameSite=Strict$/);
  expect(response.headers.get("set-cookie")).not.toContain(key);

  const headers = { ...OWN_PAGE, cookie: `theme=dark; ${cookieOf(response)}` };
  expect((await (await send(gateway, "GET", "/me", headers)).json()).data).toMatchObject({ id, scope: "read" });
  expect((await send(gateway, "POST", "/assistants", headers, { name: "Desk" })).status).toBe(403);
  expect((await send(gateway, "POST", "/sign-in", headers)).status).toBe(401);
});

test("the cookie counts only on the dashboard's own requests", async () => {
  const gateway = await startGateway();
  const cookie = await signIn(gateway);
  const create = async (headers) =>
    (await send(gateway, "POST", "/assistants", { cookie, ...headers }, { name: "Desk" })).status;

  expect(await create({})).toBe(401);
  expect(await create({ ...OWN_PAGE, "sec-fetch-site": "same-site" })).toBe(401);
  expect((await send(gateway, "GET", "/tools", { cookie, "sec-fetch-site": "cross-site" })).status).toBe(401);
  expect(await create(OWN_PAGE)).toBe(201);
});

test("a sign-in outlives a restart, and ends on signing out, or with its key", async () => {
  const first = await startGateway();
  const made = await first.call("POST", "/api/v1/api-keys", { name: "Colleague", scope: "admin" });
  const [kept, left, revoked, ofSettings] = await Promise.all(
    [made.key, made.key, made.key, API_KEY].map((key) => signIn(first, key)),
  );
  await send(first, "DELETE", "/sign-in", { ...OWN_PAGE, cookie: left });
  await first.stop();

  const env = { CALLWRIGHT_API_KEY: "another-key-0123456789abcdef0123" };
  const second = await startGateway({ dataDir: first.dataDir, env });
  const statuses = await Promise.all([kept, left, ofSettings].map((cookie) => statusWith(second, cookie)));
  expect(statuses).toEqual([200, 401, 401]);
  await second.internals.apiKeys.revoke("default", made.id);
  expect(await statusWith(second, revoked)).toBe(401);
});

test("a link signs in once, is no cookie itself, and both expire", async () => {
  const gateway = await startGateway();
  const [token, unused] = [await makeLink(gateway), await makeLink(gateway)];
  const open = (token, headers = OWN_PAGE) => send(gateway, "POST", "/sign-in-link", headers, { token });
  expect((await open(token, {})).status).toBe(403);
  const replies = await Promise.all([open(token), open(token)]);
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 401]);
  const cookie = cookieOf(replies.find(({ ok }) => ok));
  expect(await statusWith(gateway, cookie)).toBe(200);
  expect(await statusWith(gateway, cookie.replace(/=.*/, `=${unused}`))).toBe(401);

  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + LIFETIME_MS.cookie + 1 });
  onTestFinished(() => vi.useRealTimers());
  expect([(await open(unused)).status, await statusWith(gateway, cookie)]).toEqual([401, 401]);
});
